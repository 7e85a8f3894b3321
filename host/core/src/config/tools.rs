//! The `tools:` block. A part that is left out stays unwired.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::PluginEntry;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tools {
    pub artifacts: Option<Artifacts>,
    pub search: Option<Search>,
    pub fs: Option<Fs>,
    pub custom: Vec<PluginEntry>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Artifacts {
    pub root: PathBuf,
    pub schema: PathBuf,
}

impl Default for Artifacts {
    fn default() -> Self {
        Self { root: "library/artifacts".into(), schema: "./schema.yaml".into() }
    }
}

crate::keywords! {
    /// How passages are ranked.
    pub enum SearchKind {
        Bm25 = "bm25",
        /// By words and by meaning.
        Hybrid = "hybrid",
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Search {
    #[serde(rename = "type")]
    pub kind: SearchKind,
    /// A folder, or a `.json` file beside which the index lives.
    pub index_path: PathBuf,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub embeddings: Option<Embeddings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reranker: Option<Reranker>,
}

impl Default for Search {
    fn default() -> Self {
        Self {
            kind: SearchKind::Bm25,
            index_path: "search-index/documents.json".into(),
            embeddings: None,
            reranker: None,
        }
    }
}

impl Search {
    /// Whether it is `hybrid` and names no model. It then has both of the default ones.
    pub fn has_default_models(&self) -> bool {
        self.kind == SearchKind::Hybrid && self.embeddings.is_none() && self.reranker.is_none()
    }

    /// The embedding model that it uses.
    pub fn embedding_model(&self) -> Option<Embeddings> {
        self.model(self.embeddings.as_ref())
    }

    /// The reranker that it uses.
    pub fn reranking_model(&self) -> Option<Reranker> {
        self.model(self.reranker.as_ref())
    }

    fn model<T: Clone + Default>(&self, named: Option<&T>) -> Option<T> {
        let named = named.filter(|_| self.kind == SearchKind::Hybrid).cloned();
        named.or_else(|| self.has_default_models().then(T::default))
    }
}

/// The cross-encoder that orders the best candidates of a `hybrid` search.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reranker {
    /// A name on Hugging Face, or a folder.
    #[serde(deserialize_with = "super::non_empty")]
    pub model: String,
}

impl Default for Reranker {
    fn default() -> Self {
        Self { model: "cross-encoder/ms-marco-MiniLM-L6-v2".to_owned() }
    }
}

/// The embedding model of a `hybrid` search.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Embeddings {
    /// A name on Hugging Face, a folder, or with `base_url` a name at that endpoint.
    #[serde(deserialize_with = "super::non_empty")]
    pub model: String,
    pub base_url: Option<url::Url>,
    pub api_key_env: Option<String>,
}

impl Default for Embeddings {
    fn default() -> Self {
        Self { model: "sentence-transformers/all-MiniLM-L6-v2".to_owned(), base_url: None, api_key_env: None }
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "WrittenFs")]
pub struct Fs {
    #[serde(flatten)]
    pub roots: FsRoots,
    pub write_enabled: bool,
}

#[derive(Clone, Debug, Serialize)]
pub enum FsRoots {
    #[serde(rename = "root")]
    One(PathBuf),
    /// Each name is a top-level folder of the tree that the agent sees.
    #[serde(rename = "roots")]
    Named(IndexMap<String, PathBuf>),
}

impl FsRoots {
    /// Refuses a name that could not be one segment of a path.
    pub fn check_name(name: &str) -> Result<(), String> {
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
            return Err(format!("the root name `{name}` may hold only letters, digits, `_` and `-`"));
        }
        Ok(())
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenFs {
    root: Option<PathBuf>,
    roots: Option<IndexMap<String, PathBuf>>,
    #[serde(default)]
    write_enabled: bool,
}

impl TryFrom<WrittenFs> for Fs {
    type Error = String;

    fn try_from(WrittenFs { root, roots, write_enabled }: WrittenFs) -> Result<Self, String> {
        let roots = match (root, roots) {
            (Some(root), None) => FsRoots::One(root),
            (None, Some(roots)) if !roots.is_empty() => {
                roots.keys().try_for_each(|name| FsRoots::check_name(name))?;
                FsRoots::Named(roots)
            }
            _ => return Err("`tools.fs` takes exactly one of `root` and a non-empty `roots`".to_owned()),
        };
        Ok(Self { roots, write_enabled })
    }
}
