//! The few CSS properties that change what text means, from `style` attributes and style sheets.
//!
//! A later rule overrides an earlier one, whatever their specificity. Rules under a condition such as `@media` are not applied.

use std::collections::{HashMap, HashSet};

use reigner_blocks::inline::Script;
use reigner_blocks::symbols::SymbolFont;
use scraper::{ElementRef, Selector};

/// Every element is matched against the rules for its tag, its id and each of its classes.
const MAX_RULES_FOR_ONE_NAME: usize = 64;

/// What some declarations say. `None` is a property that they do not set.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Declared {
    pub is_struck: Option<bool>,
    pub is_hidden: Option<bool>,
    pub script: Option<Option<Script>>,
    pub font: Option<Option<SymbolFont>>,
    /// How a list counts, as [`reigner_blocks::numerals`] names it.
    pub numerals: Option<&'static str>,
}

impl Declared {
    pub fn parse(declarations: &str) -> Self {
        let mut declared = Self::default();
        let declarations = declarations.to_ascii_lowercase().replace("!important", "");
        for (property, value) in declarations.split(';').filter_map(|it| it.split_once(':')) {
            let value = value.trim();
            match property.trim() {
                "text-decoration" | "text-decoration-line" => {
                    declared.is_struck = Some(value.contains("line-through"))
                }
                "display" | "visibility" => {
                    let hides = matches!(value, "none" | "hidden" | "collapse");
                    declared.is_hidden = Some(hides || declared.is_hidden == Some(true));
                }
                "vertical-align" if value == "super" => declared.script = Some(Some(Script::Super)),
                "vertical-align" if value == "sub" => declared.script = Some(Some(Script::Sub)),
                "font-family" => declared.font = Some(first_font(value)),
                "list-style" | "list-style-type" => declared.numerals = value.split(' ').find_map(numerals),
                _ => {}
            }
        }
        declared
    }

    /// Takes from `earlier` what this does not set.
    #[must_use]
    pub fn or(self, earlier: Self) -> Self {
        Self {
            is_struck: self.is_struck.or(earlier.is_struck),
            is_hidden: self.is_hidden.or(earlier.is_hidden),
            script: self.script.or(earlier.script),
            font: self.font.or(earlier.font),
            numerals: self.numerals.or(earlier.numerals),
        }
    }
}

pub fn first_font(families: &str) -> Option<SymbolFont> {
    SymbolFont::named(families.split(',').next()?)
}

/// From a `list-style-type`, or from the `type` attribute of a list.
pub fn numerals(name: &str) -> Option<&'static str> {
    Some(match name {
        "1" | "decimal" => "decimal",
        "decimal-leading-zero" => "decimalZero",
        "a" | "lower-alpha" | "lower-latin" => "lowerLetter",
        "A" | "upper-alpha" | "upper-latin" => "upperLetter",
        "i" | "lower-roman" => "lowerRoman",
        "I" | "upper-roman" => "upperRoman",
        _ => return None,
    })
}

struct Rule {
    order: usize,
    selector: Selector,
    declared: Declared,
}

#[derive(Default)]
pub struct StyleSheet {
    /// By the [`subject`] of their selectors.
    rules: HashMap<String, Vec<Rule>>,
    count: usize,
    /// The subjects that some rule displays. If another hides one, the page shows it on demand.
    displayed: HashSet<String>,
}

impl StyleSheet {
    pub fn add(&mut self, css: &str) {
        let css = without_comments(css);
        let mut depth = 0_usize;
        let mut selectors = "";
        for piece in css.split_inclusive(['{', '}']) {
            if let Some(prelude) = piece.strip_suffix('{') {
                selectors = prelude.rsplit(';').next().unwrap_or(prelude);
                depth += 1;
            } else if let Some(declarations) = piece.strip_suffix('}') {
                let declared = Declared::parse(declarations);
                for selector in selectors.split(',').filter(|_| declared != Declared::default()) {
                    if declared.is_hidden == Some(false) {
                        self.displayed.insert(subject(selector));
                    }
                    if depth == 1 {
                        self.add_rule(selector, declared);
                    }
                }
                depth = depth.saturating_sub(1);
            }
        }
    }

    fn add_rule(&mut self, selector: &str, declared: Declared) {
        let rules = self.rules.entry(subject(selector)).or_default();
        if rules.len() < MAX_RULES_FOR_ONE_NAME
            && let Ok(selector) = Selector::parse(selector)
        {
            self.count += 1;
            rules.push(Rule { order: self.count, selector, declared });
        }
    }

    pub fn declared(&self, element: ElementRef) -> Declared {
        if self.count == 0 {
            return Declared::default();
        }
        let tag = element.value();
        let classes = tag.classes().map(|class| format!(".{class}"));
        let names: Vec<String> =
            classes.chain(tag.id().map(|id| format!("#{id}"))).chain([tag.name().to_owned()]).collect();
        let candidates = names.iter().filter_map(|name| self.rules.get(name)).flatten();
        let mut rules: Vec<&Rule> = candidates.filter(|rule| rule.selector.matches(&element)).collect();
        rules.sort_by_key(|rule| rule.order);
        let declared = rules.iter().fold(Declared::default(), |earlier, rule| rule.declared.or(earlier));
        let is_toggled =
            names.iter().any(|name| self.displayed.contains(name) && !name.starts_with(char::is_alphabetic));
        Declared { is_hidden: declared.is_hidden.filter(|_| !is_toggled), ..declared }
    }
}

/// A name that every element which `selector` matches must have: `.class`, `#id` or else its tag.
fn subject(selector: &str) -> String {
    let last = selector.trim().rsplit([' ', '\n', '\t', '>', '+', '~']).next().unwrap_or_default();
    // A class may have a colon in its name, as in `md\:block`.
    let is_end = |(at, c): &(usize, char)| matches!(c, ':' | '[') && !last[..*at].ends_with('\\');
    let last = &last[..last.char_indices().find(is_end).map_or(last.len(), |(at, _)| at)];
    let Some(start) = last.find(['.', '#']) else { return last.to_ascii_lowercase() };
    let end = last[start + 1..].find(['.', '#']).map_or(last.len(), |length| start + 1 + length);
    last[start..end].replace('\\', "")
}

/// Office also wraps its style sheets in an HTML comment, which CSS allows.
fn without_comments(css: &str) -> String {
    let mut pieces = css.split("/*");
    let first = pieces.next();
    let rest = pieces.filter_map(|piece| Some(piece.split_once("*/")?.1));
    first.into_iter().chain(rest).collect::<String>().replace("<!--", " ").replace("-->", " ")
}
