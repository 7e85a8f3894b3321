//! What lies over a sheet's cells: tables, check boxes, text boxes, charts, comments and links.

use std::collections::HashSet;

use reigner_blocks::{Budget, Sheet, hidden, one_line, symbols};
use reigner_package::{Element, Package, Relations, graphics};
use reigner_sdk::{Block, Result};

use super::{area, place, styles};
use crate::style::CellStyle;

/// The usual height of a row, in pixels.
const ROW_PIXELS: i32 = 20;

/// Adds all that the sheet in `part` points to. `people` lists the authors of threaded comments.
pub fn add(
    package: &mut Package,
    part: &str,
    root: &Element,
    people: &Element,
    sheet: &mut Sheet,
    budget: &mut Budget,
) -> Result<()> {
    let relations = package.relations(part)?;
    for part in relations.all_of_kind("table") {
        // The cells are whole without it, so a damaged one does not refuse the workbook.
        let table = package.xml(part).unwrap_or_default();
        let range = table.attr("ref").filter(|_| table.attr("headerRowCount") != Some("0"));
        sheet.tables.extend(range.and_then(area));
    }
    check_boxes(package, &relations, root, sheet, budget)?;
    drawing(package, &relations, root, sheet)?;
    comments(package, &relations, people, sheet)?;
    for link in root.find("hyperlink") {
        if let (Some(cells), Some(target)) =
            (link.attr("ref").and_then(area), relations.link(link.relation()))
        {
            sheet.link((cells.top, cells.left), target);
        }
    }
    Ok(())
}

/// Puts each check box and option button, with its label, in the cell under its middle.
fn check_boxes(
    package: &mut Package,
    relations: &Relations,
    root: &Element,
    sheet: &mut Sheet,
    budget: &mut Budget,
) -> Result<()> {
    let is_box = |kind: &str| kind.eq_ignore_ascii_case("checkbox") || kind == "Radio";
    let Some(part) = relations.part(root.at("legacyDrawing").and_then(Element::relation)) else {
        return Ok(());
    };
    // It is often not well-formed, and then holds little but the frames of comments.
    let drawing = package.vml(part).unwrap_or_default();
    // Each control has a part of its own too, in the same order. LibreOffice saves the state only there.
    let parts = root.find("control").into_iter().filter_map(|control| relations.part(control.relation()));
    let controls: Vec<Element> = parts.filter_map(|part| package.xml(part).ok()).collect();
    let mut controls = controls.iter().filter(|control| control.attr("objectType").is_some_and(is_box));
    for shape in drawing.find("shape") {
        let Some(data) = shape.at("ClientData").filter(|it| it.attr("ObjectType").is_some_and(is_box)) else {
            continue;
        };
        let state = controls.next().and_then(|control| control.attr("checked"));
        let state = data.text_at("Checked").or(state).unwrap_or_default();
        let sign = symbols::check_box(matches!(state.trim(), "1" | "Checked"));
        let label = shape.at("textbox").map(all_text).unwrap_or_default();
        if let Some(at) = data.text_at("Anchor").and_then(middle) {
            sheet.set(at, format!("{sign} {label} {}", sheet.text(at)), budget)?;
        }
    }
    Ok(())
}

/// The middle row and the first column of an `anchor`, which gives each side as a cell and pixels into it.
fn middle(anchor: &str) -> Option<(u32, u32)> {
    let numbers: Vec<i32> = anchor.split(',').filter_map(|number| number.trim().parse().ok()).collect();
    let [column, _, top, into_top, _, _, bottom, into_bottom] = numbers[..] else { return None };
    let pixels =
        |row: i32, offset: i32| row.saturating_mul(ROW_PIXELS).saturating_add(offset.min(ROW_PIXELS));
    let row = pixels(top, into_top).midpoint(pixels(bottom, into_bottom)) / ROW_PIXELS;
    row.try_into().ok().zip(column.try_into().ok())
}

fn all_text(element: &Element) -> String {
    element.children.iter().map(all_text).fold(element.text.clone(), |text, more| text + &more)
}

fn drawing(package: &mut Package, of_sheet: &Relations, root: &Element, sheet: &mut Sheet) -> Result<()> {
    let Some(part) = of_sheet.of_kind("drawing").filter(|part| package.has(part)) else { return Ok(()) };
    let relations = package.relations(part)?;
    // A control is drawn here too, as a copy of its shape in VML.
    let controls: HashSet<&str> =
        root.find("control").into_iter().filter_map(|it| it.attr("shapeId")).collect();
    let is_control = |shape: &Element| {
        shape.at("nvSpPr/cNvPr").and_then(|it| it.attr("id")).is_some_and(|id| controls.contains(id))
    };
    for anchor in &package.xml(part)?.children {
        let index = |path| anchor.text_at(path).and_then(|index| index.trim().parse().ok()).unwrap_or(0);
        let at = (index("from/row"), index("from/col"));
        for shape in anchor.find("sp").into_iter().filter(|shape| !is_control(shape)) {
            let text = graphics::lines(shape);
            sheet.text_boxes.push((at, if graphics::is_hidden(shape) { hidden(&text) } else { text }));
            sheet.annotations.extend(graphics::links(shape, &relations));
        }
        for diagram in anchor.find("relIds") {
            sheet.text_boxes.push((at, graphics::linked(diagram, package, &relations)?));
        }
        // A chart's values are the workbook's own cells, so only its titles are new.
        for part in anchor.find("chart").into_iter().filter_map(|chart| relations.part(chart.relation())) {
            let titles = graphics::lines(&package.xml(part).unwrap_or_default()).replace('\n', "; ");
            if !titles.is_empty() {
                sheet.annotations.push(Block::new(format!("Chart: {titles}")).at("annotation", "chart"));
            }
        }
    }
    Ok(())
}

fn comments(package: &mut Package, relations: &Relations, people: &Element, sheet: &mut Sheet) -> Result<()> {
    let mut threaded = HashSet::new();
    for comment in &package.optional(relations, "threadedComment")?.children {
        let Some(at) = comment.attr("ref").and_then(place) else { continue };
        let person = people.children.iter().find(|person| person.attr("id") == comment.attr("personId"));
        let author = person.and_then(|person| person.attr("displayName"));
        sheet.comment(at, author, comment.text_at("text").unwrap_or_default());
        threaded.insert(at);
    }
    let notes = package.optional(relations, "comments")?;
    let authors = notes.find("author");
    for note in notes.find("comment") {
        // Each thread is saved again as a note, for older programs.
        let Some(at) = note.attr("ref").and_then(place).filter(|at| !threaded.contains(at)) else { continue };
        let author =
            note.number("authorId").and_then(|at: usize| authors.get(at)).map(|it| one_line(&it.text));
        let text = CellStyle::default().runs(note.at("text").map(styles::runs).unwrap_or_default());
        sheet.comment(at, author.as_deref(), &text);
    }
    Ok(())
}
