//! What `plugin build` and `plugin pack` add to a component for its reviewers: its README and its tools.

use serde::{Deserialize, Serialize};

use crate::tool::ToolSpec;

const VERSION: u32 = 1;

/// JSON in a component's last section. It is the publisher's word, and has no effect on how the component runs.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Appendix {
    version: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub readme: Option<String>,
    /// What it lists when it has no config. `None` if it could not be asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<ToolSummary>>,
    /// It refuses to list its tools without a config, so `tools` is what it lists with the config of its tests.
    #[serde(default)]
    pub tools_need_config: bool,
    /// The digest of the sources that `plugin build` compiled. An extractor's work is kept for as long as it holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

/// What a reviewer approves of a tool.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ToolSummary {
    pub name: String,
    pub readonly: bool,
}

impl Appendix {
    /// The custom section that holds it.
    pub const SECTION: &str = "reigner-appendix";
    pub const MAX_README_BYTES: usize = 64 << 10;

    /// `None` if it is damaged or from a later release. The component then counts as having none.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let appendix: Self = serde_json::from_slice(bytes).ok()?;
        let readme_bytes = appendix.readme.as_ref().map_or(0, String::len);
        (appendix.version == VERSION && readme_bytes <= Self::MAX_README_BYTES).then_some(appendix)
    }
}

impl Default for Appendix {
    fn default() -> Self {
        Self { version: VERSION, readme: None, tools: None, tools_need_config: false, source: None }
    }
}

impl From<&ToolSpec> for ToolSummary {
    fn from(spec: &ToolSpec) -> Self {
        Self { name: spec.name.clone(), readonly: spec.readonly }
    }
}

impl std::fmt::Display for ToolSummary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ({})", self.name, if self.readonly { "read-only" } else { "writes" })
    }
}
