//! What a browser shows of a page and in what style, and a walk over that which does not recurse.

use std::collections::{HashMap, HashSet};

use ego_tree::{NodeId, NodeRef};
use reigner_blocks::inline::{Script, Style};
use reigner_blocks::symbols::SymbolFont;
use reigner_sdk::Result;
use scraper::{ElementRef, Node};

use crate::css::{self, Declared, StyleSheet};
use crate::page::{Page, listed};

/// Elements whose text is not prose on the page.
const UNSEEN: &str = "annotation annotation-xml datalist head iframe noembed noframes noscript rp rt script style svg template title";
/// The attributes by which a control names the element that it opens.
const TARGETS: [&str; 5] = ["aria-controls", "data-target", "data-bs-target", "popovertarget", "href"];
/// Parts of the class names that collapsed content is given.
const COLLAPSED_NAMES: [&str; 5] = ["accordion", "answer", "collaps", "spoiler", "tab-pane"];

/// How an element's text is drawn.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Look {
    pub style: Style,
    pub font: Option<SymbolFont>,
    /// How a list or an item counts. Its children do not inherit this.
    pub numerals: Option<&'static str>,
}

pub struct View {
    left_out: HashSet<NodeId>,
    /// Only those that are not the default.
    looks: HashMap<NodeId, Look>,
}

pub enum Step<'a> {
    Open(ElementRef<'a>),
    Text(&'a str, NodeRef<'a, Node>),
    Close(ElementRef<'a>),
}

/// What to do after a [`Step::Open`]. An element that is passed over gets no [`Step::Close`].
#[derive(PartialEq)]
pub enum Next {
    Enter,
    PassOver,
}

impl View {
    /// An element that says itself that it is hidden is left out. One that a style sheet hides is only marked, since a
    /// script may well show it. Content that a reader can open with a click is neither.
    pub fn new(root: ElementRef, page: &Page) -> Self {
        let mut sheet = StyleSheet::default();
        page.style_sheets.iter().for_each(|css| sheet.add(css));
        let mut opened = HashSet::new();
        for element in root.descendent_elements() {
            if element.value().name() == "style" && element.attr("media") != Some("print") {
                sheet.add(&element.text().collect::<String>());
            }
            opened.extend(targets(element));
        }
        let mut view = Self { left_out: page.furniture.clone(), looks: HashMap::new() };
        for element in root.descendent_elements() {
            let own = element.attr("style").map(Declared::parse).unwrap_or_default();
            let declared = own.or(sheet.declared(element)).or(implied(element));
            let is_hidden = declared.is_hidden == Some(true) && !is_collapsed(element, &opened);
            let hides_itself = own.or(implied(element)).is_hidden == Some(true);
            if (is_hidden && hides_itself) || is_unseen(element) {
                view.left_out.insert(element.id());
            }
            let parent = view.look_inside(element.parent());
            let style = Style {
                struck: parent.style.struck || declared.is_struck == Some(true),
                hidden: parent.style.hidden || is_hidden,
                script: declared.script.unwrap_or(parent.style.script),
            };
            let look =
                Look { style, font: declared.font.unwrap_or(parent.font), numerals: declared.numerals };
            if look != Look::default() {
                view.looks.insert(element.id(), look);
            }
        }
        view
    }

    pub fn shows(&self, element: ElementRef) -> bool {
        !self.left_out.contains(&element.id())
    }

    pub fn look(&self, element: ElementRef) -> Look {
        self.look_inside(Some(*element))
    }

    /// How the text directly inside `parent` is drawn.
    pub fn look_inside(&self, parent: Option<NodeRef<Node>>) -> Look {
        parent.and_then(|parent| self.looks.get(&parent.id())).copied().unwrap_or_default()
    }

    /// Visits what is shown inside `root`, in reading order.
    pub fn walk<'a>(
        &self,
        root: ElementRef<'a>,
        mut visit: impl FnMut(Step<'a>) -> Result<Next>,
    ) -> Result<()> {
        let mut open = Vec::new();
        let mut next = root.first_child();
        loop {
            let Some(node) = next else {
                let Some(element) = open.pop() else { return Ok(()) };
                visit(Step::Close(element))?;
                next = element.next_sibling();
                continue;
            };
            next = node.next_sibling();
            if let Some(text) = node.value().as_text() {
                visit(Step::Text(text, node))?;
            } else if let Some(element) = ElementRef::wrap(node)
                && self.shows(element)
                && visit(Step::Open(element))? == Next::Enter
            {
                open.push(element);
                next = node.first_child();
            }
        }
    }
}

/// What an element's tag and attributes say, before any CSS.
fn implied(element: ElementRef) -> Declared {
    let mut declared = Declared::default();
    match element.value().name() {
        "s" | "strike" | "del" => declared.is_struck = Some(true),
        "sup" => declared.script = Some(Some(Script::Super)),
        "sub" => declared.script = Some(Some(Script::Sub)),
        "font" => declared.font = element.attr("face").map(css::first_font),
        "ol" | "li" => declared.numerals = element.attr("type").and_then(css::numerals),
        _ => {}
    }
    declared.is_hidden = element.attr("hidden").map(|value| value != "until-found");
    declared
}

fn is_unseen(element: ElementRef) -> bool {
    match element.value().name() {
        "dialog" => element.attr("open").is_none(),
        // A menu shows only what was chosen.
        "option" => element.attr("selected").is_none(),
        name => listed(UNSEEN, name),
    }
}

/// The ids of the elements that `control` opens or leads to.
fn targets(control: ElementRef<'_>) -> impl Iterator<Item = &str> {
    let values = TARGETS.into_iter().filter_map(move |name| match control.attr(name) {
        Some(link) if name == "href" => link.strip_prefix('#'),
        value => value,
    });
    // As in `onclick="toggle('answer2')"`.
    let quoted =
        control.attr("onclick").into_iter().flat_map(|code| code.split(['\'', '"']).skip(1).step_by(2));
    values.flat_map(str::split_whitespace).chain(quoted).map(|id| id.trim_start_matches('#'))
}

/// Whether `element` is hidden only until a reader opens it, or, for the body, until a script has run.
fn is_collapsed(element: ElementRef, opened: &HashSet<&str>) -> bool {
    let tag = element.value();
    let role = element.attr("role").unwrap_or_default();
    if listed("dialog alertdialog listbox menu", role) {
        return false;
    }
    let is_toggle = |it: ElementRef| {
        it.value().name() == "button"
            || ["aria-expanded", "onclick"].iter().any(|name| it.attr(name).is_some())
    };
    let previous = element.prev_siblings().find_map(ElementRef::wrap);
    listed("html body dd", tag.name())
        || role == "tabpanel"
        || tag.id().is_some_and(|id| opened.contains(id))
        || tag.classes().any(|class| COLLAPSED_NAMES.iter().any(|name| class.contains(name)))
        || previous.is_some_and(|it| is_toggle(it) || it.child_elements().next().is_some_and(is_toggle))
}
