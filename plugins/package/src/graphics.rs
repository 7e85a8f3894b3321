//! The text of drawings: shapes' paragraphs, charts and SmartArt.

use std::collections::BTreeMap;

use reigner_blocks::{one_line, table_row};
use reigner_sdk::Result;

use crate::{Element, Package, Relations, math};

/// The text of one paragraph of a drawing.
pub fn paragraph(element: &Element) -> String {
    let mut text = String::new();
    for child in &element.children {
        match child.name() {
            "br" => text.push('\n'),
            "m" => text += &math::text(child),
            _ => {
                let Some(run) = child.at("t") else { continue };
                let shift = child.at("rPr").and_then(|style| style.attr("baseline")).unwrap_or("0");
                let script =
                    (!matches!(shift, "0" | "0%")).then_some(if shift.starts_with('-') { '_' } else { '^' });
                append(&mut text, &run.text, script);
            }
        }
    }
    tidy(&text)
}

/// Adds `run` to `text`. The `script` mark keeps 10 with a raised 3 from reading as 103.
pub fn append(text: &mut String, run: &str, script: Option<char>) {
    let digit = |c: char| c.is_ascii_digit();
    text.extend(script.filter(|_| text.ends_with(digit) && run.starts_with(digit)));
    text.extend(run.chars().filter(|c| !matches!(c, '\u{ad}' | '\u{200b}' | '\u{feff}')));
}

/// `text` with single spaces and no blank lines.
pub fn tidy(text: &str) -> String {
    text.lines().map(one_line).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

/// All the paragraphs inside `element`, a line each.
pub fn lines(element: &Element) -> String {
    tidy(&element.find("p").into_iter().map(paragraph).collect::<Vec<_>>().join("\n"))
}

/// The text of the chart or diagram that `pointer`, a `chart` or `relIds` element, stands for.
pub fn linked(pointer: &Element, package: &mut Package, relations: &Relations) -> Result<String> {
    let Some(part) = relations.part(pointer.attr("dm").or(pointer.relation())) else {
        return Ok(String::new());
    };
    let root = package.xml(part)?;
    let mut text = vec![lines(&root)];
    let mut categories = None;
    for series in root.find("ser") {
        let side =
            |names: [&str; 2]| names.iter().find_map(|name| series.at(name)).map(points).unwrap_or_default();
        let (labels, values) = (side(["cat", "xVal"]), side(["val", "yVal"]));
        let name = series.at("tx").and_then(|name| name.find("v").pop()).map_or("", |name| &name.text);
        let mut places: Vec<usize> = labels.keys().chain(values.keys()).copied().collect();
        places.sort_unstable();
        places.dedup();
        let row = |first: &str, cells: &BTreeMap<usize, String>| {
            table_row(
                [first].into_iter().chain(places.iter().map(|at| cells.get(at).map_or("", |cell| cell))),
            )
        };
        let header = Some(row("", &labels));
        if header != categories {
            text.extend(header.clone());
            text.push(table_row(vec!["---"; places.len() + 1]));
            categories = header;
        }
        text.push(row(name, &values));
    }
    Ok(text.join("\n").trim().to_owned())
}

/// The values that a chart has kept from its workbook, by position.
fn points(side: &Element) -> BTreeMap<usize, String> {
    let mut points: BTreeMap<usize, String> = BTreeMap::new();
    for point in side.find("pt") {
        if let (Some(at), Some(value)) = (point.number("idx"), point.at("v")) {
            // Office stores 4.4 as 4.4000000000000004.
            let long =
                value.text.parse::<f64>().ok().filter(|_| value.text.len() > 16 && value.text.contains('.'));
            let cell = points.entry(at).or_default();
            cell.push(' ');
            cell.push_str(&long.map_or_else(|| value.text.clone(), |number| number.to_string()));
        }
    }
    points
}
