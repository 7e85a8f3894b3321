//! One commit of the index, open for reading. A search takes no lock, so a read-only folder can be searched.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use reigner_core::embed::Embedder;
use reigner_library::Scope;
use reigner_library::index::{
    Candidates, ChunkId, Commit, Content, Field, Filter, Query, Result, Snapshot, Spread, Summary, Totals,
    vector,
};
use rustc_hash::{FxHashMap, FxHashSet};
use tantivy::query::{AllQuery, BooleanQuery};
use tantivy::{DocAddress, DocId, SegmentReader, TantivyError};

use crate::best::Best;
use crate::errors::{guarded, lacks};
use crate::folder::Folder;
use crate::query::{self, Scoring};
use crate::schema::{FIELDS, NO_TEXT};
use crate::scoped::Views;
use crate::segment::Segment;
use crate::vectors::{self, Vectors};

pub struct TantivySnapshot {
    commit: Commit,
    segments: Vec<Segment>,
    scoring: Scoring,
    folder: Folder,
    /// Loaded by the first search that needs them.
    vectors: Arc<Mutex<Option<Arc<Vectors>>>>,
    /// `None` if this is itself a view.
    views: Option<Views>,
}

/// One of a chunk's texts to embed.
struct EmbeddedText {
    key: u64,
    chunk: DocAddress,
    /// Its place among the chunk's texts.
    place: usize,
}

impl TantivySnapshot {
    pub fn open(index: &tantivy::Index, folder: &Folder) -> tantivy::Result<Self> {
        let meta = index.load_metas()?;
        if meta.schema != FIELDS.schema {
            return Err(TantivyError::SchemaError("it has other fields".to_owned()));
        }
        let commit: Commit = serde_json::from_str(meta.payload.as_deref().unwrap_or_default())?;
        let files: Vec<_> = meta.segments.into_iter().map(|meta| index.segment(meta)).collect();
        let segments = files.iter().map(|files| Segment::open(SegmentReader::open(files)?));
        Ok(Self {
            segments: segments.collect::<tantivy::Result<_>>()?,
            scoring: Scoring::new(commit.totals.clone())?,
            commit,
            folder: folder.clone(),
            vectors: Arc::default(),
            views: Some(Views::new(files)),
        })
    }

    /// This commit with only some of its chunks.
    fn view(&self, segments: Vec<Segment>, totals: Totals) -> tantivy::Result<Arc<dyn Snapshot>> {
        Ok(Arc::new(Self {
            segments,
            scoring: Scoring::new(totals.clone())?,
            commit: Commit { totals, ..self.commit.clone() },
            folder: self.folder.clone(),
            vectors: self.vectors.clone(),
            views: None,
        }))
    }

    /// The key of every vector that a chunk has use for.
    pub fn vector_keys(&self) -> Result<FxHashSet<u64>> {
        Ok(guarded(|| self.embedded_texts())?.into_iter().map(|text| text.key).collect())
    }

    fn embedded_texts(&self) -> tantivy::Result<Vec<EmbeddedText>> {
        let mut texts = Vec::new();
        for (ordinal, segment) in (0..).zip(&self.segments) {
            let keys = segment.column(FIELDS.embedded)?;
            for doc in segment.reader.doc_ids_alive() {
                let chunk = DocAddress::new(ordinal, doc);
                let keys = keys.values_for_doc(doc).enumerate().filter(|(_, key)| *key != NO_TEXT);
                texts.extend(keys.map(|(place, key)| EmbeddedText { key, chunk, place }));
            }
        }
        Ok(texts)
    }

    fn segment(&self, chunk: DocAddress) -> &Segment {
        &self.segments[chunk.segment_ord as usize]
    }

    fn terms(&self, field: tantivy::schema::Field) -> Result<BTreeSet<String>> {
        guarded(|| {
            let terms = self.segments.iter().map(|segment| segment.terms(field));
            Ok(terms.collect::<tantivy::Result<Vec<_>>>()?.into_iter().flatten().collect())
        })
    }

