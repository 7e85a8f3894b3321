//! Works out the numbers and bullets of lists and headings. The file stores only the rules.

use std::collections::HashMap;

use reigner_blocks::{numerals, symbols};
use reigner_package::Element;
use reigner_prose::{Item, Role};
use reigner_sdk::Result;

use crate::body::{Reader, outline_level};
use crate::styles::Format;

const LEVELS: usize = 10;
/// Every item repeats its label.
const MAX_LABEL_CHARS: usize = 100;

/// The number that each level has reached.
type Counts = [Option<usize>; LEVELS];

#[derive(Default)]
pub struct Lists {
    /// One for each list, with those that continue it.
    counts: Vec<Counts>,
    /// Indices of `counts`, by a list's id.
    by_id: HashMap<String, usize>,
    /// The same, for the last list in each style.
    by_style: HashMap<String, usize>,
    headings: Counts,
}

#[derive(Clone, Copy)]
struct OpenList<'a> {
    counts: usize,
    style: Option<&'a Element>,
    depth: usize,
}

impl Lists {
    /// The index of the counts of a list, which are new unless it `continues` another.
    fn begin(&mut self, continues: Option<usize>, id: Option<&str>) -> usize {
        let index = continues.unwrap_or(self.counts.len());
        self.counts.resize(self.counts.len().max(index + 1), Counts::default());
        self.by_id.extend(id.map(|id| (id.to_owned(), index)));
        index
    }
}

impl<'a> Reader<'a> {
    pub fn list(&mut self, list: &Element, format: Format) -> Result<Vec<Item>> {
        let of_paragraph = || {
            let first = list.children.first()?.children.first()?;
            self.styles
                .chain("paragraph", first.attr("style-name"))
                .find_map(|style| style.attr("list-style-name"))
        };
        let name = list.attr("style-name").or_else(of_paragraph).unwrap_or_default();
        let previous = self.lists.by_style.get(name).filter(|_| list.is_set("continue-numbering"));
        let continues =
            list.attr("continue-list").and_then(|id| self.lists.by_id.get(id)).or(previous).copied();
        let counts = self.lists.begin(continues, list.attr("id"));
        self.lists.by_style.insert(name.to_owned(), counts);
        self.list_items(
            list,
            OpenList { counts, style: self.styles.lists.get(name).copied(), depth: 0 },
            format,
        )
    }

    fn list_items(&mut self, list: &Element, open: OpenList<'a>, format: Format) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        for entry in &list.children {
            let mut is_labelled = entry.name() == "list-header";
            for child in &entry.children {
                items.extend(match child.name() {
                    "list" => {
                        let style = self.list_style(child, "style-name").or(open.style);
                        self.list_items(child, OpenList { style, depth: open.depth + 1, ..open }, format)?
                    }
                    "p" | "h" if !is_labelled => {
                        is_labelled = true;
                        let style = self.list_style(entry, "style-override").or(open.style);
                        let role = self.next_item(OpenList { style, ..open }, entry);
                        self.paragraph(child, format, role)?
                    }
                    "h" => self.paragraph(child, format, Role::default())?,
                    _ => self.item(child, format)?,
                });
            }
        }
        Ok(items)
    }

    /// An item that names its list, and does not lie inside it.
    pub fn numbered_paragraph(&mut self, entry: &Element, format: Format) -> Result<Vec<Item>> {
        let id = entry.attr("list-id");
        let counts = self.lists.begin(id.and_then(|id| self.lists.by_id.get(id).copied()), id);
        let depth = entry.number::<usize>("level").unwrap_or(1).saturating_sub(1);
        let role =
            self.next_item(OpenList { counts, style: self.list_style(entry, "style-name"), depth }, entry);
        entry
            .at("p")
            .or(entry.at("h"))
            .map_or(Ok(Vec::new()), |paragraph| self.paragraph(paragraph, format, role))
    }

    /// The number of a heading that is in no list.
    pub fn heading_label(&mut self, heading: &Element) -> String {
        let mut styles = self.styles.chain("paragraph", heading.attr("style-name"));
        let opts_out = styles.find_map(|style| style.attr("list-style-name")) == Some("");
        let Some(outline) = self.styles.outline.filter(|_| !opts_out && !heading.is_set("is-list-header"))
        else {
            return String::new();
        };
        number(outline, &mut self.lists.headings, outline_level(heading) - 1, heading.number("start-value"))
    }

    fn list_style(&self, element: &Element, attribute: &str) -> Option<&'a Element> {
        self.styles.lists.get(element.attr(attribute)?).copied()
    }

    fn next_item(&mut self, list: OpenList, entry: &Element) -> Role {
        let counts = &mut self.lists.counts[list.counts];
        let numbered = list.style.map(|style| number(style, counts, list.depth, entry.number("start-value")));
        let label = match list.style.and_then(|style| rule(style, list.depth)) {
            _ if self.is_deleted => String::new(),
            Some(rule) if rule.name() == "list-level-style-number" => numbered.unwrap_or_default(),
            Some(rule) => {
                let font = rule.at("text-properties").and_then(|properties| self.styles.font(properties));
                symbols::bullet(font.flatten(), rule.attr("bullet-char").unwrap_or_default())
            }
            None => "-".to_owned(),
        };
        Role { heading: None, label, depth: list.depth }
    }
}

fn rule(style: &Element, depth: usize) -> Option<&Element> {
    style.children.iter().find(|rule| rule.number("level") == Some(depth + 1))
}

/// Counts an item, and writes its number as `style` says.
fn number(style: &Element, counts: &mut Counts, depth: usize, restart: Option<usize>) -> String {
    let depth = depth.min(LEVELS - 1);
    let start = |at| rule(style, at).and_then(|rule| rule.number("start-value")).unwrap_or(1);
    for (at, count) in counts[..depth].iter_mut().enumerate() {
        count.get_or_insert_with(|| start(at));
    }
    counts[depth] = restart.or(counts[depth].map(|last| last.saturating_add(1))).or(Some(start(depth)));
    counts[depth + 1..].fill(None);

    let Some(own) = rule(style, depth) else { return String::new() };
    let written = |at: usize| {
        let format = rule(style, at).and_then(|rule| rule.attr("num-format")).unwrap_or_default();
        numerals::write(counts[at].unwrap_or_else(|| start(at)), format_name(format))
    };
    let text = |name| own.attr(name).unwrap_or_default().chars().take(MAX_LABEL_CHARS).collect::<String>();
    // LibreOffice adds a pattern such as `%1%(%2%)`, which can say more than the standard's attributes.
    if own.attr("num-list-format").is_some() {
        let fill = |label: String, at: usize| label.replace(&format!("%{}%", at + 1), &written(at));
        return (0..LEVELS).fold(text("num-list-format"), fill);
    }
    let first = (depth + 1).saturating_sub(own.number("display-levels").unwrap_or(1));
    let numbers: Vec<String> = (first..=depth).map(written).filter(|number| !number.is_empty()).collect();
    text("num-prefix") + &numbers.join(".") + &text("num-suffix")
}

/// Word's name for a format, which OpenDocument gives by its first number.
fn format_name(format: &str) -> &'static str {
    match format.split(',').next().unwrap_or_default() {
        "" => "none",
        "a" => "lowerLetter",
        "A" => "upperLetter",
        "i" => "lowerRoman",
        "I" => "upperRoman",
        "01" => "decimalZero",
        "1st" => "ordinal",
        "а" => "russianLower",
        "А" => "russianUpper",
        "①" => "decimalEnclosedCircle",
        "一" => "chineseCounting",
        _ => "decimal",
    }
}
