//! Turns an entity into chunks: its passages, grouped by page or section, and the terms that find each.

use std::collections::{BTreeSet, HashMap, HashSet};

use reigner_core::schema::SOURCE_FILE;
use reigner_core::source_map::{SourceMap, Span};
use rustc_hash::FxHashMap;

use super::names::Names;
use super::recurrence::recurrences;
use crate::Error;
use crate::index::{
    Chunk, ChunkId, Content, EntityKey, Field, LONG_DOCUMENT, Passage, Result, Shape, Sink, StopWords,
    Summary, Totals,
};
use crate::language::Language;
use crate::passages::{self, Context, Cut};
use crate::store::{Reader, Stamp, is_json, join};
use crate::traces;
use crate::words::{Analyzer, Kind, Token, pairs};

/// A section of no more passages than this is one chunk, as a page is.
const SHORT_SECTION: usize = 3;
/// A page of more passages than this is several chunks.
const MOST_PASSAGES: usize = 256;

pub struct Chunker<'a> {
    reader: &'a Reader,
    stop_words: StopWords,
    analyzers: HashMap<Language, Analyzer>,
}

/// One of an entity's files.
struct Text {
    name: String,
    text: String,
    map: SourceMap,
    /// Whether it is the document's own words.
    is_source: bool,
}

impl<'a> Chunker<'a> {
    pub fn new(reader: &'a Reader, stop_words: StopWords) -> Self {
        Self { reader, stop_words, analyzers: HashMap::new() }
    }

    /// Gives the chunks of entity `id` to `sink`, and returns their totals.
    pub fn write(&mut self, id: &str, stamp: Stamp, sink: Sink<'_>) -> Result<Totals> {
        let reader = self.reader.prefetching(id)?;
        let raw = reader.source(id)?.unwrap_or_default();
        let texts = read_texts(&reader, id)?;
        let main = texts.iter().max_by_key(|text| (text.is_source, text.text.len()));
        let language = Language::of(main.map_or("", |main| &main.text), self.stop_words);
        let analyzer =
            self.analyzers.entry(language).or_insert_with(|| Analyzer::new(language, self.stop_words));

        let cuts: Vec<Vec<Cut>> = texts.iter().map(|text| passages::cut(&text.text, &text.map)).collect();
        let running = cuts.first().map(|cuts| running_headers(&texts[0].text, cuts)).unwrap_or_default();
        let source = texts.first().filter(|text| text.is_source);
        let recurrences = source.map(|source| recurrences(&source.text, &source.map)).unwrap_or_default();
        let contexts: Vec<Context> =
            texts.iter().zip(&cuts).map(|(text, cuts)| Context::new(&text.text, &text.map, cuts)).collect();
        let groups: Vec<(usize, Vec<&Cut>)> = (0..texts.len())
            .flat_map(|file| group(&cuts[file]).into_iter().map(move |cuts| (file, cuts)))
            .collect();
        // If the entity has only an extraction, that stands for the document's own words.
        let own_chunks = match groups.iter().filter(|(file, _)| texts[*file].is_source).count() {
            0 => groups.len() as u32,
            count => count as u32,
        };

        let mut copied = Copied::among(&texts, analyzer);
        if source.is_some() {
            // An artifact that repeats the file's name adds nothing by that.
            copied.mark(&analyzer.tokens(&raw.name));
        }
        let entity = EntityKey::of(id);
        let mut totals = Totals {
            entities: 1,
            own_chunks: own_chunks.into(),
            languages: language.bit(),
            ..Totals::default()
        };
        let mut first = None;
        for (number, (file, cuts)) in (0..).zip(groups) {
            let text = &texts[file];
            let page = cuts[0].span.page;
            totals.own_pages += u64::from(number < own_chunks && page.is_some());
            let is_english = language == Language::ENGLISH;
            let recurrences = page.and_then(|page| recurrences.get(&page)).copied().unwrap_or(0);
            let mut chunk = Chunk {
                id: ChunkId { entity, number },
                name: raw.name.clone(),
                identifiers: self.reader.identifiers(id),
                shape: Shape {
                    own_chunks,
                    is_page: page.is_some(),
                    is_english,
                    recurrences,
                    ..Shape::default()
                },
                content: Content {
                    entity: id.to_owned(),
                    file: text.name.clone(),
                    source: raw.file.clone(),
                    stamp,
                    page,
                    page_label: cuts[0].span.page_label.clone(),
                    ..Content::default()
                },
                ..Chunk::default()
            };
            for cut in cuts {
                begin_passage(&mut chunk, contexts[file].passage(cut));
                if text.is_source {
                    copied.mark(&add_source(&mut chunk, &text.text[cut.range.clone()], analyzer));
                    // On a page, a table's caption and header are in the same chunk already.
                    if let Some(lead) = contexts[file].table_lead(cut).filter(|_| page.is_none()) {
                        add_words(&mut chunk, Field::Words, &analyzer.tokens(&text.text[lead]));
                    }
                    add_headings(&mut chunk, &text.text[cut.range.clone()], &running, analyzer);
                } else {
                    add_artifact(&mut chunk, text, cut, &copied, analyzer);
                }
            }
            if number == 0 {
                let opening = &chunk.content.passages[0].body.text;
                let names = Names::of(id, &raw, opening, own_chunks >= LONG_DOCUMENT, analyzer);
                names.terms.iter().for_each(|term| add_term(&mut chunk, Field::Names, &[term]));
                chunk.content.aliases = names.aliases;
            }
            count(&mut totals, &chunk.shape);
            // The first chunk carries the totals, so it goes last.
            match first {
                None => first = Some(chunk),
                Some(_) => sink(&chunk)?,
            }
        }
        let Some(mut first) = first else { return Ok(Totals::default()) };
        first.summary = Some(Summary { id: id.to_owned(), name: raw.name, stamp, totals: totals.clone() });
        sink(&first)?;
        Ok(totals)
    }
}