    fn vectors(&self, model: &str, dimensions: Option<usize>) -> Arc<Vectors> {
        let mut loaded = self.vectors.lock().unwrap_or_else(PoisonError::into_inner);
        loaded.take_if(|vectors| !vectors.is_usable_for(model, dimensions));
        loaded.get_or_insert_with(|| Arc::new(Vectors::load(&self.folder, model, dimensions))).clone()
    }

    fn frequency(&self, field: Field, term: &str) -> Result<u64> {
        guarded(|| {
            let weight = query::unscored(&*query::term(FIELDS.term(field, term)))?;
            self.segments.iter().map(|segment| weight.count(&segment.reader).map(u64::from)).sum()
        })
    }

    fn spreads_of(&self, field: Field, terms: &[String], filter: &Filter) -> Result<Vec<Spread>> {
        guarded(|| {
            let any_term = query::any(terms.iter().map(|term| query::term(FIELDS.term(field, term))));
            let weight = query::unscored(&*query::filtered(any_term, filter))?;
            let mut spreads = FxHashMap::default();
            for segment in &self.segments {
                let docs = segment.matching(&*weight)?;
                let most = docs.len().min(self.commit.totals.entities as usize);
                spreads.reserve(most.saturating_sub(spreads.len()));
                for (doc, owner) in docs.iter().zip(segment.owners(&docs)).filter(|(_, owner)| owner.is_own())
                {
                    let entity = owner.entity();
                    let blank =
                        || Spread { entity, own_chunks: segment.own_chunks(*doc), ..Spread::default() };
                    let spread = spreads.entry(entity).or_insert_with(blank);
                    spread.matches += 1;
                    spread.is_in_first |= owner.is_first();
                }
            }
            Ok(spreads.into_values().collect())
        })
    }

    fn read(&self, chunk: ChunkId) -> Result<Content> {
        guarded(|| {
            let both = vec![
                query::number(FIELDS.entity, chunk.entity.0),
                query::number(FIELDS.number, chunk.number.into()),
            ];
            let weight = query::unscored(&BooleanQuery::intersection(both))?;
            for segment in &self.segments {
                if let Some(doc) = segment.matching(&*weight)?.pop() {
                    return segment.content(doc);
                }
            }
            Err(lacks("a chunk"))
        })
    }

    /// The chunks with the best BM25, and how many match.
    fn best_by_terms(&self, query: &Query<'_>) -> tantivy::Result<(Vec<DocAddress>, usize)> {
        let weight = self.scoring.weight(&*query::filtered(query::clauses(query.clauses), query.filter))?;
        let mut best = Best::new(query);
        let mut matches = 0;
        for (ordinal, segment) in (0..).zip(&self.segments) {
            weight.for_each(&segment.reader, &mut |doc, score| {
                if !segment.reader.is_deleted(doc) {
                    matches += 1;
                    best.offer(score, segment, DocAddress::new(ordinal, doc));
                }
            })?;
        }
        Ok((best.into_chunks(), matches))
    }

    /// Compares `vector` with that of every chunk that passes the filter.
    fn nearest(
        &self,
        query: &Query<'_>,
        vector: &[f32],
        vectors: &Vectors,
    ) -> tantivy::Result<Vec<DocAddress>> {
        let allowed = query::unscored(&*query::filtered(Box::new(AllQuery), query.filter))?;
        let mut best = Best::new(query);
        for (ordinal, segment) in (0..).zip(&self.segments) {
            let keys = segment.column(FIELDS.embedded)?;
            for doc in segment.matching(&*allowed)? {
                let cosines = keys.values_for_doc(doc).filter_map(|key| vectors.cosine(key, vector));
                if let Some(cosine) = cosines.reduce(f32::max).filter(|cosine| *cosine > 0.0) {
                    best.offer(cosine, segment, DocAddress::new(ordinal, doc));
                }
            }
        }
        Ok(best.into_chunks())
    }
}

impl Snapshot for TantivySnapshot {
    fn commit(&self) -> &Commit {
        &self.commit
    }

