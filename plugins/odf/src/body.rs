//! Reads a sequence of paragraphs, lists, tables and shapes.

use std::collections::{HashMap, HashSet};

use reigner_package::{Element, Package};
use reigner_prose::{Item, Paragraph, Role, Unread};
use reigner_sdk::Result;

use crate::forms;
use crate::lists::Lists;
use crate::styles::{Format, Styles};

/// Elements that hold text which is not on the page: a shape's or a chart's descriptions, and the record of changes.
const UNSHOWN: [&str; 4] = ["annotation", "desc", "title", "tracked-changes"];

pub struct Reader<'a> {
    pub styles: &'a Styles<'a>,
    /// Where embedded objects are. Objects inside those are not read.
    pub package: Option<&'a mut Package>,
    pub lists: Lists,
    /// What each control of a form shows, by its id.
    pub controls: HashMap<&'a str, String>,
    /// The ids of the tracked changes that delete text.
    pub deletions: HashSet<&'a str>,
    /// Whether the text being read is between the start and the end of one of them.
    pub is_deleted: bool,
    pub unread: Unread,
    /// How many cells its tables have had so far.
    pub table_cells: usize,
}

impl<'a> Reader<'a> {
    pub fn new(styles: &'a Styles<'a>, body: &'a Element, package: Option<&'a mut Package>) -> Self {
        let changes = body.all("tracked-changes").flat_map(|changes| &changes.children);
        let deletions = changes.filter(|change| change.at("deletion").is_some());
        Self {
            styles,
            package,
            lists: Lists::default(),
            controls: forms::controls(body),
            deletions: deletions.filter_map(|change| change.attr("id")).collect(),
            is_deleted: false,
            unread: Unread::default(),
            table_cells: 0,
        }
    }

    /// What is inside `parent`.
    pub fn items(&mut self, parent: &Element, format: Format) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        for child in &parent.children {
            items.extend(self.item(child, format)?);
        }
        Ok(items)
    }

    pub fn item(&mut self, element: &Element, format: Format) -> Result<Vec<Item>> {
        match element.name() {
            "p" => self.paragraph(element, format, Role::default()),
            "h" => {
                let label = self.heading_label(element);
                self.paragraph(element, format, Role { label, ..Role::default() })
            }
            "list" => self.list(element, format),
            "numbered-paragraph" => self.numbered_paragraph(element, format),
            "table" => self.table(element, format),
            "object" | "object-ole" => self.object(element),
            "control" => Ok(self.control(element).map(Item::Text).into_iter().collect()),
            "change-start" | "change-end" => {
                self.track(element);
                Ok(Vec::new())
            }
            name if UNSHOWN.contains(&name) => Ok(Vec::new()),
            name => {
                self.unread.pictures |= name == "image";
                let is_hidden = element.attr("display") == Some("none") || element.is_set("is-hidden");
                let style = element.attr("style-name");
                let format =
                    self.styles.apply(self.styles.apply(format, "graphic", style), "presentation", style);
                self.items(element, format.hidden_if(is_hidden))
            }
        }
    }

    /// `role` has the paragraph's place in a list. Whether it is a heading is found here.
    pub fn paragraph(&mut self, element: &Element, format: Format, mut role: Role) -> Result<Vec<Item>> {
        let style = element.attr("style-name");
        // A subtitle is often based on the title's style.
        let names = self.styles.chain("paragraph", style).filter_map(|style| style.attr("name"));
        let is_title = names.take_while(|name| *name != "Subtitle").any(|name| name == "Title");
        role.heading =
            if is_title { Some(0) } else { (element.name() == "h").then(|| outline_level(element)) };
        let is_hidden = element.all("hidden-paragraph").any(|field| field.is_set("is-hidden"));
        let format = self.styles.apply(format, "paragraph", style).hidden_if(is_hidden);
        let mut paragraph = Paragraph::default();
        self.runs(element, format, &mut paragraph)?;
        Ok(paragraph.finish(&role))
    }

    /// Notes that a tracked change starts or ends at `mark`.
    pub fn track(&mut self, mark: &Element) {
        if mark.attr("change-id").is_some_and(|id| self.deletions.contains(id)) {
            self.is_deleted = mark.name() == "change-start";
        }
    }

    pub fn control(&self, shape: &Element) -> Option<String> {
        self.controls.get(shape.attr("control")?).cloned()
    }
}

/// From 1.
pub fn outline_level(heading: &Element) -> usize {
    heading.number("outline-level").unwrap_or(1).max(1)
}