/// The files of entity `id`, its source first. One that is damaged is reported and left out.
fn read_texts(reader: &Reader, id: &str) -> Result<Vec<Text>> {
    let report = |error: &Error| {
        if !matches!(error, Error::Unavailable(_)) {
            tracing::warn!("left out of the search index: {error}");
        }
    };
    let mut names = reader.contents(id)?;
    let original = Error::or_none(reader.original(id).inspect_err(report))?;
    // In an entity that has only an extraction, `source.md` is a section like any other.
    if !matches!(original, Some(None)) {
        names.retain(|name| name != SOURCE_FILE);
    }
    let mut texts = Vec::from_iter(original.flatten().map(|original| Text {
        name: SOURCE_FILE.to_owned(),
        text: original.text,
        map: original.map,
        is_source: true,
    }));
    for name in names {
        let Some(text) = Error::or_none(reader.read(&join(id, &name)).inspect_err(report))? else { continue };
        let traced = if is_json(&name) { traces::holding(reader, id, &name, &text)? } else { Vec::new() };
        let map = passages::map_of(&text, traces::spans(&text, &traced));
        texts.push(Text { name, text, map, is_source: false });
    }
    Ok(texts)
}

/// The passages of each chunk of one file. No group is empty.
fn group<'c>(cuts: &'c [Cut<'c>]) -> Vec<Vec<&'c Cut<'c>>> {
    let mut groups: Vec<Vec<&Cut>> = Vec::new();
    // The fields of a JSON artifact may come back to an earlier page.
    let mut pages = HashMap::new();
    let is_with = |a: &Span, b: &Span| a.page == b.page && (a.page.is_some() || a.headings == b.headings);
    for run in cuts.chunk_by(|a, b| is_with(a.span, b.span)) {
        match run[0].span.page {
            Some(page) => {
                let at = *pages.entry(page).or_insert(groups.len());
                groups.resize_with(groups.len().max(at + 1), Vec::new);
                groups[at].extend(run);
            }
            None if run.len() <= SHORT_SECTION => groups.push(run.iter().collect()),
            None => groups.extend(run.iter().map(|cut| vec![cut])),
        }
    }
    groups.iter().flat_map(|group| group.chunks(MOST_PASSAGES)).map(<[_]>::to_vec).collect()
}

/// Adds a passage to `chunk`. The terms that are added next belong to it.
fn begin_passage(chunk: &mut Chunk, passage: Passage) {
    if !chunk.content.passages.is_empty() {
        chunk.terms.iter_mut().for_each(|terms| terms.push('\n'));
    }
    chunk.shape.lengths.push([0; Field::COUNT]);
    chunk.content.passages.push(passage);
}

fn add_term(chunk: &mut Chunk, field: Field, parts: &[&str]) {
    add_variant(chunk, field, parts);
    if let Some(lengths) = chunk.shape.lengths.last_mut() {
        lengths[field as usize] += 1;
    }
}

/// Adds a term that says again what another does, and so makes the passage no longer.
fn add_variant(chunk: &mut Chunk, field: Field, parts: &[&str]) {
    let terms = &mut chunk.terms[field as usize];
    parts.iter().for_each(|part| terms.push_str(part));
    terms.push(' ');
}

fn add_words<'t>(chunk: &mut Chunk, field: Field, tokens: impl IntoIterator<Item = &'t Token>) {
    for token in tokens {
        match token.kind {
            Kind::Identifier => {}
            Kind::Joined => add_variant(chunk, field, &[&token.term]),
            _ => add_term(chunk, field, &[&token.term]),
        }
        token.variants().iter().for_each(|variant| add_variant(chunk, field, &[variant]));
    }
}

fn add_pairs(chunk: &mut Chunk, field: Field, tokens: &[Token]) {
    pairs(tokens).for_each(|pair| add_term(chunk, field, &pair.parts()));
    let identifiers = tokens.iter().filter(|token| token.kind == Kind::Identifier);
    identifiers.for_each(|token| add_variant(chunk, field, &[&token.term]));
}

