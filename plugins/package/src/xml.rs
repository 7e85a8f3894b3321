//! An XML part as a tree. Names are local, so strict and transitional Office files read alike.
//!
//! Entities that a document declares are never expanded or fetched.

use std::collections::HashSet;
use std::io::{BufReader, Read};
use std::rc::Rc;
use std::str::FromStr;

use quick_xml::encoding::DecodingReader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use reigner_sdk::{Failure, Result};

use crate::damaged;

/// This is what makes it safe to walk a tree by recursion.
const MAX_DEPTH: usize = 256;
const MAX_ELEMENTS: usize = 4_000_000;

#[derive(Default)]
pub struct Element {
    name: Rc<str>,
    attributes: Vec<(Rc<str>, Box<str>)>,
    pub children: Vec<Element>,
    /// The text directly inside.
    pub text: String,
    /// How much of its parent's text comes before it.
    pub offset: usize,
}

impl Element {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn attr(&self, local: &str) -> Option<&str> {
        let mut attributes = self.attributes.iter();
        let is_named =
            |name: &str| name.strip_suffix(local).is_some_and(|rest| rest.is_empty() || rest.ends_with(':'));
        attributes.find(|(name, _)| is_named(name)).map(|(_, value)| &**value)
    }

    /// The text directly inside the element at `path`.
    pub fn text_at(&self, path: &str) -> Option<&str> {
        self.at(path).map(|element| &*element.text)
    }

    /// The `r:id` attribute, which may stand beside a plain `id`.
    pub fn relation(&self) -> Option<&str> {
        self.attributes.iter().find(|(name, _)| name.ends_with(":id")).map(|(_, value)| &**value)
    }

    pub fn number<T: FromStr>(&self, attribute: &str) -> Option<T> {
        self.attr(attribute)?.trim().parse().ok()
    }

    pub fn is_set(&self, attribute: &str) -> bool {
        matches!(self.attr(attribute), Some("1" | "true" | "on"))
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| child.name() == name)
    }

    /// The first element down a `path` of children's names, such as `pPr/numPr`.
    pub fn at(&self, path: &str) -> Option<&Self> {
        path.split('/')
            .try_fold(self, |parent, name| parent.children.iter().find(|child| child.name() == name))
    }

    /// The `val` attribute at `path`, which is how Office writes a property.
    pub fn value(&self, path: &str) -> Option<&str> {
        self.at(path)?.attr("val")
    }

    pub fn count(&self, path: &str) -> Option<usize> {
        self.at(path)?.number("val")
    }

    /// A property that is on unless it says otherwise.
    pub fn switch(&self, path: &str) -> Option<bool> {
        self.at(path).map(|property| property.attr("val").is_none() || property.is_set("val"))
    }

    /// The outermost elements called `name` at any depth, in order.
    pub fn find(&self, name: &str) -> Vec<&Self> {
        let mut found = Vec::new();
        let mut pending: Vec<&Self> = self.children.iter().rev().collect();
        while let Some(element) = pending.pop() {
            if element.name() == name {
                found.push(element);
            } else {
                pending.extend(element.children.iter().rev());
            }
        }
        found
    }

    /// How many elements it is, with those inside it.
    fn size(&self) -> usize {
        1 + self.children.iter().map(Self::size).sum::<usize>()
    }

    fn adopt(&mut self, mut child: Self) {
        child.children.shrink_to_fit();
        child.offset = self.text.len();
        if child.name() != "AlternateContent" {
            return self.children.push(child);
        }
        // Office writes a text box, say, once for new readers and again for old ones.
        let readable = |form: &Self| ["t", "graphicData"].iter().any(|name| !form.find(name).is_empty());
        let chosen = child.children.iter().position(readable).unwrap_or(0);
        self.children
            .extend(child.children.into_iter().nth(chosen).into_iter().flat_map(|form| form.children));
    }
}

/// A part repeats a few names very many times.
#[derive(Default)]
struct Names(HashSet<Rc<str>>);

