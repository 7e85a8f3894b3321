//! Reviewers' comments on slides, in the old form and in the threaded one.

use std::collections::HashMap;

use reigner_blocks::comment;
use reigner_package::{Element, Package, Relations, graphics};
use reigner_sdk::{Block, Result};

/// Names by id.
pub struct Authors(HashMap<String, String>);

impl Authors {
    /// `relations` are the presentation's.
    pub fn read(package: &mut Package, relations: &Relations) -> Result<Self> {
        let mut names = HashMap::new();
        for kind in ["commentAuthors", "authors"] {
            let named =
                |author: &Element| Some((author.attr("id")?.to_owned(), author.attr("name")?.to_owned()));
            names.extend(package.optional(relations, kind)?.children.iter().filter_map(named));
        }
        Ok(Self(names))
    }

    /// The comments on the slide with these `relations`, each followed by its replies.
    pub fn comments(&self, package: &mut Package, relations: &Relations) -> Result<Vec<Block>> {
        let list = package.optional(relations, "comments")?;
        let block = |entry: &Element| {
            let text = entry
                .text_at("text")
                .map(str::to_owned)
                .or_else(|| entry.at("txBody").map(graphics::lines))?;
            let author = entry.attr("authorId").and_then(|id| self.0.get(id));
            Some(comment(None, author.map(String::as_str), &text))
        };
        Ok(list
            .all("cm")
            .flat_map(|first| [first].into_iter().chain(first.find("reply")))
            .filter_map(block)
            .collect())
    }
}
