//! The text of drawings: shapes' paragraphs, charts and SmartArt.

use reigner_blocks::inline::{Line, Script, Style};
use reigner_blocks::symbols::{self, SymbolFont};
use reigner_blocks::{link, one_line};
use reigner_sdk::{Block, Result};

use crate::{Element, Package, Relations, chart, math};

/// The text of one paragraph of a drawing. `defaults` are the run properties that it inherits, the nearest first.
pub fn paragraph(element: &Element, defaults: &[&Element]) -> String {
    let mut line = Line::default();
    for child in &element.children {
        match child.name() {
            "br" => line.push("\n", Style::default()),
            "m" => line.push(&math::text(child), Style::default()),
            _ => push_run(&mut line, child, defaults),
        }
    }
    tidy(&line.finish())
}

fn push_run(line: &mut Line, run: &Element, defaults: &[&Element]) {
    let Some(text) = run.text_at("t") else { return };
    let properties = || run.at("rPr").into_iter().chain(defaults.iter().copied());
    let attribute = |name| properties().find_map(|properties| properties.attr(name));
    let font = |name| SymbolFont::named(properties().find_map(|it| it.at(name)?.attr("typeface"))?);
    let script = match attribute("baseline") {
        None | Some("0" | "0%") => None,
        Some(shift) if shift.starts_with('-') => Some(Script::Sub),
        Some(_) => Some(Script::Super),
    };
    let struck = attribute("strike").is_some_and(|strike| strike != "noStrike");
    // The font `sym` draws only the private use area.
    let symbol_font = font("sym");
    let draw =
        |stored| symbol_font.filter(|_| stored >= '\u{f000}').map_or(stored, |font| font.glyph(stored));
    let text: String = text.chars().map(draw).collect();
    line.push(&symbols::decode(font("latin"), &text), Style { struck, hidden: false, script });
}

/// `text` with single spaces and no blank lines.
pub fn tidy(text: &str) -> String {
    text.lines().map(one_line).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

/// All the paragraphs inside `element`, a line each.
pub fn lines(element: &Element) -> String {
    tidy(&element.find("p").into_iter().map(|it| paragraph(it, &[])).collect::<Vec<_>>().join("\n"))
}

/// Where the links lead that are on the shape `element`, or in the text inside it.
pub fn links(element: &Element, relations: &Relations) -> Vec<Block> {
    let target = |run: &Element| relations.link(run.at("rPr/hlinkClick")?.relation());
    let of_shape = element.at("nvSpPr/cNvPr/hlinkClick").and_then(|click| relations.link(click.relation()));
    let mut blocks = Vec::from_iter(of_shape.and_then(|target| link(&lines(element), target)));
    for paragraph in element.find("p") {
        for runs in paragraph.children.chunk_by(|a, b| target(a) == target(b)) {
            let Some(target) = target(&runs[0]) else { continue };
            let mut words = Line::default();
            runs.iter().for_each(|run| push_run(&mut words, run, &[]));
            blocks.extend(link(&words.finish(), target));
        }
    }
    blocks
}

/// Whether the shape, group or frame `element` is set not to show.
pub fn is_hidden(element: &Element) -> bool {
    element.children.iter().take(1).filter_map(|first| first.at("cNvPr")).any(|own| own.is_set("hidden"))
}

/// The text of the chart or diagram that `pointer`, a `chart` or `relIds` element, stands for.
pub fn linked(pointer: &Element, package: &mut Package, relations: &Relations) -> Result<String> {
    let Some(part) = relations.part(pointer.attr("dm").or(pointer.relation())) else {
        return Ok(String::new());
    };
    let root = package.xml(part)?;
    Ok(format!("{}\n{}", lines(&root), chart::tables(&root)).trim().to_owned())
}