/// Adds the terms of a passage of the document, and returns its tokens.
fn add_source(chunk: &mut Chunk, body: &str, analyzer: &mut Analyzer) -> Vec<Token> {
    let tokens = analyzer.tokens(body);
    add_words(chunk, Field::Words, &tokens);
    add_pairs(chunk, Field::Pairs, &tokens);
    chunk.shape.numbers += tokens.iter().filter(|token| token.kind == Kind::Number).count() as u32;
    tokens
}

/// Adds the headings in the passage `body` and, if it starts its chunk, those that it is under.
fn add_headings(chunk: &mut Chunk, body: &str, running: &HashSet<&str>, analyzer: &mut Analyzer) {
    let page = chunk.content.page;
    let mut headings: BTreeSet<&str> = body.lines().filter_map(|line| heading(line, page)).collect();
    if let [only] = &chunk.content.passages[..] {
        headings.extend(only.headings.iter().map(String::as_str));
    }
    let headings = headings.into_iter().filter(|heading| !running.contains(heading));
    let field = if page.is_some() { Field::PageHeadings } else { Field::SectionHeadings };
    for tokens in headings.map(|heading| analyzer.tokens(heading)).collect::<Vec<_>>() {
        add_words(chunk, field, &tokens);
        add_pairs(chunk, field, &tokens);
    }
}

/// Adds the terms of a passage that an extractor wrote. A line that is mostly copied from the document gets only the
/// words that the document lacks, so that a search finds the document and not the copy.
fn add_artifact(chunk: &mut Chunk, artifact: &Text, cut: &Cut, copied: &Copied, analyzer: &mut Analyzer) {
    for line in artifact.text[cut.range.clone()].lines() {
        let tokens = artifact.tokens(line, analyzer);
        add_words(chunk, Field::SectionWords, &tokens);
        // A field's name is not in the document, and would make a copied word look like a new pair.
        let value = line.split_once("\": ").filter(|_| is_json(&artifact.name));
        let value = value.map(|(_, value)| artifact.tokens(value, analyzer)).unwrap_or_default();
        let is_copied_word = matches!(&value[..], [word] if word.kind == Kind::Word && copied.has(word.hash));
        let copied_pairs = pairs(&tokens).filter(|pair| copied.has(pair.hash())).count();
        if is_copied_word || copied_pairs * 2 >= pairs(&tokens).count() {
            add_words(chunk, Field::Words, tokens.iter().filter(|token| !copied.has(token.hash)));
        } else {
            add_words(chunk, Field::Words, &tokens);
            add_pairs(chunk, Field::Pairs, &tokens);
        }
    }
}

fn count(totals: &mut Totals, shape: &Shape) {
    totals.chunks += 1;
    totals.passages += shape.lengths.len() as u64;
    for field in Field::ALL {
        let at = field as usize;
        let passages = shape.lengths.iter().filter(|lengths| lengths[at] > 0).count() as u64;
        totals.terms[at] += u64::from(shape.length(field));
        totals.passages_with[at] += passages;
        totals.chunks_with[at] += passages.min(1);
    }
}

impl Text {
    fn tokens(&self, line: &str, analyzer: &mut Analyzer) -> Vec<Token> {
        if is_json(&self.name) { analyzer.tokens(&unescape(line)) } else { analyzer.tokens(line) }
    }
}

/// For the hash of each word and pair that an extractor wrote, whether the document has it too.
///
/// It is keyed by the artifacts' terms because they are few, where a large document has millions of pairs.
struct Copied(FxHashMap<u64, bool>);

impl Copied {
    fn among(texts: &[Text], analyzer: &mut Analyzer) -> Self {
        let mut terms = FxHashMap::default();
        for artifact in texts.iter().filter(|text| !text.is_source) {
            for line in artifact.text.lines() {
                terms.extend(hashes(&artifact.tokens(line, analyzer)).map(|hash| (hash, false)));
            }
        }
        Self(terms)
    }

    fn mark(&mut self, document: &[Token]) {
        for hash in hashes(document) {
            if let Some(is_copied) = self.0.get_mut(&hash) {
                *is_copied = true;
            }
        }
    }

    fn has(&self, hash: u64) -> bool {
        self.0.get(&hash) == Some(&true)
    }
}

fn hashes(tokens: &[Token]) -> impl Iterator<Item = u64> {
    tokens.iter().map(|token| token.hash).chain(pairs(tokens).map(|pair| pair.hash()))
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
    for cut in cuts.iter().filter(|cut| cut.span.page.is_some()) {
        for heading in text[cut.range.clone()].lines().filter_map(|line| heading(line, cut.span.page)) {
            pages.entry(heading).or_default().extend(cut.span.page);
        }
    }
    let last = cuts.iter().filter_map(|cut| cut.span.page).max().unwrap_or(0) as usize;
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
