//! The names that a query can call a document by: its file's, its id and its title; and the year that it is of.

use std::collections::BTreeSet;

use crate::SourceInfo;
use crate::words::period::{DATED, year_term, years};
use crate::words::{Analyzer, Kind, pairs, significant, split_camel_case, with_initials};

#[derive(Default)]
pub struct Names {
    /// The words and pairs of all of them.
    pub terms: BTreeSet<String>,
    /// The words of each name that people would ask for it by.
    pub aliases: Vec<BTreeSet<String>>,
}

impl Names {
    /// `opening` is the document's first passage.
    pub fn of(id: &str, raw: &SourceInfo, opening: &str, is_long: bool, analyzer: &mut Analyzer) -> Self {
        let (path, extension) = raw.name.rsplit_once('.').unwrap_or((&raw.name, ""));
        let stem = path.rsplit('/').next().unwrap_or(path);
        // The default version, and a digest that keeps two ids apart, are nothing that a person would ask for.
        let is_digest = |part: &str| {
            part.len() >= 6 && part.chars().all(|c| c.is_ascii_hexdigit()) && !raw.name.contains(part)
        };
        let id: Vec<&str> =
            id.split(['/', '-', '_', '~']).filter(|part| *part != "v1" && !is_digest(part)).collect();
        // A short document's title says what it is about, as its text does. Nobody asks for it by that.
        let title = (raw.title.as_deref().unwrap_or_default(), is_long);

        let initials = with_initials(&split_camel_case(stem)).filter(|_| is_long).unwrap_or_default();

        let mut names = Self::default();
        for (name, is_alias) in [(path, true), (stem, true), (&id.join(" "), true), title, (&initials, true)]
        {
            for spelling in [name, &split_camel_case(name)] {
                let tokens = analyzer.tokens(spelling);
                let words: BTreeSet<String> =
                    significant(&tokens).iter().map(|token| token.term.to_string()).collect();
                let characters = tokens.iter().filter(|token| token.kind == Kind::Character);
                names.terms.extend(characters.map(|token| token.term.to_string()));
                names.terms.extend(pairs(&tokens).map(|pair| pair.parts().concat()));
                names.terms.extend(words.iter().cloned());
                if is_alias && !words.is_empty() && !names.aliases.contains(&words) {
                    names.aliases.push(words);
                }
            }
        }
        names.terms.extend(analyzer.tokens(extension).iter().map(|token| token.term.to_string()));

        // A long document's cover says which year it is of. A short one's first passage may name any.
        let cover = if is_long { opening } else { "" };
        let stated = [stem, path, title.0].into_iter().map(years).find(|years| !years.is_empty());
        for year in stated.unwrap_or_else(|| years(cover).pop_last().into_iter().collect()) {
            names.terms.extend([DATED.to_owned(), year_term(year)]);
        }
        names
    }
}
