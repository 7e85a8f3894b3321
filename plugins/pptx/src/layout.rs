//! What a slide's placeholders take from its layout and its master: their place and their format.

use std::collections::HashMap;
use std::rc::Rc;

use reigner_blocks::reading_order::Frame;
use reigner_package::{Element, Package, Relations};
use reigner_sdk::Result;

#[derive(Default)]
pub struct Layout {
    own: Element,
    master: Rc<Element>,
}

/// Those that have been read, by part. Many slides share each.
#[derive(Default)]
pub struct Layouts {
    layouts: HashMap<String, Rc<Layout>>,
    masters: HashMap<String, Rc<Element>>,
}

impl Layouts {
    /// The layout of the slide with these `relations`.
    pub fn of(&mut self, package: &mut Package, relations: &Relations) -> Result<Rc<Layout>> {
        let Some(part) = relations.of_kind("slideLayout") else { return Ok(Rc::default()) };
        if !self.layouts.contains_key(part) {
            let above = package.relations(part)?;
            let name = above.of_kind("slideMaster").unwrap_or_default();
            if !self.masters.contains_key(name) {
                self.masters.insert(name.to_owned(), Rc::new(package.optional(&above, "slideMaster")?));
            }
            let own = package.optional(relations, "slideLayout")?;
            self.layouts.insert(part.to_owned(), Rc::new(Layout { own, master: self.masters[name].clone() }));
        }
        Ok(self.layouts[part].clone())
    }
}

impl Layout {
    /// The placeholders that `shape` fills: the layout's, and then the master's.
    pub fn inherited(&self, shape: &Element) -> Vec<&Element> {
        let index = |shape: &Element| placeholder(shape).map(|it| it.number("idx").unwrap_or(0_u32));
        let Some(wanted) = index(shape) else { return Vec::new() };
        let in_layout = shapes(&self.own).find(|it| index(it) == Some(wanted));
        let kind = match role(in_layout.unwrap_or(shape)) {
            Some("title" | "ctrTitle") => "title",
            Some(kind @ ("dt" | "ftr" | "sldNum")) => kind,
            _ => "body",
        };
        in_layout.into_iter().chain(shapes(&self.master).find(|it| role(it) == Some(kind))).collect()
    }
}

/// The outermost shapes of a slide, a layout or a master.
pub fn shapes(root: &Element) -> impl Iterator<Item = &Element> {
    root.at("cSld/spTree").unwrap_or(root).children.iter()
}

fn placeholder(shape: &Element) -> Option<&Element> {
    shape.children.first()?.at("nvPr/ph")
}

/// The kind of placeholder that `shape` fills.
pub fn role(shape: &Element) -> Option<&str> {
    placeholder(shape).map(|placeholder| placeholder.attr("type").unwrap_or("obj"))
}

/// Where `shape` says that it lies, in the coordinates of its group.
pub fn frame(shape: &Element) -> Option<Frame> {
    let transform = ["spPr/xfrm", "grpSpPr/xfrm", "xfrm"].iter().find_map(|path| shape.at(path))?;
    let number = |name, attribute| transform.at(name)?.number::<i32>(attribute).map(i64::from);
    let left = number("off", "x")?;
    let top = number("off", "y")?;
    Some(Frame { left, top, right: left + number("ext", "cx")?, bottom: top + number("ext", "cy")? })
}
