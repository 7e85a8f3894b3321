//! `reigner inspect index`.

use reigner::Project;
use reigner_library::{IndexHealth, IndexState};
use serde::Serialize;

use crate::flags::Common;
use crate::layout;
use crate::output::{self, Exit, short_path};

#[derive(Serialize)]
struct Report<'a> {
    configured: bool,
    level: bool,
    #[serde(flatten)]
    health: &'a IndexHealth,
    hint: Option<&'static str>,
}

pub fn run(project: &Project, common: &Common) -> anyhow::Result<Exit> {
    if project.config().tools.search.is_none() {
        return super::not_configured("tools.search", "index_path", common);
    }
    let health = project.library()?.index_health()?;
    let hint = match health.state {
        IndexState::Updating => None,
        _ if health.entities == 0 => Some("put documents in library/raw, and run `reigner ingest`."),
        IndexState::Current => None,
        _ => Some("run `reigner ingest`, which builds the index from the artifacts."),
    };
    if common.json {
        output::json(&Report {
            configured: true,
            level: health.state == IndexState::Current,
            health: &health,
            hint,
        })?;
        return Ok(Exit::Done);
    }

    if !matches!(health.state, IndexState::Missing | IndexState::Damaged) {
        let counts = &health.counts;
        let vocabulary = counts.vocabulary.map(|count| format!(" · vocab: {count}")).unwrap_or_default();
        layout::paragraph(&format!(
            "docs: {}{vocabulary} · sections: {} · passages: {}",
            counts.documents, counts.sections, counts.passages
        ))?;
    }
    let state = match health.state {
        IndexState::Current => "is level with the artifacts",
        IndexState::Stale => "is stale: the artifacts have changed since it was written",
        IndexState::Updating => "is being updated by an ingest",
        IndexState::Missing => "has not been built",
        IndexState::Damaged => "is damaged",
    };
    layout::paragraph(&format!("the index at {} {state}", short_path(&health.path.display().to_string())))?;
    hint.map_or(Ok(()), |hint| layout::paragraph(&format!("hint: {hint}")))?;
    Ok(Exit::Done)
}
