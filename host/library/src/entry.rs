//! What the index holds for one entity: its passages, and the terms that find each.

use std::collections::{BTreeSet, HashMap, HashSet};

use reigner_core::schema::SOURCE_FILE;
use reigner_core::source_map::Span;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::SourceInfo;
use crate::language::Language;
use crate::passages::{self, Cut};
use crate::store::{Shelf, Store, join};
use crate::traces;
use crate::words::{Analyzer, Kind, Pair, Token, pairs, significant, split_camel_case};

/// How many enclosing headings a passage keeps, and how many characters of each.
const HEADINGS: (usize, usize) = (4, 120);

/// A section of no more passages than this is scored as a whole too, as a page is.
const SHORT_SECTION: usize = 3;
/// A document of fewer leaves is short: it has no words of its own that recur through it.
pub const LONG: u32 = 8;
/// An analyzer that remembers more words than this is replaced.
const VOCABULARY: usize = 100_000;

/// What a hit shows.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Passage {
    /// The artifact's name in its entity.
    pub file: String,
    /// The raw file.
    pub source: String,
    pub snippet: String,
    /// In characters.
    pub offset: usize,
    pub page: Option<u32>,
    pub headings: Vec<String>,
    /// On an entity's first passage: the terms of each name that the document goes by.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<BTreeSet<String>>,
}

/// A passage and its terms.
#[derive(Default)]
pub struct Entry {
    pub passage: Passage,
    /// Counts from 0 in each entity. Passages share a number if they share a page or a short section.
    pub leaf: usize,
    /// An extractor wrote it, and the document's own words are in the index too.
    pub secondary: bool,
    /// How many of its words are numbers.
    pub numbers: usize,
    pub words: Terms,
    pub pairs: Terms,
    pub headings: Terms,
    /// The document's names, on its first passage.
    pub names: Terms,
    /// All the words of an artifact that an extractor wrote, excerpts included.
    pub section_words: Terms,
}

/// Terms, each followed by a space.
#[derive(Default)]
pub struct Terms {
    pub text: String,
    pub count: u32,
}

impl Terms {
    fn push(&mut self, parts: &[&str]) {
        self.text.extend(parts.iter().copied().chain([" "]));
        self.count += 1;
    }

    fn add_words<'a>(&mut self, tokens: impl IntoIterator<Item = &'a Token>) {
        let terms = tokens.into_iter().flat_map(|token| std::iter::once(&token.term).chain(&token.bare));
        terms.for_each(|term| self.push(&[term]));
    }

    fn add_pairs(&mut self, tokens: &[Token]) {
        pairs(tokens).for_each(|pair| self.push(&pair.parts()));
    }
}

/// One analyzer for each language that has been met.
#[derive(Default)]
pub struct Analyzers(Vec<Analyzer>);

impl Analyzers {
    fn of(&mut self, language: Language) -> &mut Analyzer {
        self.0.retain(|analyzer| analyzer.size() < VOCABULARY);
        let at = self.0.iter().position(|analyzer| analyzer.language() == language).unwrap_or_else(|| {
            self.0.push(Analyzer::new(language));
            self.0.len() - 1
        });
        &mut self.0[at]
    }
}

/// The language and the entries of entity `id`, in order of leaf. A file that cannot be read is reported and left out.
pub fn entries(
    shelf: &Shelf,
    id: &str,
    inherited: Option<&String>,
    analyzers: &mut Analyzers,
) -> (Language, Vec<Entry>) {
    let raw = shelf.manifest(id).and_then(|manifest| manifest.source).unwrap_or_else(|| {
        let file = inherited.cloned().unwrap_or_default();
        let name = file.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        SourceInfo { file, name, ..SourceInfo::default() }
    });
    let original = shelf.original(id).inspect_err(|error| tracing::warn!("{error}")).ok().flatten();
    let names = shelf.contents(id).into_iter().filter(|name| original.is_none() || name != SOURCE_FILE);
    let read = |name: String| {
        let text = shelf
            .read(&join(id, &name))
            .inspect_err(|error| tracing::warn!("left out of the search index: {error}"));
        Some((name, text.ok()?))
    };
    let artifacts: Vec<(String, String)> = names.filter_map(read).collect();
    let longest = || artifacts.iter().map(|(_, text)| text).max_by_key(|text| text.len());
    let language = Language::of(
        original.as_ref().map(|original| &original.text).or_else(longest).map_or("", |text| text),
    );

    let analyzer = analyzers.of(language);
    let mut builder = Builder { analyzer, entries: Vec::new(), source: &raw.file, own: FxHashSet::default() };
    if let Some(original) = &original {
        builder.add_source(&original.text, &original.map.spans);
        // An artifact that repeats the file's name adds nothing by that.
        let name = builder.analyzer.tokens(&raw.name);
        builder.claim(&name);
    }
    for (name, text) in &artifacts {
        let original = original.as_ref().filter(|_| Store::is_json(name));
        let traced = original.map(|original| traces::holding(shelf, id, name, text, original));
        let spans = traced.and_then(|traced| traces::spans(text, &traced));
        builder.add_artifact(name, text, &spans.unwrap_or_else(|| passages::whole(text)));
    }
    builder.entries.sort_by_key(|entry| entry.leaf);
    builder.add_names(id, &raw);
    (language, builder.entries)
}

