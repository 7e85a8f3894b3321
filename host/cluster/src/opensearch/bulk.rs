//! Adds or deletes many documents at once, and makes sure that none of them was missed.

use std::thread;

use reigner_library::index::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::client::{BACKOFF, Cause, Client};
use super::query::Searcher;

/// So that no request to delete outlasts the timeout.
const DELETED_AT_ONCE: usize = 5000;

#[derive(Default)]
pub struct Bulk {
    /// Each has the line that names a document, and the document's own.
    items: Vec<Vec<u8>>,
    pub bytes: usize,
}

#[derive(Deserialize)]
struct Reply {
    items: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    index: Outcome,
}

#[derive(Deserialize)]
struct Outcome {
    status: u16,
    error: Option<Cause>,
}

/// One document, ready to be added to a [`Bulk`]. `id` needs no escapes.
pub fn item(id: &str, document: &impl Serialize) -> Vec<u8> {
    let mut item = format!("{{\"index\":{{\"_id\":\"{id}\"}}}}\n").into_bytes();
    serde_json::to_writer(&mut item, document).expect("a document is plain data");
    item.push(b'\n');
    item
}

impl Bulk {
    pub fn push(&mut self, item: Vec<u8>) {
        self.bytes += item.len();
        self.items.push(item);
    }

    /// OpenSearch answers 200 to a request that fails in part, so each document's own outcome is read.
    pub fn send(self, client: &Client, index: &str) -> Result<()> {
        let path = format!("{index}/_bulk?filter_path=items.index.status,items.index.error");
        let total = self.items.len();
        let mut items = self.items;
        let mut waits = BACKOFF.into_iter();
        while !items.is_empty() {
            let reply: Reply = client.post(&path, items.concat())?;
            if reply.items.len() != items.len() {
                return Err(
                    client.refusal(format_args!("answered for {} of {total} documents", reply.items.len()))
                );
            }
            let outcomes = items.into_iter().zip(reply.items.into_iter().map(|item| item.index));
            let (failed, outcomes): (Vec<_>, Vec<_>) = outcomes.filter(|(_, it)| it.status >= 300).unzip();
            // A failure that waiting will not mend is the one to report.
            if let Some(worst) = outcomes.iter().min_by_key(|outcome| outcome.status == 429) {
                let Some(wait) = waits.next().filter(|_| worst.status == 429) else {
                    let cause = worst.error.as_ref().map_or(worst.status.to_string(), Cause::to_string);
                    return Err(client
                        .refusal(format_args!("refused {} of {total} documents: {cause}", failed.len())));
                };
                thread::sleep(wait);
            }
            items = failed;
        }
        Ok(())
    }
}

/// Deletes every document that matches `query`.
pub fn delete(client: &Client, index: &str, query: &Value) -> Result<()> {
    #[derive(Deserialize)]
    struct Reply {
        total: usize,
    }
    let request = json!({ "query": query, "max_docs": DELETED_AT_ONCE }).to_string();
    loop {
        client.maintain(index, "_refresh")?;
        if (Searcher { client, index }).counts([query.clone()])?[0] == 0 {
            return Ok(());
        }
        let reply: Reply = client.post(&format!("{index}/_delete_by_query"), request.as_str())?;
        if reply.total == 0 {
            return Err(client.refusal("did not delete the chunks that were removed"));
        }
    }
}
