//! How the parts of an Office file point to one another.

use std::collections::BTreeMap;

use reigner_blocks::one_line;
use reigner_sdk::{Document, Result};

use crate::{Element, Package};

/// What one part points to, by id.
#[derive(Default)]
pub struct Relations {
    /// The kind and the name of each part.
    parts: BTreeMap<String, (String, String)>,
    /// Addresses outside the file.
    links: BTreeMap<String, String>,
}

impl Relations {
    pub fn part(&self, id: Option<&str>) -> Option<&str> {
        self.parts.get(id?).map(|(_, part)| &**part)
    }

    pub fn link(&self, id: Option<&str>) -> Option<&str> {
        self.links.get(id?).map(String::as_str)
    }

    pub fn of_kind(&self, wanted: &str) -> Option<&str> {
        self.all_of_kind(wanted).first().copied()
    }

    pub fn all_of_kind(&self, wanted: &str) -> Vec<&str> {
        self.parts.values().filter(|(kind, _)| kind == wanted).map(|(_, part)| &**part).collect()
    }
}

impl Package {
    pub fn relations(&mut self, part: &str) -> Result<Relations> {
        let (folder, file) = part.rsplit_once('/').unwrap_or(("", part));
        let list = format!("{folder}/_rels/{file}.rels");
        if !self.has(&list) {
            return Ok(Relations::default());
        }
        let mut relations = Relations::default();
        for link in &self.xml(&list)?.children {
            let (Some(id), Some(kind), Some(target)) =
                (link.attr("Id"), link.attr("Type"), link.attr("Target"))
            else {
                continue;
            };
            if link.attr("TargetMode") == Some("External") {
                relations.links.insert(id.to_owned(), target.to_owned());
                continue;
            }
            let kind = kind.rsplit('/').next().unwrap_or(kind);
            let name = if self.has(&join(part, target)) { join(part, target) } else { resolve(part, target) };
            relations.parts.insert(id.to_owned(), (kind.to_owned(), name));
        }
        Ok(relations)
    }

    /// The main part, whose root must be called `root`, and what it points to.
    pub fn main(&mut self, root: &str) -> Result<(Element, Relations)> {
        let top = self.relations("")?;
        let part = top.of_kind("officeDocument").ok_or_else(|| self.misnamed())?;
        let main = self.xml(part)?;
        if main.name() != root {
            return Err(self.misnamed());
        }
        Ok((main, self.relations(part)?))
    }

    /// The part of this `kind`, or an empty element if the file has none.
    pub fn optional(&mut self, relations: &Relations, kind: &str) -> Result<Element> {
        match relations.of_kind(kind).filter(|part| self.has(part)) {
            Some(part) => self.xml(part),
            None => Ok(Element::default()),
        }
    }

    /// Adds the author from the file's properties, and the title if `document` has none.
    pub fn describe(&mut self, document: &mut Document) -> Result<()> {
        let top = self.relations("")?;
        let properties = self.optional(&top, "core-properties")?;
        let field = |name| Some(one_line(&properties.at(name)?.text)).filter(|text| !text.is_empty());
        document.title = document.title.take().or_else(|| field("title"));
        document.meta.extend(field("creator").map(|author| ("author".into(), author.into())));
        Ok(())
    }
}

/// The name of the part that `link`, a URL in the part `from`, points to.
pub fn resolve(from: &str, link: &str) -> String {
    let mut pieces = link.split('#').next().unwrap_or_default().split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece
            .split_at_checked(2)
            .and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest)))
        {
            Some((byte, rest)) => bytes.extend([byte].into_iter().chain(rest.bytes())),
            None => bytes.extend("%".bytes().chain(piece.bytes())),
        }
    }
    join(from, &String::from_utf8_lossy(&bytes))
}

fn join(from: &str, path: &str) -> String {
    let mut steps: Vec<&str> = if path.starts_with('/') { Vec::new() } else { from.split('/').collect() };
    steps.pop();
    for step in path.split('/') {
        match step {
            "" | "." => {}
            ".." => _ = steps.pop(),
            _ => steps.push(step),
        }
    }
    steps.join("/")
}