struct Builder<'a> {
    analyzer: &'a mut Analyzer,
    entries: Vec<Entry>,
    source: &'a str,
    /// The hashes of the words and pairs of the document itself.
    own: FxHashSet<u64>,
}

impl Builder<'_> {
    fn claim(&mut self, tokens: &[Token]) {
        self.own.extend(tokens.iter().map(|token| token.hash).chain(pairs(tokens).map(|pair| pair.hash())));
    }

    fn add_source(&mut self, text: &str, spans: &[Span]) {
        let cuts = passages::cut(text, spans);
        let running = running_headers(text, &cuts);
        for (cut, mut entry) in self.blank_entries(SOURCE_FILE, text, &cuts) {
            let body = &text[cut.range.clone()];
            let tokens = self.analyzer.tokens(body);
            entry.words.add_words(&tokens);
            entry.pairs.add_pairs(&tokens);
            entry.numbers = tokens.iter().filter(|token| token.kind == Kind::Number).count();
            self.claim(&tokens);
            // On a page, the passage that holds the header already lends it to the others.
            if let (Some(header), None) = (&cut.header, cut.page) {
                entry.words.add_words(&self.analyzer.tokens(&text[header.clone()]));
            }

            let mut headings: BTreeSet<&str> =
                body.lines().filter_map(|line| heading(line, cut.page)).collect();
            if self.entries.last().is_none_or(|last| last.leaf != entry.leaf) {
                headings.extend(entry.passage.headings.iter().map(String::as_str));
            }
            for heading in headings.into_iter().filter(|heading| !running.contains(heading)) {
                let tokens = self.analyzer.tokens(heading);
                entry.headings.add_words(&tokens);
                entry.headings.add_pairs(&tokens);
            }
            self.entries.push(entry);
        }
    }

    /// A line that excerpts the document is found by its new words only, so it cannot crowd the document out.
    fn add_artifact(&mut self, name: &str, text: &str, spans: &[Span]) {
        let cuts = passages::cut(text, spans);
        for (cut, mut entry) in self.blank_entries(name, text, &cuts) {
            entry.secondary = !self.own.is_empty();
            for line in text[cut.range.clone()].lines() {
                let tokens = match Store::is_json(name) {
                    true => self.analyzer.tokens(&unescape(line)),
                    false => self.analyzer.tokens(line),
                };
                entry.section_words.add_words(&tokens);
                let is_copied = |pair: &Pair| self.own.contains(&pair.hash());
                // A field's name is not in the document, and would make a copied word look like a new pair.
                let value = line.split_once("\": ").filter(|_| Store::is_json(name));
                let value =
                    value.map(|(_, value)| self.analyzer.tokens(&unescape(value))).unwrap_or_default();
                let is_own_word =
                    matches!(&value[..], [word] if word.kind == Kind::Word && self.own.contains(&word.hash));
                if is_own_word || pairs(&tokens).filter(is_copied).count() * 2 >= pairs(&tokens).count() {
                    entry.words.add_words(tokens.iter().filter(|token| !self.own.contains(&token.hash)));
                } else {
                    entry.words.add_words(&tokens);
                    entry.pairs.add_pairs(&tokens);
                }
            }
            self.entries.push(entry);
        }
    }

    fn blank_entries<'c>(&self, file: &str, text: &str, cuts: &'c [Cut<'c>]) -> Vec<(&'c Cut<'c>, Entry)> {
        let mut next_leaf = self.entries.iter().map(|entry| entry.leaf + 1).max().unwrap_or(0);
        let sections = cuts.chunk_by(|a, b| a.page.is_none() && b.page.is_none() && a.headings == b.headings);
        let mut continues = sections
            .flat_map(|section| (0..section.len()).map(|at| at > 0 && section.len() <= SHORT_SECTION));
        let mut leaves = HashMap::new();
        let (mut byte, mut offset) = (0, 0);
        let entry = |cut: &'c Cut<'c>| {
            offset += text[byte..cut.range.start].chars().count();
            byte = cut.range.start;
            let unpaged = next_leaf - usize::from(continues.next() == Some(true));
            let leaf = cut.page.map_or(unpaged, |page| *leaves.entry(page).or_insert(next_leaf));
            next_leaf = next_leaf.max(leaf + 1);
            let innermost = &cut.headings[cut.headings.len().saturating_sub(HEADINGS.0)..];
            let passage = Passage {
                file: file.to_owned(),
                source: self.source.to_owned(),
                snippet: cut.snippet(text),
                offset,
                page: cut.page,
                headings: innermost
                    .iter()
                    .map(|heading| heading.chars().take(HEADINGS.1).collect())
                    .collect(),
                aliases: Vec::new(),
            };
            (cut, Entry { passage, leaf, ..Entry::default() })
        };
        cuts.iter().map(entry).collect()
    }

    fn add_names(&mut self, id: &str, raw: &SourceInfo) {
        let is_long = self.entries.iter().any(|entry| !entry.secondary && entry.leaf + 1 >= LONG as usize);
        let Some(first) = self.entries.first_mut() else { return };
        let (path, extension) = raw.name.rsplit_once('.').unwrap_or((&raw.name, ""));
        let stem = path.rsplit('/').next().unwrap_or(path);
        // The default version, and a digest that keeps two ids apart, are nothing that a person would ask for.
        let is_digest = |part: &str| {
            part.len() >= 6 && part.chars().all(|c| c.is_ascii_hexdigit()) && !raw.name.contains(part)
        };
        let id: Vec<&str> =
            id.split(['/', '-', '_', '~']).filter(|part| *part != "v1" && !is_digest(part)).collect();
        let mut names = BTreeSet::new();
        // A short document's title says what it is about, as its text does. Nobody asks for it by that.
        let title = (raw.title.as_deref().unwrap_or_default(), is_long);
        for (name, is_asked_by) in [(path, true), (stem, true), (&id.join(" "), true), title] {
            for spelling in [name, &split_camel_case(name)] {
                let tokens = self.analyzer.tokens(spelling);
                let alias: BTreeSet<String> =
                    significant(&tokens).iter().map(|token| token.term.to_string()).collect();
                let characters = tokens.iter().filter(|token| token.kind == Kind::Character);
                names.extend(
                    characters
                        .map(|token| token.term.to_string())
                        .chain(alias.clone())
                        .chain(pairs(&tokens).map(|pair| pair.parts().concat())),
                );
                if is_asked_by && !alias.is_empty() && !first.passage.aliases.contains(&alias) {
                    first.passage.aliases.push(alias);
                }
            }
        }
        names.extend(self.analyzer.tokens(extension).iter().map(|token| token.term.to_string()));
        names.iter().for_each(|name| first.names.push(&[name]));
    }
}

