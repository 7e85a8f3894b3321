//! The only ways in which text leaves the process: results to stdout, everything else to stderr.

use std::io::{self, Write};
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};

use console::{StyledObject, style};
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
pub use reigner_core::text::{count, inert};
use serde::Serialize;
use tokio::sync::mpsc::UnboundedSender;

/// The progress bars on stderr, which step aside for other output. They draw only on a terminal.
pub static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Takes the lines meant for stderr while a live prompt holds the terminal.
static DIVERSION: Mutex<Option<UnboundedSender<String>>> = Mutex::new(None);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    /// The work failed, in whole or in part.
    Failed = 1,
    /// The command or the config has a mistake, or the agent asked a question back.
    Usage = 2,
}

/// A mistake in the command line that the parser could not see.
pub fn usage(message: impl Into<String>) -> anyhow::Error {
    reigner::Error::Usage(message.into()).into()
}

/// Writes a line of the result. Text from documents, models and plugins must be [`inert`] already.
pub fn line(text: impl std::fmt::Display) -> io::Result<()> {
    BARS.suspend(|| writeln!(io::stdout().lock(), "{text}"))
}

/// Writes one line of JSON.
pub fn json(value: &impl Serialize) -> io::Result<()> {
    json_text(&serde_json::to_string(value)?)
}

/// Writes one line of JSON that is already text. JSON allows C1 controls raw, but a terminal acts on them.
pub fn json_text(text: &str) -> io::Result<()> {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            // Controls, line separators, and the marks that make a terminal show text in another order.
            '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                escaped += &format!("\\u{:04x}", c as u32);
            }
            _ => escaped.push(c),
        }
    }
    line(escaped)
}

/// Writes a line to stderr as it is. There is nowhere to report a failure to do so.
pub fn aside(text: impl std::fmt::Display) {
    let diversion = DIVERSION.lock().unwrap_or_else(PoisonError::into_inner).clone();
    if diversion.is_none_or(|prompt| prompt.send(text.to_string()).is_err()) {
        let _ = BARS.suspend(|| writeln!(io::stderr().lock(), "{text}"));
    }
}

/// Sends each later [`aside`] to `prompt`, for as long as that is received from.
pub fn divert(prompt: UnboundedSender<String>) {
    *DIVERSION.lock().unwrap_or_else(PoisonError::into_inner) = Some(prompt);
}

/// A progress bar that clears itself when it is dropped. It has no length yet.
pub fn progress_bar() -> ProgressBar {
    let template = ProgressStyle::with_template("{spinner} {bar:24} {pos}/{len} {wide_msg}");
    let bar = BARS.add(ProgressBar::no_length()).with_finish(ProgressFinish::AndClear);
    bar.with_style(template.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

/// A green tick or a red cross.
pub fn verdict(is_good: bool) -> StyledObject<&'static str> {
    if is_good { style("✓").green() } else { style("✗").red() }
}

/// Each count that is not zero, as in `, 2 failed, 1 pruned`, to follow the main count of a summary.
pub fn other_counts(counts: &[(usize, &str)]) -> String {
    counts
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, what)| format!(", {number} {what}"))
        .collect()
}

/// `text` after a green tick.
pub fn ticked(text: impl std::fmt::Display) -> String {
    format!("{} {text}", style("✓").green())
}

pub fn status(message: &str) {
    aside(style(inert(message)).for_stderr().dim());
}

pub fn warning(message: &str) {
    aside(format_args!("{} {}", style("warning:").for_stderr().yellow().bold(), inert(message)));
}

pub fn error(message: &str) {
    aside(format_args!("{} {}", style("error:").for_stderr().red().bold(), inert(message)));
}

/// [`inert`] `text` on one line.
pub fn one_line(text: &str) -> String {
    inert(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A file's path for people: from the current folder, if it is below it.
pub fn short_path(file: &str) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let short = Path::new(file).strip_prefix(here).ok().and_then(Path::to_str).unwrap_or(file);
    inert(short).replace('\n', " ")
}

/// `path` as one word of a command that may be pasted into a POSIX shell.
pub fn shell_word(path: &Path) -> String {
    let text = inert(&path.display().to_string());
    let text = if text.starts_with('-') { format!("./{text}") } else { text };
    let is_plain = |c: char| c.is_alphanumeric() || "./_-:".contains(c) || c == std::path::MAIN_SEPARATOR;
    if text.chars().all(is_plain) { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// A cost for people. An unknown price is never shown as nothing to pay.
pub fn cost_or_unpriced(cost: Option<f64>) -> String {
    cost.map_or_else(|| "unpriced".to_owned(), |cost| format!("${cost:.4}"))
}