impl Names {
    fn share(&mut self, name: &str) -> Rc<str> {
        self.0.get(name).cloned().unwrap_or_else(|| {
            let name: Rc<str> = name.into();
            self.0.insert(name.clone());
            name
        })
    }

    fn element(&mut self, tag: &BytesStart) -> quick_xml::Result<Element> {
        let mut attributes = Vec::new();
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute?;
            if !attribute.key.0.starts_with("xmlns") && !attribute.key.0.starts_with("w:rsid") {
                let value = attribute.normalized_value(XmlVersion::Implicit1_0);
                attributes
                    .push((self.share(attribute.key.0), value.as_deref().unwrap_or(&attribute.value).into()));
            }
        }
        attributes.shrink_to_fit();
        let name = self.share(tag.local_name().as_ref());
        Ok(Element { name, attributes, children: Vec::new(), text: String::new(), offset: 0 })
    }
}

/// A tree as far as its events have been read.
struct Tree<'a> {
    part: &'a str,
    names: Names,
    open: Vec<Element>,
    /// How many elements are held.
    count: usize,
}

impl<'a> Tree<'a> {
    fn new(part: &'a str) -> Self {
        Self { part, names: Names::default(), open: Vec::new(), count: 0 }
    }

    /// Takes the next event, and gives the element that it closes, if any.
    fn accept(&mut self, event: quick_xml::Result<Event>) -> Result<Option<Element>> {
        let part = self.part;
        let broken = |error: quick_xml::Error| damaged(format!("{part}: {error}"));
        let past =
            |limit: String| Failure::InvalidInput(format!("{part} in it has {limit}. Split or simplify it."));
        match (event.map_err(broken)?, self.open.last_mut()) {
            (Event::Start(tag), _) => {
                self.count += 1;
                if self.open.len() == MAX_DEPTH {
                    return Err(past(format!("elements nested more than {MAX_DEPTH} deep")));
                } else if self.count > MAX_ELEMENTS {
                    return Err(past(format!("more than {MAX_ELEMENTS} elements")));
                }
                self.open.push(self.names.element(&tag).map_err(broken)?);
            }
            (Event::End(_), _) => return Ok(Some(self.open.pop().unwrap_or_default())),
            (Event::Text(text), Some(parent)) => parent.text.push_str(&text),
            (Event::CData(text), Some(parent)) => parent.text.push_str(&text),
            (Event::GeneralRef(name), Some(parent)) => {
                let reference = format!("&{};", &*name);
                parent.text.push_str(unescape(&reference).as_deref().unwrap_or(&reference));
            }
            (Event::Eof, _) => return Err(damaged(format!("{part} is cut short"))),
            _ => {}
        }
        Ok(None)
    }
}

/// The root element of `text`. `part` names it in messages.
pub fn parse(text: &str, part: &str) -> Result<Element> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut tree = Tree::new(part);
    loop {
        let Some(closed) = tree.accept(reader.read_event())? else { continue };
        match tree.open.last_mut() {
            Some(parent) => parent.adopt(closed),
            None => return Ok(closed),
        }
    }
}

/// As [`parse`], but each element called `name` is given to `visit` and left out of the tree.
pub fn stream(
    bytes: impl Read,
    part: &str,
    name: &str,
    visit: &mut dyn FnMut(&Element) -> Result<()>,
) -> Result<Element> {
    let mut reader = Reader::from_reader(DecodingReader::new(BufReader::new(bytes)));
    reader.config_mut().expand_empty_elements = true;
    let mut tree = Tree::new(part);
    let mut buffer = Vec::new();
    loop {
        buffer.clear();
        let Some(closed) = tree.accept(reader.read_event_into(&mut buffer))? else { continue };
        match tree.open.last_mut() {
            Some(_) if closed.name() == name => {
                visit(&closed)?;
                tree.count -= closed.size();
            }
            Some(parent) => parent.adopt(closed),
            None => return Ok(closed),
        }
    }
}
