//! The raw files that the library lacks in whole or part, so that "not found" need not look final.

use reigner_core::evidence::Unread;
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;

#[derive(Deserialize, Serialize)]
struct StoredList {
    format: u32,
    files: Vec<UnreadFile>,
}

/// A raw file whose words are not all in the library.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct UnreadFile {
    /// Its path as shown to people, or its URL.
    pub file: String,
    /// Its path below the ingested folder.
    pub name: String,
    pub status: UnreadStatus,
    pub reason: String,
    /// The pages that were not read, if the status is `Partial`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pages: Vec<u32>,
    /// The list that named its URL.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url_list: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum UnreadStatus {
    Failed,
    /// No loader takes it.
    Unsupported,
    /// It is in the library without some of its pages.
    Partial,
}

impl UnreadFile {
    /// The form in which a store keeps `all`.
    pub fn render_list(all: &[Self]) -> String {
        format!("{:#}\n", serde_json::json!(StoredList { format: FORMAT, files: all.to_vec() }))
    }

    /// A list that is damaged, or of another format, is empty. The next ingest makes it again.
    pub fn parse_list(bytes: &[u8]) -> Vec<Self> {
        let stored = serde_json::from_slice::<StoredList>(bytes).ok();
        stored.filter(|stored| stored.format == FORMAT).map(|stored| stored.files).unwrap_or_default()
    }

    /// `None` if everything was read.
    pub fn count(all: &[Self]) -> Option<Unread> {
        let files = all.iter().filter(|unread| unread.status != UnreadStatus::Partial).count();
        let pages = all.iter().map(|unread| unread.pages.len()).sum();
        (files + pages > 0).then_some(Unread { files, pages })
    }

    /// A sentence that counts `all`, or `None` if everything was read.
    pub fn note(all: &[Self]) -> Option<String> {
        Self::count(all).map(|count| format!("{count}."))
    }
}
