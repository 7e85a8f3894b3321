//! The document that says what an index's last commit is.

use std::collections::BTreeMap;

use reigner_library::index::{Commit, IndexError, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::client::Client;

/// Raise this only when an older index's state or vectors can no longer be read: it is then built again, and all of it
/// embedded again. For any other change to `index.json` or the documents, raise the library's `FORMAT`, which keeps vectors.
const FORMAT: u64 = 1;
/// How many failed updates are remembered. A request of theirs may still be on its way when the next one starts.
const MOST_ABANDONED: usize = 100;

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct State {
    /// The name of the index that it is in.
    #[serde(skip)]
    pub index: String,
    /// `None` until it has been saved.
    #[serde(skip)]
    revision: Option<Revision>,
    format: u64,
    pub commit: Commit,
    /// The generation of the last commit.
    pub generation: u64,
    /// The generation of the last update that was begun.
    pub reserved: u64,
    /// The generations that were begun and never committed.
    abandoned: Vec<u64>,
    /// The entities that the last commit removed or replaced, until their earlier chunks have been deleted.
    pub removed: Vec<i64>,
    /// The generation of the last commit that removed any.
    pub last_removal: u64,
    /// By the id of each embedding model that has vectors here.
    pub models: BTreeMap<String, Embedded>,
}

/// How far one model has got.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Embedded {
    /// Every chunk up to this generation has its vectors.
    pub generation: u64,
    /// `None` until it has made a vector.
    pub dimensions: Option<usize>,
    pub has_pages: bool,
}

/// OpenSearch's own version of a document.
#[derive(Clone, Copy, Deserialize)]
struct Revision {
    _seq_no: u64,
    _primary_term: u64,
}

impl State {
    /// For an index that has just been created.
    pub fn new(index: String) -> Self {
        Self { index, format: FORMAT, ..Self::default() }
    }

    pub fn read(client: &Client, alias: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Reply {
            _index: String,
            _seq_no: u64,
            _primary_term: u64,
            _source: Value,
        }
        let Reply { _index, _seq_no, _primary_term, _source } = client.get(&format!("{alias}/_doc/state"))?;
        match _source["state"]["format"].as_u64() {
            Some(FORMAT) => {}
            Some(later) if later > FORMAT => return Err(IndexError::Later),
            _ => return Err(IndexError::Outdated),
        }
        let state =
            Self::deserialize(&_source["state"]).map_err(|error| IndexError::Damaged(error.to_string()))?;
        Ok(Self { index: _index, revision: Some(Revision { _seq_no, _primary_term }), ..state })
    }

    /// Fails if another process has saved it since this one read it. So a writer that has lost its connection to
    /// PostgreSQL, and its lock with it, cannot undo the work of the next.
    pub fn save(&mut self, client: &Client) -> Result<()> {
        let condition = match self.revision {
            Some(it) => format!("if_seq_no={}&if_primary_term={}", it._seq_no, it._primary_term),
            None => "op_type=create".to_owned(),
        };
        let path = format!("{}/_doc/state?{condition}", self.index);
        self.revision = Some(client.put(&path, json!({ "state": self }).to_string())?);
        Ok(())
    }

    /// Takes the next generation. An update that is still under way can then no longer commit.
    pub fn begin(&mut self, client: &Client) -> Result<()> {
        if self.reserved > self.generation {
            self.abandoned.insert(0, self.reserved);
            self.abandoned.truncate(MOST_ABANDONED);
        }
        self.reserved += 1;
        self.save(client)
    }

    /// A query for the chunks and vectors of the last commit.
    pub fn visible(&self) -> Value {
        json!({ "bool": {
            "filter": { "range": { "generation": { "lte": self.generation } } },
            "must_not": self.dead(),
        } })
    }

    /// A query for each kind of document that no later commit will have.
    pub fn dead(&self) -> Vec<Value> {
        let mut dead = Vec::new();
        if !self.abandoned.is_empty() {
            dead.push(json!({ "terms": { "generation": self.abandoned } }));
        }
        if !self.removed.is_empty() {
            let earlier = json!({ "range": { "generation": { "lt": self.generation } } });
            dead.push(json!({ "bool": { "filter": [{ "terms": { "entity": self.removed } }, earlier] } }));
        }
        dead
    }
}
