//! Telemetry, and the lessons drawn from it. Internal.
//!
//! Learned text is a way to plant instructions. So nothing here ever stores or writes a word of a question, a
//! document, a model's reply or a plugin's error: a [`Run`] has only enumerated fields, and a lesson is a template.

mod add;
mod analysis;
mod briefing;
pub mod entry;
mod folder;
mod learn;
mod lesson;
mod mistake;
mod observe;
mod run;
pub mod sanitise;
mod telemetry;

use std::path::{Path, PathBuf};

use chrono::{DateTime, TimeDelta, Utc};
use reigner_core::config::{self, CONFIG_FILE};

pub use crate::add::{Added, NewFailure, NewPattern};
pub use crate::analysis::{
    AgentReport, Costs, Failures, Filter, Group, RunSummary, Sequence, Share, Stats, Tally,
};
pub use crate::briefing::Scope;
pub use crate::folder::{Folder, Listed, SearchHit};
pub use crate::learn::Changes;
pub use crate::observe::IngestFailure;
pub use crate::run::{AgentName, Run, Stage};
use crate::telemetry::Telemetry;

const DATABASE: &str = "chesstrace.db";
/// Besides these, a `.reigner` folder that is not the user's own marks a project.
const MARKERS: [&str; 9] = [
    ".git",
    "package.json",
    "pyproject.toml",
    "Cargo.toml",
    "go.mod",
    "Gemfile",
    "composer.json",
    "pom.xml",
    "build.gradle",
];

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A mistake in what was asked for.
    #[error("{0}")]
    Usage(String),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
}

impl Error {
    fn file(path: &Path, cause: impl ToString) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }
}

/// What is known in one place: a project's knowledge and telemetry, and the user's telemetry.
#[derive(Clone, Debug)]
pub struct Knowledge {
    /// `None` outside any project.
    pub root: Option<PathBuf>,
    /// `$REIGNER_HOME`.
    pub home: PathBuf,
    pub config: config::Knowledge,
}

impl Knowledge {
    /// The nearest folder from `start` up that has a `reigner.yaml`, or else one that has a marker such as `.git`.
    pub fn find_root(start: &Path, home: &Path) -> Option<PathBuf> {
        let is_marked = |folder: &&Path| {
            let own = folder.join(".reigner");
            MARKERS.iter().any(|marker| folder.join(marker).exists())
                || (own != home && own.join("knowledge").is_dir())
        };
        let configured = start.ancestors().find(|folder| folder.join(CONFIG_FILE).is_file());
        configured.or_else(|| start.ancestors().find(is_marked)).map(Path::to_owned)
    }

    /// The project's knowledge files, which need not exist.
    pub fn folder(&self) -> Result<Folder, Error> {
        self.root.as_deref().map(Folder::of).ok_or_else(|| {
            Error::Usage(format!(
                "knowledge belongs to a project, and no folder from here up has {CONFIG_FILE} or a marker such as \
                 .git\n  Make a project with `reigner init NAME`, or name one with -c PATH."
            ))
        })
    }

    pub fn project_database(&self) -> Option<PathBuf> {
        Some(self.root.as_ref()?.join(".reigner").join(DATABASE))
    }

    pub fn user_database(&self) -> PathBuf {
        self.home.join(DATABASE)
    }

    /// Records `run` and learns from it. Whatever goes wrong is a warning, since the run itself is done.
    pub fn record(&self, run: &Run) {
        let warn = |result: Result<(), Error>| {
            result.unwrap_or_else(|error| tracing::warn!("{error}\n  Nothing else is affected."));
        };
        std::thread::scope(|scope| {
            // Either database may have to wait for a lock.
            scope.spawn(|| warn(self.record_for_user(run)));
            if run.stage != Stage::Ask {
                warn(self.record_for_project(run));
            }
        });
    }

    fn record_for_user(&self, run: &Run) -> Result<(), Error> {
        // A project kept in the home folder has the same database.
        if run.stage != Stage::Ask && self.project_database() == Some(self.user_database()) {
            return Ok(());
        }
        let mut events = run.events();
        // Entry ids hold words from the project's headings, which must stay out of the user's database.
        events
            .iter_mut()
            .filter_map(|event| event.data.as_object_mut())
            .for_each(|data| _ = data.remove("entries"));
        let retention = config::Knowledge::default().retention_days;
        Telemetry::create(&self.user_database())?.record(&run.id, &events, days_ago(retention))
    }

    fn record_for_project(&self, run: &Run) -> Result<(), Error> {
        let (Ok(folder), Some(path)) = (self.folder(), self.project_database()) else { return Ok(()) };
        if folder.prepare()? {
            tracing::info!("✓ Created .reigner/ for local knowledge learning");
        }
        let mut telemetry = Telemetry::create(&path)?;
        telemetry.record(&run.id, &run.events(), days_ago(self.config.retention_days))?;
        if self.config.auto_update { self.learn_from(run, &folder, &telemetry) } else { Ok(()) }
    }
}

fn days_ago(days: u32) -> DateTime<Utc> {
    Utc::now().checked_sub_signed(TimeDelta::days(days.into())).unwrap_or(DateTime::UNIX_EPOCH)
}
