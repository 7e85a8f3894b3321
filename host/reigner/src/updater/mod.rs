//! Keeps a library current while a process runs: it ingests again whenever files are uploaded, or change on disk.

mod changes;
mod folder;
mod uploads;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use reigner_ingest::{Deferral, Progress, Report, Step};
use reigner_library::Library;
use reigner_library::store::{RawInfo, SharedStore};
use serde::Serialize;

use self::changes::{Changes, Watch};
pub use self::uploads::{IfExists, Upload, UploadError};
use crate::ingest::RAW_FOLDER;
use crate::project::absolute;
use crate::{Error, IngestOptions, Project};

/// In US dollars. Nobody is there to agree to a cost, so there is always a budget.
const DEFAULT_BUDGET: f64 = 1.0;
/// How often a shared store is asked for uploads that wait.
const POLL: Duration = Duration::from_secs(2);

/// Call [`Self::due`] and [`Self::update`] in turn, for as long as the library should be kept current.
pub struct Updater {
    project: Project,
    library: Library,
    /// Its `max_cost` is for all of the updates together.
    options: IngestOptions,
    changes: Arc<Changes>,
    watch: Mutex<Option<Watch>>,
    /// What the updates have cost so far. Whoever writes to the library holds this lock.
    spent: tokio::sync::Mutex<f64>,
    activity: Mutex<Activity>,
    /// The uploads that were waiting in a shared store when they last made an update due.
    attempted: Mutex<Vec<RawInfo>>,
}

/// What an [`Updater`] is doing.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Activity {
    /// The uploads that have yet to be read, by their paths below the source folder.
    pub waiting: BTreeSet<String>,
    /// The uploads that are not read on purpose, because they are ignored or hold a secret.
    pub passed_over: BTreeSet<String>,
    /// Set while an update is under way.
    pub progress: Option<Count>,
    /// Why the last update did not finish.
    pub stopped: Option<Stopped>,
}

/// How far an update has got.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Count {
    /// The documents that have been read, or have failed.
    pub done: usize,
    /// The documents that need reading. It falls as some turn out to be unchanged.
    pub total: usize,
    /// The pages that OCR has read, which can take long for one document.
    pub scanned_pages: usize,
}

/// Why an update did not finish.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stopped {
    /// The updates together have spent [`IngestOptions::max_cost`], or $1 if that is not set.
    OverBudget,
    /// It returned an error.
    Failed,
}

impl Updater {
    /// Fails if the pipeline is wrong or lacks its key. It then does nothing until a file is uploaded, or
    /// [`Self::watch`] is called.
    pub async fn open(project: Project, options: IngestOptions) -> Result<Self, Error> {
        if let (_, Some(missing_model)) = project.pipeline(&options).await? {
            return Err(missing_model.into());
        }
        Ok(Self {
            library: project.library()?,
            project,
            options,
            changes: Arc::default(),
            watch: Mutex::default(),
            spent: tokio::sync::Mutex::default(),
            activity: Mutex::default(),
            attempted: Mutex::default(),
        })
    }

    /// Follows the source from now on, and makes a first update due. Returns the source's path.
    pub fn watch(&self) -> Result<PathBuf, Error> {
        let Self { project, options, library, .. } = self;
        let source = options.source.as_deref().map_or_else(|| Ok(project.path(RAW_FOLDER)), absolute)?;
        if library.shared().is_some() && options.source.is_none() {
            std::fs::create_dir_all(&source).map_err(|cause| Error::io(&source, cause))?;
        }
        let (_, pipeline) = project.written_pipeline(options.pipeline.as_deref())?;
        let written = vec![
            project.artifacts_path(),
            project.index_path(),
            library.index_folder().to_owned(),
            project.path(&pipeline.dead_letter_path),
        ];
        *lock(&self.watch) = Some(Watch::start(&source, written, self.changes.clone())?);
        self.changes.request();
        Ok(source)
    }

