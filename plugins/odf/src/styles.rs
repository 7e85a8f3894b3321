//! What text inherits from styles.

use std::collections::HashMap;
use std::iter::successors;

use reigner_blocks::inline::{Script, Style};
use reigner_blocks::symbols::SymbolFont;
use reigner_package::Element;

/// Styles can be based on one another in a ring.
const MAX_ANCESTORS: usize = 32;
/// Text that is raised by a smaller share of its height, in percent, is only nudged into line.
const MIN_SCRIPT_OFFSET: f32 = 10.0;

/// The formatting that passes from an element to those inside it.
#[derive(Clone, Copy, Default)]
pub struct Format {
    pub style: Style,
    pub font: Option<SymbolFont>,
}

impl Format {
    pub fn hidden_if(mut self, is_hidden: bool) -> Self {
        self.style.hidden |= is_hidden;
        self
    }
}

#[derive(Default)]
pub struct Styles<'a> {
    /// By family and name.
    styles: HashMap<(&'a str, &'a str), &'a Element>,
    pub lists: HashMap<&'a str, &'a Element>,
    /// How headings are numbered.
    pub outline: Option<&'a Element>,
    fonts: HashMap<&'a str, Option<SymbolFont>>,
}

impl<'a> Styles<'a> {
    /// The named styles in `common`, and the unnamed ones of the `part` that is to be read.
    pub fn new(common: &'a Element, part: &'a Element) -> Self {
        let groups = [
            common.at("font-face-decls"),
            common.at("styles"),
            part.at("font-face-decls"),
            part.at("automatic-styles"),
        ];
        let mut styles = Self::default();
        for element in groups.into_iter().flatten().flat_map(|group| &group.children) {
            let name = element.attr("name").unwrap_or_default();
            match element.name() {
                "style" => {
                    _ = styles.styles.insert((element.attr("family").unwrap_or_default(), name), element)
                }
                "list-style" => _ = styles.lists.insert(name, element),
                "outline-style" => styles.outline = Some(element),
                "font-face" => {
                    _ = styles
                        .fonts
                        .insert(name, SymbolFont::named(element.attr("font-family").unwrap_or(name)))
                }
                _ => {}
            }
        }
        styles
    }

    /// The style `name`, then those that it is based on.
    pub fn chain(&self, family: &'a str, name: Option<&str>) -> impl Iterator<Item = &'a Element> {
        let first = name.and_then(|name| self.styles.get(&(family, name)).copied());
        let parent =
            move |style: &&Element| self.styles.get(&(family, style.attr("parent-style-name")?)).copied();
        successors(first, parent).take(MAX_ANCESTORS)
    }

    /// An `attribute` that the style of `element` has in the given `group` of properties.
    pub fn property(
        &self,
        family: &'a str,
        element: &Element,
        group: &str,
        attribute: &str,
    ) -> Option<&'a str> {
        self.chain(family, element.attr("style-name")).find_map(|style| style.at(group)?.attr(attribute))
    }

    /// `format` with the style `name` laid over it.
    pub fn apply(&self, mut format: Format, family: &'a str, name: Option<&str>) -> Format {
        let chain: Vec<&Element> =
            self.chain(family, name).filter_map(|style| style.at("text-properties")).collect();
        let is_hidden_outside = format.style.hidden;
        for properties in chain.into_iter().rev() {
            let line =
                properties.attr("text-line-through-style").or(properties.attr("text-line-through-type"));
            format.style.struck = line.map_or(format.style.struck, |line| line != "none");
            format.style.hidden =
                properties.attr("display").map_or(format.style.hidden, |display| display == "none");
            format.style.script = properties.attr("text-position").map_or(format.style.script, script);
            format.font = self.font(properties).unwrap_or(format.font);
        }
        format.hidden_if(is_hidden_outside)
    }

    /// `None` if the `properties` name no font.
    pub fn font(&self, properties: &Element) -> Option<Option<SymbolFont>> {
        let declared = |name| self.fonts.get(name).copied().unwrap_or_else(|| SymbolFont::named(name));
        properties.attr("font-name").map(declared).or(properties.attr("font-family").map(SymbolFont::named))
    }
}

/// Reads a position such as `super 58%` or `-25% 58%`.
fn script(position: &str) -> Option<Script> {
    match position.split_whitespace().next()? {
        "super" => Some(Script::Super),
        "sub" => Some(Script::Sub),
        offset => {
            let offset: f32 = offset.trim_end_matches('%').parse().ok()?;
            (offset.abs() >= MIN_SCRIPT_OFFSET).then_some(if offset > 0.0 {
                Script::Super
            } else {
                Script::Sub
            })
        }
    }
}
