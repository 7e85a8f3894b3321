//! Shows a running ingest: a bar and messages for people, or events for programs.

use std::io;
use std::time::{Duration, Instant};

use reigner::{Event, EventKind, PassedOver, PassedOverReason, Progress, Report};
use serde_json::{Value, json};

use crate::output::{self, count, short_path};

const LOG_EVERY: Duration = Duration::from_secs(5);

/// A progress bar on a terminal, with each failure and warning printed as it happens.
pub fn for_people() -> impl FnMut(Progress<'_>) + Send {
    let bar = output::progress_bar();
    let mut last_line = Instant::now();
    move |progress| match progress {
        Progress::Started(total) => {
            bar.set_length(total as u64);
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        Progress::Scanned { source, done, total } => {
            bar.set_message(scanned(source, done, total));
            // A log gets a line now and then, so that a long wait is explained.
            if bar.is_hidden() && last_line.elapsed() > LOG_EVERY {
                output::status(&scanned(source, done, total));
                last_line = Instant::now();
            }
        }
        // There may be a great many of these, and each passes too quickly for its name to be read.
        Progress::Skipped(_) => bar.inc(1),
        Progress::Compiled(file) | Progress::Wordless(file) => {
            bar.set_message(short_path(file));
            bar.inc(1);
        }
        Progress::Failed(failure) => {
            output::error(&format!("{}: {}", short_path(&failure.source), failure.message));
            bar.inc(1);
        }
        Progress::Warned(warning) => {
            output::warning(&format!("{}: {}", short_path(&warning.source), warning.message))
        }
        Progress::Indexing => bar.set_message("indexing"),
        _ => {}
    }
}

fn scanned(source: &str, done: usize, total: usize) -> String {
    format!("{}: OCR has read {done} of {}", short_path(source), count(total, "page"))
}

/// Counts the files that were not read, and names the first few of each kind.
pub fn warn_of_skipped(unsupported: &[String], passed_over: &[PassedOver]) {
    if !unsupported.is_empty() {
        output::warning(&format!(
            "no loader takes {}: {}",
            count(unsupported.len(), "file"),
            first_few(unsupported)
        ));
    }
    let kinds: [(_, _, fn(&str)); 4] = [
        (PassedOverReason::Secret, "secret file", output::warning),
        (PassedOverReason::LinkOutside, "outward link", output::warning),
        (PassedOverReason::Ignored, "ignored path", output::status),
        (PassedOverReason::NoWords, "wordless picture", output::status),
    ];
    for (reason, noun, show) in kinds {
        let files: Vec<_> =
            passed_over.iter().filter(|it| it.reason == reason).map(|it| it.source.clone()).collect();
        if !files.is_empty() {
            show(&format!("skipped {}: {}", count(files.len(), noun), first_few(&files)));
        }
    }
}

/// Says how to pass over a file, since one that cannot be mended would otherwise fail every run.
pub fn advise_on_failures(report: &Report) {
    if report.failures.iter().any(|failure| !failure.source.contains("://")) {
        output::status("to pass over a file for good, name it in a .reignerignore file in its folder");
    }
}

pub fn first_few(paths: &[String]) -> String {
    const SHOWN: usize = 10;
    let names: Vec<_> = paths.iter().take(SHOWN).map(|path| short_path(path)).collect();
    names.join(", ") + if paths.len() > SHOWN { ", …" } else { "" }
}

pub fn summary(report: &Report) -> String {
    let others = [
        (report.reloaded, "of them only loaded again"),
        (report.skipped, "skipped as unchanged"),
        (report.failed, "failed"),
        (report.dead_lettered, "dead-lettered"),
        (report.not_reached, "not reached"),
        (report.withdrawn.len(), "withdrawn"),
        (report.pruned.len(), "pruned"),
        (report.unsupported.len(), "with no loader"),
        (report.passed_over.len(), "passed over"),
    ];
    format!("{} ingested{}", count(report.succeeded, "document"), output::other_counts(&others))
}

pub fn dollars(amount: f64) -> String {
    if amount < 1.0 { format!("${amount:.4}") } else { format!("${amount:.2}") }
}

/// Writes an ingest as `status` and `error` events.
pub struct Events {
    session_id: String,
    seq: u64,
}

impl Events {
    pub fn new() -> Self {
        Self { session_id: format!("ingest-{:08x}", uuid::Uuid::new_v4().as_fields().0), seq: 0 }
    }

    pub fn progress(&mut self, progress: Progress<'_>) -> io::Result<()> {
        match progress {
            Progress::Started(total) => self.status(format!("found {}", count(total, "document")), json!({})),
            Progress::Compiled(file) => self.status(format!("ingested {file}"), json!({ "source": file })),
            Progress::Skipped(file) => self.status(format!("skipped {file}"), json!({ "source": file })),
            Progress::Wordless(file) => self.status(format!("no words in {file}"), json!({ "source": file })),
            Progress::Scanned { source, done, total } => {
                let more = json!({ "source": source, "pages_done": done, "pages": total });
                self.status(scanned(source, done, total), more)
            }
            Progress::Warned(warning) => {
                let message = format!("warning: {}: {}", warning.source, warning.message);
                self.status(message, json!({ "source": warning.source }))
            }
            Progress::Failed(failure) => {
                let error = format!("{}: {}", failure.source, failure.message);
                self.emit(EventKind::Error { error, recoverable: false }, json!({ "source": failure.source }))
            }
            _ => Ok(()),
        }
    }

    /// An `error` event about the ingest as a whole.
    pub fn error(&mut self, error: String) -> io::Result<()> {
        self.emit(EventKind::Error { error, recoverable: false }, json!({}))
    }

    /// A `status` event, with the fields of the object `more` added.
    pub fn status(&mut self, message: String, more: Value) -> io::Result<()> {
        self.emit(EventKind::Status { message }, more)
    }

    fn emit(&mut self, kind: EventKind, more: Value) -> io::Result<()> {
        let event = Event::new(self.seq, self.session_id.clone(), 0, kind, Default::default());
        self.seq += 1;
        let mut fields: serde_json::Map<_, _> = serde_json::from_str(&event.to_json())?;
        if let Value::Object(more) = more {
            fields.extend(more);
        }
        output::json(&fields)
    }
}

/// Names the first few of the extracted values that are not in their documents.
pub fn warn_of_untraced(fields: &[reigner::UntracedField]) {
    const SHOWN: usize = 20;
    for it in fields.iter().take(SHOWN) {
        let source = short_path(&it.source);
        output::warning(&format!(
            "{source}: not traced: {} {} = {}: {}",
            it.file, it.field, it.value, it.reason
        ));
    }
    if fields.len() > SHOWN {
        let more = count(fields.len() - SHOWN, "more value");
        output::warning(&format!("{more} not traced; `reigner inspect artifacts --entity ID` lists them"));
    }
}