    /// Waits until there is something to read. While nothing changes, nothing runs but the poll of a shared store.
    pub async fn due(&self) {
        match self.library.shared() {
            None => self.changes.settled().await,
            Some(store) => {
                let mut cleaned_at = None;
                while tokio::time::timeout(POLL, self.changes.settled()).await.is_err() {
                    // A `forget` on any machine changes it. Asking also clears this machine's cached pages.
                    if let Ok(revision @ Some(_)) = self.library.revision()
                        && revision != cleaned_at
                    {
                        self.project.try_to_catch_up_with_forget(&self.library);
                        cleaned_at = revision;
                    }
                    // Requests report an outage to those whom it affects.
                    if self.has_abandoned_uploads(store).unwrap_or(false) {
                        break;
                    }
                }
            }
        }
        if let Some(watch) = lock(&self.watch).as_mut() {
            watch.renew();
        }
    }

    /// Whether uploads wait that no ingest is at work on, as when the server that took them was killed.
    fn has_abandoned_uploads(&self, store: &dyn SharedStore) -> Result<bool, reigner_library::Error> {
        let waiting = store.waiting()?;
        let names = waiting.iter().filter_map(|it| it.file.strip_prefix(RAW_FOLDER)?.strip_prefix('/'));
        lock(&self.activity).waiting = names.map(str::to_owned).collect();
        let is_idle = self.library.revision()?.is_some();
        let mut attempted = lock(&self.attempted);
        let is_due = is_idle && waiting.iter().any(|upload| !attempted.contains(upload));
        if is_due {
            *attempted = waiting;
        }
        Ok(is_due)
    }

    /// Ingests what has changed, but for files that are still being written.
    pub async fn update(&self, observer: impl FnMut(Progress<'_>) + Send) -> Result<Report, Error> {
        let mut spent = self.spent.lock().await;
        let uploads = {
            let mut activity = lock(&self.activity);
            activity.progress = Some(Count::default());
            activity.waiting.clone()
        };
        let done = self.ingest(*spent, observer).await;
        let mut activity = lock(&self.activity);
        activity.progress = None;
        match &done {
            Ok(report) => {
                *spent += report.total_cost_usd;
                activity.waiting.retain(|name| !uploads.contains(name));
                let is_passed_over = |name: &String| {
                    report
                        .passed_over
                        .iter()
                        .any(|it| Path::new(RAW_FOLDER).join(name).starts_with(&it.source))
                };
                activity.passed_over.extend(uploads);
                activity.passed_over.retain(is_passed_over);
                activity.stopped = report.over_budget.then_some(Stopped::OverBudget);
                // These would fail in the same way each time, and perhaps be paid for each time.
                let is_final = |step| matches!(step, Step::Load | Step::Validate);
                let failures = report.failures.iter().filter(|failure| is_final(failure.step));
                self.changes.conclude(failures.map(|failure| self.project.root.join(&failure.source)));
            }
            Err(error) => {
                let is_being_written = self.library.reader.is_being_written();
                let is_first_failure = activity.stopped.is_none();
                if !matches!(is_being_written, Ok(true)) {
                    activity.stopped = Some(Stopped::Failed);
                }
                // A shared store that is down is tried until it is back. If it answers, it may only just be back.
                let may_be_back = matches!(error, Error::Unavailable(_));
                if is_being_written.unwrap_or(true) || (may_be_back && is_first_failure) {
                    self.changes.retry();
                }
            }
        }
        done
    }

    /// What it is doing now.
    pub fn activity(&self) -> Activity {
        lock(&self.activity).clone()
    }

    async fn ingest(
        &self,
        spent: f64,
        mut observer: impl FnMut(Progress<'_>) + Send,
    ) -> Result<Report, Error> {
        let changes = self.changes.clone();
        let deferral = Deferral::when(move |path, stored| changes.must_wait(path, stored));
        let mut ingest = self.project.plan_ingest_with(&self.options, deferral).await?;
        if let Some(budget) = self.options.max_cost.or(ingest.may_cost().then_some(DEFAULT_BUDGET)) {
            ingest.set_budget((budget - spent).max(0.0));
        }
        let counting = |progress: Progress<'_>| {
            if let Some(count) = &mut lock(&self.activity).progress {
                match progress {
                    Progress::Started(total) => count.total = total,
                    Progress::Skipped(_) => count.total = count.total.saturating_sub(1),
                    Progress::Compiled(_) | Progress::Wordless(_) | Progress::Failed(_) => count.done += 1,
                    Progress::Scanned { done, .. } => count.scanned_pages += usize::from(done > 0),
                    _ => {}
                }
                count.total = count.total.max(count.done);
            }
            observer(progress);
        };
        ingest.run(counting).await
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
