//! The library's queries, as tantivy's.

use std::ops::Bound;

use reigner_library::index::{self as library, Clause, Filter, Totals};
use tantivy::query::{
    Bm25StatisticsProvider, BooleanQuery, BoostQuery, ConstScoreQuery, EnableScoring, Query, RangeQuery,
    TermQuery, Weight,
};
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::{Index, IndexReader, ReloadPolicy, Result, Searcher, Term};

use crate::schema::FIELDS;

pub fn term(term: Term) -> Box<dyn Query> {
    Box::new(TermQuery::new(term, IndexRecordOption::WithFreqs))
}

pub fn number(field: Field, value: u64) -> Box<dyn Query> {
    term(Term::from_field_u64(field, value))
}

pub fn any(queries: impl Iterator<Item = Box<dyn Query>>) -> Box<dyn Query> {
    Box::new(BooleanQuery::union(queries.collect()))
}

pub fn clauses(clauses: &[Clause]) -> Box<dyn Query> {
    any(clauses.iter().flat_map(|clause| {
        let weighted = |text: &String| -> Box<dyn Query> {
            Box::new(BoostQuery::new(term(FIELDS.term(clause.field, text)), clause.weight))
        };
        clause.terms.iter().map(weighted)
    }))
}

/// What matches `query` and passes `filter`, with the score that `query` gives it.
pub fn filtered(query: Box<dyn Query>, filter: &Filter) -> Box<dyn Query> {
    let identifiers =
        filter.identifiers.iter().map(|(key, values)| any(values.iter().map(|value| identifier(key, value))));
    let file = filter.file.iter().map(|name| term(Term::from_field_text(FIELDS.file, name)));
    identifiers.chain(file).fold(query, |query, condition| {
        Box::new(BooleanQuery::intersection(vec![query, Box::new(ConstScoreQuery::new(condition, 0.0))]))
    })
}

fn identifier(key: &str, value: &str) -> Box<dyn Query> {
    let Some(prefix) = value.strip_suffix('*') else { return term(FIELDS.identifier(key, value)) };
    let last = FIELDS.identifier(key, &format!("{prefix}{}", char::MAX));
    Box::new(RangeQuery::new(Bound::Included(FIELDS.identifier(key, prefix)), Bound::Included(last)))
}

pub fn unscored(query: &dyn Query) -> Result<Box<dyn Weight>> {
    query.weight(EnableScoring::disabled_from_schema(&FIELDS.schema))
}

/// Scores with tantivy's BM25, from the library's statistics.
pub struct Scoring {
    totals: Totals,
    /// Tantivy wants a searcher, but takes only the schema from it. This one is of an empty index, because one of the
    /// real index cannot be opened without writing a lock file.
    searcher: Searcher,
}

impl Scoring {
    pub fn new(totals: Totals) -> Result<Self> {
        let empty = Index::create_in_ram(FIELDS.schema.clone());
        let reader: IndexReader = empty.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
        Ok(Self { totals, searcher: reader.searcher() })
    }

    pub fn weight(&self, query: &dyn Query) -> Result<Box<dyn Weight>> {
        query.weight(EnableScoring::enabled_from_statistics_provider(self, &self.searcher))
    }
}

/// The statistics of one chunk of the mean length that has every term. So all terms get the same IDF, and the clauses'
/// weights alone tell them apart.
impl Bm25StatisticsProvider for Scoring {
    fn total_num_tokens(&self, field: Field) -> Result<u64> {
        let field = library::Field::ALL.into_iter().find(|known| FIELDS.terms[*known as usize] == field);
        Ok(field.map_or(1, |field| self.totals.mean_chunk_length(field).round() as u64))
    }

    fn total_num_docs(&self) -> Result<u64> {
        Ok(1)
    }

    fn doc_freq(&self, _: &Term) -> Result<u64> {
        Ok(1)
    }
}
