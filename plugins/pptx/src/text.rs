//! The text of a shape, with its bullets and numbers, and of a table.

use reigner_blocks::symbols::{self, SymbolFont};
use reigner_blocks::{Cell, Stated, numerals, table_block};
use reigner_package::{Element, graphics};
use reigner_sdk::{Block, Result};

use crate::layout::role;

const LEVELS: usize = 9;

/// `inherited` are the placeholders that `shape` takes its format from, the nearest first.
pub fn shape(shape: &Element, inherited: &[&Element]) -> String {
    let mut counts: [Option<(&str, usize)>; LEVELS] = [None; LEVELS];
    let mut lines = Vec::new();
    for paragraph in shape.find("p") {
        let depth = paragraph.at("pPr").and_then(|style| style.number("lvl")).unwrap_or(0).min(LEVELS - 1);
        let level = format!("txBody/lstStyle/lvl{}pPr", depth + 1);
        let levels = [shape].into_iter().chain(inherited.iter().copied()).filter_map(|it| it.at(&level));
        let styles: Vec<&Element> = paragraph.at("pPr").into_iter().chain(levels).collect();
        let defaults: Vec<&Element> = styles.iter().filter_map(|style| style.at("defRPr")).collect();
        let text = graphics::paragraph(paragraph, &defaults);
        if text.is_empty() {
            continue;
        }
        let mut properties = styles.iter().flat_map(|style| &style.children);
        let bullet =
            properties.find(|rule| matches!(rule.name(), "buNone" | "buAutoNum" | "buChar" | "buBlip"));
        let last = counts[depth];
        counts[depth..].fill(None);
        let marker = match bullet {
            Some(rule) if rule.name() == "buAutoNum" => {
                let scheme = rule.attr("type").unwrap_or_default();
                let next = last.filter(|(last, _)| *last == scheme).map(|(_, last)| last.saturating_add(1));
                let number = next.or(rule.number("startAt")).unwrap_or(1);
                counts[depth] = Some((scheme, number));
                label(number, scheme)
            }
            Some(rule) if rule.name() != "buNone" => {
                let font = styles.iter().find_map(|style| style.at("buFont")?.attr("typeface"));
                symbols::bullet(font.and_then(SymbolFont::named), rule.attr("char").unwrap_or_default()) + " "
            }
            None if role(shape) == Some("obj") => "- ".to_owned(),
            _ => String::new(),
        };
        lines.push(format!("{}{marker}{text}", "  ".repeat(depth)));
    }
    lines.join("\n")
}

/// `number` in a `scheme` such as `alphaLcParenR`.
fn label(number: usize, scheme: &str) -> String {
    let formats = [
        ("alphaLc", "lowerLetter"),
        ("alphaUc", "upperLetter"),
        ("romanLc", "lowerRoman"),
        ("romanUc", "upperRoman"),
    ];
    let format =
        formats.iter().find(|(start, _)| scheme.starts_with(start)).map_or("decimal", |(_, format)| format);
    let number = numerals::write(number, format);
    match scheme {
        _ if scheme.ends_with("ParenBoth") => format!("({number}) "),
        _ if scheme.ends_with("ParenR") => format!("{number}) "),
        _ if scheme.ends_with("Plain") => format!("{number} "),
        _ => format!("{number}. "),
    }
}

pub fn table(element: &Element) -> Result<Vec<Block>> {
    let cell = |cell: &Element| Cell {
        text: graphics::lines(cell),
        columns: cell.number("gridSpan").unwrap_or(1),
        rows: cell.number("rowSpan").unwrap_or(1),
    };
    let is_shown = |cell: &&Element| !cell.is_set("hMerge") && !cell.is_set("vMerge");
    let rows = element.all("tr").map(|row| row.all("tc").filter(is_shown).map(cell).collect());
    // Every new table is marked as having one header row, so that mark says nothing.
    table_block(rows.collect(), Stated::default())
}
