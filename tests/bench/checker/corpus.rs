//! A folder's documents, ingested as `reigner ask` ingests them, and the facts to draw from them.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use fastrand::Rng;
use reigner::ModelSpec;
use reigner::ask::LooseFiles;
use reigner_core::evidence::{Content, Evidence, Original};
use reigner_core::schema::Schema;
use reigner_index::TantivyIndex;
use reigner_library::Library;

use crate::citing::Citation;
use crate::decimal::Decimal;
use crate::figure::Figure;
use crate::passage::{Passage, passages};

/// How many passages apart the facts of one answer may be.
const NEARBY: usize = 20;

pub struct Corpus {
    pub library: Arc<Library>,
    pub documents: Vec<Document>,
    /// In the order of the documents.
    pub passages: Vec<Passage>,
}

pub struct Document {
    /// What a citation names.
    pub path: String,
    pub original: Arc<Original>,
    letters: String,
}

/// One figure of a passage. It owns its copy, so that an error can be planted in it.
#[derive(Clone)]
pub struct Fact {
    pub passage: Passage,
    pub at: usize,
    /// The passage's place in the corpus.
    place: usize,
}

impl Fact {
    pub fn figure(&self) -> &Figure {
        &self.passage.figures[self.at]
    }

    /// Another figure of the same passage.
    pub fn beside(&self, at: usize) -> Option<Self> {
        (at < self.passage.figures.len()).then(|| Self { at, ..self.clone() })
    }
}

impl Corpus {
    /// The library stays in the user's cache, so only the first run on a folder pays for it.
    pub async fn ingest(folder: &Path) -> Result<Self> {
        let files = LooseFiles::open(&[folder.to_owned()], Some(ModelSpec::offline()))?;
        let report = files.refresh(|_| {}).await?;
        report.failures.iter().for_each(|failure| println!("{} could not be read", failure.source));

        let (root, tools) = (files.project().root(), files.project().config().tools.clone());
        let (artifacts, search) = (tools.artifacts.unwrap_or_default(), tools.search.unwrap_or_default());
        let schema = Arc::new(Schema::load(&root.join(artifacts.schema))?);
        let index_path = root.join(search.index_path);
        let index = Arc::new(TantivyIndex::new(&index_path));
        let library = Arc::new(Library::new(root.join(artifacts.root), &index_path, schema, index));
        let (mut documents, mut found) = (Vec::new(), Vec::new());
        for entity in library.entities()? {
            if let Some(exhibit) = library.exhibit(&entity)?
                && let Content::Original(original) = exhibit.content
            {
                found.extend(passages(documents.len(), &original));
                documents.push(Document { path: exhibit.path, letters: letters(&original.text), original });
            }
        }
        ensure!(!found.is_empty(), "no document in {} has a figure", folder.display());
        Ok(Self { library, documents, passages: found })
    }

    pub fn any_fact(&self, rng: &mut Rng) -> Fact {
        self.fact_in(rng.usize(..self.passages.len()), rng)
    }

    /// A fact of another passage of the same document, at most `reach` passages away.
    pub fn fact_within(&self, reach: usize, of: &Fact, rng: &mut Rng) -> Option<Fact> {
        let place = rng.usize(of.place.saturating_sub(reach)..self.passages.len().min(of.place + reach + 1));
        let is_other = place != of.place && self.passages[place].document == of.passage.document;
        is_other.then(|| self.fact_in(place, rng))
    }

    pub fn fact_near(&self, of: &Fact, rng: &mut Rng) -> Option<Fact> {
        self.fact_within(NEARBY, of, rng)
    }

    fn fact_in(&self, place: usize, rng: &mut Rng) -> Fact {
        let passage = self.passages[place].clone();
        Fact { at: rng.usize(..passage.figures.len()), passage, place }
    }

    /// Whether a citation with no quote gives a number that its page has, or its document if it names no page.
    pub fn happens_to_hold(&self, citation: &Citation) -> bool {
        let args = &citation.args;
        let (Some(document), [figure], None) = (
            self.documents.iter().find(|it| args["source"] == it.path),
            &citation.figures[..],
            args.get("quote"),
        ) else {
            return false;
        };
        let Original { text, map, .. } = &*document.original;
        let page = args["locator"]["page"].as_u64();
        let spans = map.spans.iter().filter(|span| page.is_none() || span.page.map(u64::from) == page);
        let is_between = |c: char| !c.is_ascii_digit() && c != ',' && c != '.';
        let mut numbers = (spans.flat_map(|span| text[span.start..span.end].split(is_between)))
            .filter_map(|digits| Decimal::parse(digits.trim_matches([',', '.'])));
        // A value with words in it is its own quote.
        args["value"].as_str().is_none_or(|value| value.split(' ').count() <= 3)
            && numbers.any(|number| number.to_f64() == figure.number.to_f64())
    }

    /// Whether the passage's document has its words and digits, whatever lies between them.
    pub fn holds(&self, passage: &Passage) -> bool {
        self.documents[passage.document].letters.contains(&letters(&passage.text()))
    }
}

fn letters(text: &str) -> String {
    text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
}
