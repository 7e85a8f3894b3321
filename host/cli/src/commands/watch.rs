//! `--watch` and `--allow-upload`: runs each update as it falls due, and says what it did.

use std::convert::Infallible;

use reigner::updater::Updater;
use reigner::{Error, Progress, Report};
use serde_json::json;

use crate::flags::Common;
use crate::ingest_view::{self, Events, dollars, summary};
use crate::output::{self, Exit, short_path};
use crate::signals::stop_signals;

const OVER_BUDGET: &str = "the budget for extraction is spent, so files that cost money to read are left. To go on, \
    start again, with a higher --max-cost if need be.";

/// `reigner ingest --watch`, until it is told to stop.
pub async fn run(updater: &Updater, common: &Common) -> anyhow::Result<Exit> {
    let mut signals = stop_signals()?;
    let source = updater.watch()?;
    output::status(&format!("watching {}; Ctrl-C stops", short_path(&source.to_string_lossy())));
    let following = async {
        let mut events = common.json.then(Events::new);
        let mut is_first = true;
        loop {
            updater.due().await;
            let updated = match &mut events {
                Some(events) => update(updater, is_first, |progress| drop(events.progress(progress))).await,
                None => update(updater, is_first, ingest_view::for_people()).await,
            };
            match (updated, &mut events) {
                (Err(error @ Error::Usage(_)), _) if is_first => return Err(error.into()),
                (Err(error), Some(events)) => events.error(error.to_string())?,
                (Err(error), None) => output::error(&error.to_string()),
                (Ok(report), _) if !is_first && !has_news(&report) => {}
                (Ok(report), Some(events)) => {
                    problems(&report).try_for_each(|problem| events.error(problem.to_owned()))?;
                    events.status(summary(&report), json!({ "report": report }))?;
                }
                (Ok(report), None) => {
                    problems(&report).for_each(output::error);
                    output::line(outcome(&report))?;
                }
            }
            is_first = false;
        }
    };
    // An ingest may be cut off at any moment, and leaves each entity old or new.
    tokio::select! {
        failed = following => failed,
        _ = futures::StreamExt::next(&mut signals) => Ok(Exit::Done),
    }
}

/// The same beside a server, which keeps stdout for its address and outlasts every error.
pub async fn beside_server(updater: &Updater) -> Infallible {
    loop {
        updater.due().await;
        match update(updater, false, ingest_view::for_people()).await {
            Ok(report) if has_news(&report) => {
                problems(&report).for_each(output::error);
                output::status(&outcome(&report));
            }
            Ok(_) => {}
            Err(error) => output::error(&error.to_string()),
        }
    }
}

/// Only a first update speaks of the files that have not changed.
async fn update(
    updater: &Updater,
    is_first: bool,
    mut show: impl FnMut(Progress<'_>) + Send,
) -> Result<Report, Error> {
    let mut unchanged = String::new();
    let news = |progress: Progress<'_>| match progress {
        Progress::Skipped(file) if !is_first => file.clone_into(&mut unchanged),
        Progress::Warned(warning) if warning.source == unchanged => {}
        Progress::Started(_) if !is_first => {}
        _ => show(progress),
    };
    updater.update(news).await
}

fn has_news(report: &Report) -> bool {
    report.succeeded + report.failed + report.withdrawn.len() > 0 || problems(report).next().is_some()
}

fn problems(report: &Report) -> impl Iterator<Item = &str> {
    report.over_budget.then_some(OVER_BUDGET).into_iter().chain(report.index_error.as_deref())
}

fn outcome(report: &Report) -> String {
    let cost = (report.total_cost_usd > 0.0).then(|| format!(" · {}", dollars(report.total_cost_usd)));
    format!("{} in {:.1}s{}", summary(report), report.wall_clock_seconds, cost.unwrap_or_default())
}
