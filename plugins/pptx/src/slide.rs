//! The text of one slide, with its shapes in the order that a screen reader takes them.

use reigner_blocks::{Cell, numerals, one_line};
use reigner_package::{Element, Package, Relations, graphics};
use reigner_sdk::Result;

const LEVELS: usize = 9;

#[derive(Default)]
pub struct Slide {
    pub title: String,
    pub texts: Vec<String>,
    pub footers: Vec<String>,
    pub notes: String,
    pub has_picture: bool,
}

pub fn read(package: &mut Package, part: &str) -> Result<Slide> {
    let (root, relations) = (package.xml(part)?, package.relations(part)?);
    let mut slide = Slide { has_picture: !root.find("blip").is_empty(), ..Slide::default() };
    slide.add(&root, package, &relations)?;
    slide.texts.retain(|text| !text.is_empty());
    let notes = package.optional(&relations, "notesSlide")?;
    let shapes =
        notes.find("sp").into_iter().filter(|shape| matches!(role(shape), None | Some("body" | "obj")));
    slide.notes = shapes.map(text).collect::<Vec<_>>().join("\n").trim().to_owned();
    Ok(slide)
}

impl Slide {
    fn add(&mut self, element: &Element, package: &mut Package, relations: &Relations) -> Result<()> {
        if element
            .children
            .first()
            .and_then(|first| first.at("cNvPr"))
            .is_some_and(|own| own.is_set("hidden"))
        {
            return Ok(());
        }
        match element.name() {
            "sp" => match role(element) {
                Some("title" | "ctrTitle") if self.title.is_empty() => {
                    self.title = one_line(&graphics::lines(element))
                }
                Some("sldNum") => {}
                Some("ftr" | "hdr" | "dt") => self.footers.push(text(element)),
                _ => self.texts.push(text(element)),
            },
            "tbl" => self.texts.push(table(element)?),
            "chart" | "relIds" => self.texts.push(graphics::linked(element, package, relations)?),
            _ => element.children.iter().try_for_each(|child| self.add(child, package, relations))?,
        }
        Ok(())
    }
}

/// The kind of placeholder that `shape` fills.
fn role(shape: &Element) -> Option<&str> {
    shape.at("nvSpPr/nvPr/ph").map(|placeholder| placeholder.attr("type").unwrap_or("obj"))
}

fn text(shape: &Element) -> String {
    let mut counts: [Option<(&str, usize)>; LEVELS] = [None; LEVELS];
    let mut lines = Vec::new();
    for paragraph in shape.find("p") {
        let text = graphics::paragraph(paragraph);
        if text.is_empty() {
            continue;
        }
        let depth = paragraph.at("pPr").and_then(|style| style.number("lvl")).unwrap_or(0).min(LEVELS - 1);
        let styles = [paragraph.at("pPr"), shape.at(&format!("txBody/lstStyle/lvl{}pPr", depth + 1))];
        let mut properties = styles.into_iter().flatten().flat_map(|style| &style.children);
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
            Some(rule) if rule.name() != "buNone" => "- ".to_owned(),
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

fn table(element: &Element) -> Result<String> {
    let cell = |cell: &Element| Cell {
        text: graphics::lines(cell),
        columns: cell.number("gridSpan").unwrap_or(1),
        rows: cell.number("rowSpan").unwrap_or(1),
    };
    let is_shown = |cell: &&Element| !cell.is_set("hMerge") && !cell.is_set("vMerge");
    reigner_blocks::table(
        element.all("tr").map(|row| row.all("tc").filter(is_shown).map(cell).collect()).collect(),
    )
}
