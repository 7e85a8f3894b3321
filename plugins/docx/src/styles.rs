//! What a paragraph or a run inherits from its style.

use std::collections::HashMap;
use std::iter::successors;

use reigner_package::Element;

/// Styles can be based on one another in a ring.
const MAX_ANCESTORS: usize = 32;
/// Word stores the English name in every language, but other writers store the one that they show.
const HEADING_NAMES: &str = "heading überschrift berschrift titre título ttulo titolo kop rubrik overskrift otsikko nagłówek nadpis заголовок 标题 標題 見出し 제목";

pub struct Styles<'a>(HashMap<&'a str, &'a Element>);

impl<'a> Styles<'a> {
    pub fn new(root: &'a Element) -> Self {
        Self(root.all("style").filter_map(|style| Some((style.attr("styleId")?, style))).collect())
    }

    /// The style `id`, then those that it is based on.
    pub fn chain(&self, id: Option<&str>) -> impl Iterator<Item = &'a Element> {
        let first = id.and_then(|id| self.0.get(id).copied());
        successors(first, |style| self.0.get(style.value("basedOn")?).copied()).take(MAX_ANCESTORS)
    }

    /// From 1, or 0 for a title.
    pub fn heading_level(&self, paragraph: &Element) -> Option<usize> {
        let id = paragraph.value("pPr/pStyle");
        let outline =
            |element: &Element| element.count("pPr/outlineLvl").map(|level| level.saturating_add(1));
        let inherited =
            || self.chain(id).find_map(|style| outline(style).or_else(|| named(style.value("name")?)));
        // The tenth outline level means body text.
        outline(paragraph).or_else(inherited).or_else(|| named(id?)).filter(|level| *level <= 9)
    }

    pub fn hides(&self, run: &Element) -> bool {
        let inherited = || self.chain(run.value("rPr/rStyle")).find_map(|style| style.switch("rPr/vanish"));
        run.switch("rPr/vanish").or_else(inherited) == Some(true)
    }
}

fn named(name: &str) -> Option<usize> {
    let name = name.to_lowercase();
    let word = name.trim_end_matches(|c: char| c.is_ascii_digit());
    match &*name {
        "title" => Some(0),
        // Often based on the title's style, but it opens no section.
        "subtitle" => Some(usize::MAX),
        _ => name[word.len()..]
            .parse()
            .ok()
            .filter(|_| HEADING_NAMES.split(' ').any(|known| known == word.trim())),
    }
}
