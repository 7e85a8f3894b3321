//! Works out the number or bullet that Word shows before a paragraph. The file stores only the rules.

use std::collections::{HashMap, HashSet};

use reigner_blocks::symbols::bullet;
use reigner_blocks::{numerals, one_line};
use reigner_package::Element;

use crate::styles::{Look, Styles};

const LEVELS: usize = 9;
/// Every item repeats its pattern.
const MAX_PATTERN_CHARS: usize = 100;

struct List<'a> {
    /// Lists with one definition go on with one count.
    definition: &'a str,
    levels: [Option<&'a Element>; LEVELS],
    restarts: [Option<usize>; LEVELS],
}

pub struct Numbering<'a> {
    lists: HashMap<&'a str, List<'a>>,
    counts: HashMap<&'a str, [Option<usize>; LEVELS]>,
    begun: HashSet<(&'a str, usize)>,
}

impl<'a> Numbering<'a> {
    pub fn new(root: &'a Element, styles: &Styles<'a>) -> Self {
        let index = |name, key| -> HashMap<&str, &Element> {
            root.all(name).filter_map(|element| Some((element.attr(key)?, element))).collect()
        };
        let definitions = index("abstractNum", "abstractNumId");
        let uses = index("num", "numId");
        let list = |list: &'a Element| {
            let own = list.value("abstractNumId")?;
            let style = styles.chain(definitions.get(own)?.value("numStyleLink")).next();
            let linked =
                style.and_then(|style| uses.get(style.value("pPr/numPr/numId")?)?.value("abstractNumId"));
            let definition = linked.unwrap_or(own);
            let rules = *definitions.get(definition)?;
            let of = |parent: &'a Element, name, at: usize| {
                parent.all(name).find(|rule| rule.number("ilvl") == Some(at))
            };
            let levels = std::array::from_fn(|at| {
                of(list, "lvlOverride", at).and_then(|own| own.at("lvl")).or(of(rules, "lvl", at))
            });
            let restarts = std::array::from_fn(|at| of(list, "lvlOverride", at)?.count("startOverride"));
            Some(List { definition, levels, restarts })
        };
        let lists = uses.iter().filter_map(|(id, element)| Some((*id, list(element)?))).collect();
        Self { lists, counts: HashMap::new(), begun: HashSet::new() }
    }

    /// Counts `paragraph` if it is in a list, and gives its depth and its label. A bullet's starts with `-`.
    pub fn next(&mut self, paragraph: &Element, styles: &Styles) -> Option<(usize, String)> {
        let style = paragraph.value("pPr/pStyle");
        let property =
            |path| paragraph.value(path).or_else(|| styles.chain(style).find_map(|style| style.value(path)));
        let (id, list) = self.lists.get_key_value(property("pPr/numPr/numId")?)?;
        let tied = || {
            list.levels
                .iter()
                .position(|rule| style.is_some() && rule.and_then(|rule| rule.value("pStyle")) == style)
        };
        let depth =
            property("pPr/numPr/ilvl").and_then(|depth| depth.parse().ok()).or_else(tied).unwrap_or(0);
        let rule = (*list.levels.get(depth)?)?;
        let start = |at: usize| list.restarts[at].or_else(|| list.levels[at]?.count("start")).unwrap_or(0);

        let counts = self.counts.entry(list.definition).or_default();
        if self.begun.insert((*id, depth)) && list.restarts[depth].is_some() {
            counts[depth] = None;
        }
        for (at, count) in counts.iter_mut().enumerate() {
            if at < depth {
                count.get_or_insert(start(at));
            } else if at == depth {
                *count = Some(count.map_or(start(at), |last| last.saturating_add(1)));
            } else if list.levels[at]
                .and_then(|rule| rule.count("lvlRestart"))
                .is_none_or(|after| depth < after)
            {
                *count = None;
            }
        }
        if rule.value("numFmt") == Some("bullet") {
            return Some((
                depth,
                bullet(None, &Look::of(rule).draw(rule.value("lvlText").unwrap_or_default())),
            ));
        }
        let mut label: String =
            rule.value("lvlText").unwrap_or_default().chars().take(MAX_PATTERN_CHARS).collect();
        for (at, count) in counts.iter().enumerate() {
            let format = list.levels[at].and_then(|rule| rule.value("numFmt"));
            let format =
                format.filter(|format| *format == "decimalZero" || rule.switch("isLgl") != Some(true));
            let number = numerals::write(count.unwrap_or(start(at)), format.unwrap_or("decimal"));
            label = label.replace(&format!("%{}", at + 1), &number);
        }
        Some((depth, one_line(&label)))
    }
}
