//! The agent behind the protocol, made ready after the handshake so that no client waits for it there.

use std::sync::Arc;
use std::time::{Duration, Instant};

use reigner::ask::LooseFiles;
use reigner::{Error, Harness, Progress, Project};
use tokio::sync::{Mutex, OnceCell};
use tokio_util::sync::CancellationToken;

use crate::threads::on_own_thread;

/// Loose files are looked at again after ten times as long as the last look took, within these bounds.
const MIN_FRESH: Duration = Duration::from_secs(1);
const MAX_FRESH: Duration = Duration::from_secs(60);

/// What is served.
pub enum McpSource {
    Project(Project),
    /// Files and folders that belong to no project.
    LooseFiles(LooseFiles),
    /// A project that is wired already.
    Wired(Harness),
}

pub(super) struct Backend {
    source: McpSource,
    harness: OnceCell<Harness>,
    /// Until when the index of loose files is taken to match them.
    fresh_until: Mutex<Instant>,
    /// Abandons wiring and indexing, which are safe to stop at any point.
    pub closing: CancellationToken,
}

impl Backend {
    pub fn new(source: McpSource) -> Arc<Self> {
        let fresh_until = Mutex::new(Instant::now());
        Arc::new(Self { source, harness: OnceCell::new(), fresh_until, closing: CancellationToken::new() })
    }

    /// The harness, which is enough to list tools. After a failure the next request tries again.
    pub async fn wired(self: &Arc<Self>) -> Result<Harness, Error> {
        if let Some(harness) = self.harness.get() {
            return Ok(harness.clone());
        }
        let this = Arc::clone(self);
        self.prepare(async move { this.harness.get_or_try_init(|| Box::pin(this.wire())).await.cloned() })
            .await
    }

    /// The harness, once its library is up to date with the files.
    pub async fn ready(self: &Arc<Self>) -> Result<Harness, Error> {
        let harness = self.wired().await?;
        if matches!(self.source, McpSource::LooseFiles(_)) {
            let this = Arc::clone(self);
            // Boxed, because an ingest's future is too large to pass around on a worker's stack.
            self.prepare(async move { Box::pin(this.refresh()).await }).await?;
        }
        Ok(harness)
    }

    async fn prepare<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, Error>> + Send + 'static,
    ) -> Result<T, Error> {
        let done = on_own_thread(self.closing.clone().run_until_cancelled_owned(work)).await?;
        done.unwrap_or_else(|| Err(Error::Failed("the server is closing".to_owned())))
    }

    async fn wire(&self) -> Result<Harness, Error> {
        match &self.source {
            McpSource::Project(project) => Harness::for_tools(project).await,
            McpSource::LooseFiles(files) => Harness::for_tools(files.project()).await,
            McpSource::Wired(harness) => Ok(harness.clone()),
        }
    }

    async fn refresh(&self) -> Result<(), Error> {
        let McpSource::LooseFiles(files) = &self.source else { return Ok(()) };
        let mut fresh_until = self.fresh_until.lock().await;
        let start = Instant::now();
        if start < *fresh_until {
            return Ok(());
        }
        let mut compiled = 0;
        let report = files.refresh(|progress| match progress {
            Progress::Compiled(_) => compiled += 1,
            Progress::Failed(failure) => tracing::warn!("{}: {}", failure.source, failure.message),
            Progress::Warned(warning) => tracing::warn!("{}: {}", warning.source, warning.message),
            _ => {}
        });
        let report = report.await?;
        if compiled > 0 && !report.passed_over.is_empty() {
            tracing::warn!(
                "passed over as secret, ignored or outside the paths: {}",
                report.passed_over.len()
            );
        }
        if report.succeeded + report.skipped == 0 {
            let cause = report.failures.first().map_or_else(
                || "Give a path that holds documents".to_owned(),
                |failure| format!("{}: {}", failure.source, failure.message),
            );
            return Err(Error::Failed(format!("there is no readable document to answer from. {cause}")));
        }
        // A look that read new files took longer than the next one will, so its time is not counted.
        let look = if compiled == 0 { start.elapsed() } else { Duration::ZERO };
        *fresh_until = Instant::now() + (look * 10).clamp(MIN_FRESH, MAX_FRESH);
        Ok(())
    }
}
