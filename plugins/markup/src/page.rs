//! Which parts of a page are its content, and which belong to its site.

use std::collections::HashSet;

use ego_tree::NodeId;
use scraper::ElementRef;

const FURNITURE_ROLES: &str = "contentinfo menu menubar navigation search toolbar";
/// Whole class names and ids only: a part of one, as in `has-navbar`, often marks the content's wrapper.
const FURNITURE_NAMES: &str = "breadcrumb breadcrumbs catlinks cookie-banner cookie-consent cookie-notice \
    headerlink mw-portlet navbar navbox site-footer site-header site-nav skip-link";

/// By default, only what a browser would not show is left out.
#[derive(Default)]
pub struct Page {
    pub(crate) furniture: HashSet<NodeId>,
    pub(crate) style_sheets: Vec<String>,
}

impl Page {
    /// Also leaves out navigation, and the site's banner, sidebars and footer.
    pub fn without_furniture(root: ElementRef) -> Self {
        let elements = || root.descendent_elements();
        let holds_main = holders(elements().filter(|element| is_main(*element)));
        let holds_heading = holders(elements().filter(|element| heading_level(*element).is_some()));
        let holds_h1 = holders(elements().filter(|element| heading_level(*element) == Some(1)));
        let holds_nav = holders(elements().filter(|element| element.value().name() == "nav"));
        let main_has_h1 = elements().any(|element| is_main(element) && holds_h1.contains(&element.id()));

        let skip_link = skip_link(root);
        let mut furniture = HashSet::new();
        // Inside these, a header, a footer or an aside is the content's own.
        let mut in_content = HashSet::new();
        for element in elements() {
            let id = element.id();
            let name = element.value().name();
            let role = element.attr("role").unwrap_or_default();
            let inside = element.parent().is_some_and(|parent| in_content.contains(&parent.id()));
            if inside || is_main(element) || listed("blockquote details figure section", name) {
                in_content.insert(id);
            }
            let mut names = element.value().classes().chain(element.value().id());
            let is_control = Some(id) == skip_link || is_edit_link(element);
            let is_furniture = if name == "nav" || listed(FURNITURE_ROLES, role) || is_control {
                true
            } else if (name == "header" && !inside) || role == "banner" {
                // Many documents keep their own title and byline in the page's header.
                let is_the_sites = main_has_h1 || (holds_nav.contains(&id) && !holds_h1.contains(&id));
                is_the_sites || !holds_heading.contains(&id)
            } else if !inside && (name == "footer" || element.value().id() == Some("footer")) {
                true
            } else if !inside && name == "aside" {
                !holds_main.is_empty()
            } else {
                // A section's id is often made from its heading, which may well be "Breadcrumbs".
                let is_topic = name == "section" || heading_level(element).is_some();
                !is_topic && !listed("html body", name) && names.any(|name| listed(FURNITURE_NAMES, name))
            };
            if is_furniture && !holds_main.contains(&id) {
                furniture.insert(id);
            }
        }
        Self { furniture, ..Self::default() }
    }

    /// A page with the text of the style sheets that it links to.
    pub fn with_style_sheets(style_sheets: Vec<String>) -> Self {
        Self { style_sheets, ..Self::default() }
    }
}

pub fn heading_level(element: ElementRef) -> Option<usize> {
    match element.value().name().as_bytes() {
        [b'h', digit @ b'1'..=b'6'] => Some(usize::from(digit - b'0')),
        _ if element.attr("role") == Some("heading") => {
            Some(number(element, "aria-level").unwrap_or(2).clamp(1, 6))
        }
        _ => None,
    }
}

pub fn number(element: ElementRef, attribute: &str) -> Option<usize> {
    element.attr(attribute)?.trim().parse().ok()
}

/// Whether `word` is one of the space-separated `words`.
pub fn listed(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed == word)
}

/// A link into the page that comes before all else in its body is there for keyboards, to skip the menus.
fn skip_link(root: ElementRef) -> Option<NodeId> {
    let body = root.child_elements().find(|child| child.value().name() == "body")?;
    let first = body.children().find(|node| {
        node.value().is_element() || node.value().as_text().is_some_and(|text| !text.trim().is_empty())
    })?;
    ElementRef::wrap(first)?.attr("href")?.starts_with('#').then(|| first.id())
}

/// Wikis set `[edit]`, in any language, in or after each heading.
fn is_edit_link(element: ElementRef) -> bool {
    let is_heading = |element: ElementRef| heading_level(element).is_some();
    let edits = |link: ElementRef| link.attr("href").is_some_and(|href| href.contains("=edit"));
    element.value().name() == "span"
        && element
            .parent()
            .into_iter()
            .chain(element.prev_siblings().take(2))
            .filter_map(ElementRef::wrap)
            .any(is_heading)
        && element.child_elements().any(edits)
        && element
            .children()
            .all(|node| node.value().as_text().is_none_or(|text| !text.contains(char::is_alphanumeric)))
}

fn is_main(element: ElementRef) -> bool {
    listed("main article", element.value().name()) || element.attr("role") == Some("main")
}

/// The `elements`, and everything that holds one.
fn holders<'a>(elements: impl Iterator<Item = ElementRef<'a>>) -> HashSet<NodeId> {
    let mut holders = HashSet::new();
    for element in elements {
        let mut next = Some(*element);
        while let Some(node) = next.filter(|node| holders.insert(node.id())) {
            next = node.parent();
        }
    }
    holders
}
