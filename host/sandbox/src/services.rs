//! What a project has to lend to its plugins. Each gets only the part that it was granted.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use reigner_core::env::Env;
use reigner_core::manifest::ToolSummary;
use reigner_core::model::Model;
use reigner_core::plugin_state::SharedState;
use reigner_core::protected::Protected;
use reigner_core::span::SpanSink;
use reigner_core::tool::Tool;

use crate::HttpStub;

#[derive(Clone, Default)]
pub struct Services {
    /// The project's folder, where relative paths start. State and the record of use go in its `.reigner/`.
    pub root: PathBuf,
    pub env: Env,
    /// What no folder grant may reach.
    pub protected: Protected,
    /// Where state goes instead, if several machines use the project.
    pub shared_state: Option<Arc<dyn SharedState>>,
    pub model: Option<Arc<dyn Model>>,
    /// The artifact and search tools. `None` during an ingest, when the library is being written.
    pub library: Option<Vec<Arc<dyn Tool>>>,
    /// Answers plugins' requests in place of the network.
    pub http: Option<Arc<dyn HttpStub>>,
    /// Keeps the state of plugins apart from that of users who may read other documents.
    pub state_partition: Option<String>,
    pub spans: Option<Arc<dyn SpanSink>>,
    /// The registry plugins that may run, by their reference as the project wrote it.
    pub pinned: BTreeMap<String, Pinned>,
}

/// Where a registry plugin is on this machine. Whoever makes one has checked who signed it.
#[derive(Clone, Debug)]
pub struct Pinned {
    pub file: PathBuf,
    /// Of the component. A file with any other digest is refused.
    pub digest: String,
    /// The reference without its version. State is kept under it, and so outlasts an update.
    pub package: String,
    /// The only tools that it may offer. `None` if the lock does not record them.
    pub tools: Option<Vec<ToolSummary>>,
}