/// The text of `line` if it is marked as a heading or, on a page, where few are marked, looks like one.
fn heading(line: &str, page: Option<u32>) -> Option<&str> {
    let text = line.trim_matches(['#', '*', ' ']);
    let looks_like_one = || {
        text.starts_with(char::is_uppercase)
            && !text.ends_with(['.', ',', ';', ':', '!', '?'])
            && !text.contains(|c: char| c.is_ascii_digit() || c == '|')
            && text.split_whitespace().count() <= 8
    };
    let is_marked = line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
    (is_marked || (page.is_some() && looks_like_one())).then_some(text)
}

/// Headings that are on so many pages that they tell none apart.
fn running_headers<'a>(text: &'a str, cuts: &[Cut]) -> HashSet<&'a str> {
    let mut pages: HashMap<&str, HashSet<u32>> = HashMap::new();
    for cut in cuts.iter().filter(|cut| cut.page.is_some()) {
        for heading in text[cut.range.clone()].lines().filter_map(|line| heading(line, cut.page)) {
            pages.entry(heading).or_default().extend(cut.page);
        }
    }
    let last = cuts.iter().filter_map(|cut| cut.page).max().unwrap_or(0) as usize;
    pages.into_iter().filter(|(_, on)| on.len() > (last / 4).max(3)).map(|(heading, _)| heading).collect()
}

/// A line of JSON with its strings decoded, so that `\u00e9` and `\n` are not read as letters.
fn unescape(line: &str) -> String {
    let (mut plain, mut rest) = (String::new(), line);
    while let Some(quote) = rest.find('"') {
        plain.push_str(&rest[..quote]);
        let mut strings = serde_json::Deserializer::from_str(&rest[quote..]).into_iter::<String>();
        let decoded = strings.next().and_then(Result::ok);
        rest = &rest[quote + decoded.as_ref().map_or(1, |_| strings.byte_offset())..];
        plain.extend([" ", decoded.as_deref().unwrap_or_default(), " "]);
    }
    plain + rest
}