    fn within(&self, scope: &Scope) -> Result<Arc<dyn Snapshot>> {
        let Some(views) = &self.views else { unreachable!("the library narrows only a whole snapshot") };
        views.get(self, &self.segments, scope, |segments, totals| self.view(segments, totals))
    }

    fn entities(&self, filter: &Filter) -> Result<Vec<Summary>> {
        guarded(|| {
            let first_chunks = query::unscored(&*query::filtered(query::number(FIELDS.number, 0), filter))?;
            let mut summaries = Vec::new();
            for segment in &self.segments {
                summaries.extend(segment.summaries(&segment.matching(&*first_chunks)?)?);
            }
            Ok(summaries)
        })
    }

    fn files(&self) -> Result<BTreeSet<String>> {
        self.terms(FIELDS.file)
    }

    fn vocabulary(&self) -> Result<Option<usize>> {
        Ok(Some(self.terms(FIELDS.terms[Field::Words as usize])?.len()))
    }

    fn frequencies(&self, terms: &[(Field, &str)]) -> Result<Vec<u64>> {
        terms.iter().map(|(field, term)| self.frequency(*field, term)).collect()
    }

    fn spreads(&self, wanted: &[(Field, &[String])], filter: &Filter) -> Result<Vec<Vec<Spread>>> {
        wanted.iter().map(|(field, terms)| self.spreads_of(*field, terms, filter)).collect()
    }

    fn candidates(&self, query: &Query<'_>) -> Result<Candidates> {
        guarded(|| {
            let (mut chunks, matches) = self.best_by_terms(query)?;
            let meaning = query.vector.map(|it| (&it.vector, self.vectors(&it.model, Some(it.vector.len()))));
            if let Some((vector, vectors)) = &meaning {
                chunks.extend(self.nearest(query, vector, vectors)?);
            }
            chunks.sort();
            chunks.dedup();
            let mut best = Vec::new();
            for chunks in chunks.chunk_by(|a, b| a.segment_ord == b.segment_ord) {
                let segment = self.segment(chunks[0]);
                let docs: Vec<DocId> = chunks.iter().map(|chunk| chunk.doc_id).collect();
                let mut candidates = segment.candidates(&docs, query.clauses)?;
                if let Some((vector, vectors)) = &meaning {
                    let keys = segment.column(FIELDS.embedded)?;
                    for (doc, candidate) in docs.iter().zip(&mut candidates) {
                        candidate
                            .similarities
                            .extend(keys.values_for_doc(*doc).map(|key| vectors.cosine(key, vector)));
                    }
                }
                best.extend(candidates);
            }
            Ok(Candidates { best, matches })
        })
    }

    fn contents(&self, chunks: &[ChunkId]) -> Result<Vec<Content>> {
        chunks.iter().map(|chunk| self.read(*chunk)).collect()
    }

    fn embed(&self, embedder: &dyn Embedder, dimensions: Option<usize>) -> Result<()> {
        let vectors = self.vectors(&embedder.id(), dimensions);
        // A view does not know which vectors the other chunks use, so it leaves this to the whole index.
        if vectors.is_complete.get().is_some() || self.views.is_none() {
            return Ok(());
        }
        let texts = guarded(|| self.embedded_texts())?;
        let used = texts.iter().map(|text| text.key).collect();
        let mut missing = Vec::new();
        for text in texts.into_iter().filter(|text| !vectors.has(text.key)) {
            if vector::is_wanted(embedder, &guarded(|| self.segment(text.chunk).shape(text.chunk.doc_id))?)? {
                missing.push(text);
            }
        }
        if missing.is_empty() {
            vectors.is_complete.get_or_init(|| ());
            return Ok(());
        }
        let read = |text: &EmbeddedText| {
            guarded(|| {
                Ok(self
                    .segment(text.chunk)
                    .content(text.chunk.doc_id)?
                    .texts_to_embed()
                    .swap_remove(text.place))
            })
        };
        let missing = missing.iter().map(|text| (text.key, move || read(text)));
        let added = vectors::add(&self.folder, embedder, dimensions, &used, missing);
        *self.vectors.lock().unwrap_or_else(PoisonError::into_inner) = None;
        added
    }
}
