//! What a paragraph or a run inherits from its style.

use std::collections::HashMap;
use std::iter::successors;

use reigner_blocks::inline::{Script, Style};
use reigner_blocks::symbols::SymbolFont;
use reigner_package::Element;

/// Styles can be based on one another in a ring.
const MAX_ANCESTORS: usize = 32;
/// Word stores the English name in every language, but other writers store the one that they show.
const HEADING_NAMES: &str = "heading überschrift berschrift titre título ttulo titolo kop rubrik overskrift otsikko nagłówek nadpis заголовок 标题 標題 見出し 제목";
/// Text that is moved up by this many half points, or more, is a superscript made by hand.
const RAISED: i32 = 4;

/// The properties of a run that change its meaning. `None` is one that is not set.
#[derive(Clone, Copy, Default)]
pub struct Look {
    is_struck: Option<bool>,
    is_double_struck: Option<bool>,
    is_hidden: Option<bool>,
    script: Option<Option<Script>>,
    ascii_font: Option<Option<SymbolFont>>,
    other_font: Option<Option<SymbolFont>>,
}

impl Look {
    /// From the `rPr` inside `element`.
    pub fn of(element: &Element) -> Self {
        let Some(properties) = element.at("rPr") else { return Self::default() };
        let aligned = properties.value("vertAlign").map(|alignment| match alignment {
            "superscript" => Some(Script::Super),
            "subscript" => Some(Script::Sub),
            _ => None,
        });
        let raised =
            properties.at("position").and_then(|it| it.number::<i32>("val")).filter(|by| *by >= RAISED);
        let font = |names: [&str; 2]| {
            let fonts = properties.at("rFonts")?;
            names.iter().find_map(|name| fonts.attr(name)).map(SymbolFont::named)
        };
        Self {
            is_struck: properties.switch("strike"),
            is_double_struck: properties.switch("dstrike"),
            is_hidden: properties.switch("vanish"),
            script: aligned.or(raised.map(|_| Some(Script::Super))),
            ascii_font: font(["asciiTheme", "ascii"]),
            other_font: font(["hAnsiTheme", "hAnsi"]),
        }
    }

    /// Takes from `inherited` what this does not set.
    #[must_use]
    pub fn or(self, inherited: Self) -> Self {
        Self {
            is_struck: self.is_struck.or(inherited.is_struck),
            is_double_struck: self.is_double_struck.or(inherited.is_double_struck),
            is_hidden: self.is_hidden.or(inherited.is_hidden),
            script: self.script.or(inherited.script),
            ascii_font: self.ascii_font.or(inherited.ascii_font),
            other_font: self.other_font.or(inherited.other_font),
        }
    }

    pub fn style(self) -> Style {
        Style {
            struck: self.is_struck == Some(true) || self.is_double_struck == Some(true),
            hidden: self.is_hidden == Some(true),
            script: self.script.flatten(),
        }
    }

    /// `text` as its fonts draw it. Word has one font for ASCII, and another for the rest.
    pub fn draw(self, text: &str) -> String {
        let glyph = |stored: char| {
            let font = if stored.is_ascii() { self.ascii_font } else { self.other_font.or(self.ascii_font) };
            font.flatten().map_or(stored, |font| font.glyph(stored))
        };
        text.chars().map(glyph).collect()
    }
}

pub struct Styles<'a> {
    by_id: HashMap<&'a str, &'a Element>,
    /// Each with all that it inherits.
    looks: HashMap<&'a str, Look>,
}

impl<'a> Styles<'a> {
    pub fn new(root: &'a Element) -> Self {
        let by_id = root.all("style").filter_map(|style| Some((style.attr("styleId")?, style))).collect();
        let styles = Self { by_id, looks: HashMap::new() };
        let look = |id| styles.chain(Some(id)).map(Look::of).fold(Look::default(), Look::or);
        Self { looks: styles.by_id.keys().map(|id| (*id, look(id))).collect(), ..styles }
    }

    /// The style `id`, then those that it is based on.
    pub fn chain(&self, id: Option<&str>) -> impl Iterator<Item = &'a Element> {
        let first = id.and_then(|id| self.by_id.get(id).copied());
        successors(first, |style| self.by_id.get(style.value("basedOn")?).copied()).take(MAX_ANCESTORS)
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

    /// What the style of `paragraph` gives to its runs.
    pub fn paragraph(&self, paragraph: &Element) -> Look {
        self.look(paragraph.value("pPr/pStyle"))
    }

    pub fn run(&self, run: &Element, paragraph: Look) -> Look {
        Look::of(run).or(self.look(run.value("rPr/rStyle"))).or(paragraph)
    }

    fn look(&self, id: Option<&str>) -> Look {
        id.and_then(|id| self.looks.get(id)).copied().unwrap_or_default()
    }

    /// Whether `paragraph` is styled as a caption, and is not a figure's.
    pub fn is_table_caption(&self, paragraph: &Element, text: &str) -> bool {
        let mut styles = self.chain(paragraph.value("pPr/pStyle"));
        styles.any(|style| style.value("name").is_some_and(|name| name.eq_ignore_ascii_case("caption")))
            && !text.starts_with("Fig")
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
