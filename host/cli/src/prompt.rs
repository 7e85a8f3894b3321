//! Questions on stderr, with one line of stdin for each answer.

use std::io::{self, BufRead, IsTerminal, Read, Write};

use crate::output::{self, usage};

/// Work that is estimated to cost more US dollars than this is not started on a terminal without asking.
pub const ASK_ABOVE: f64 = 1.0;

const MAX_ANSWER_BYTES: usize = 16_000;

/// The next answer, or `None` if stdin has ended.
pub fn read(prompt: &str) -> anyhow::Result<Option<String>> {
    // There is nowhere to report a failure to write to stderr.
    let _ = write!(io::stderr(), "{prompt} ");
    let mut line = String::new();
    let length = io::stdin().lock().take(MAX_ANSWER_BYTES as u64 + 1).read_line(&mut line);
    if !io::stdin().is_terminal() || !line.ends_with('\n') {
        output::aside("");
    }
    match length {
        Ok(0) => Ok(None),
        Ok(length) if length <= MAX_ANSWER_BYTES => {
            Ok(Some(line.trim_start_matches('\u{feff}').trim().to_owned()))
        }
        Ok(_) => Err(usage(format!("an answer may be at most {MAX_ANSWER_BYTES} bytes long"))),
        Err(error) => Err(usage(format!("cannot read an answer from stdin: {error}"))),
    }
}

/// Whether someone is there to see a question and to answer it.
pub fn is_attended() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Anything but a yes is a no.
pub fn confirm(question: &str) -> anyhow::Result<bool> {
    let answer = read(&format!("{question} [y/N]"))?.unwrap_or_default();
    Ok(matches!(answer.to_lowercase().as_str(), "y" | "yes"))
}

/// Asks until `accept` takes an answer. `None` if the answer is empty.
pub fn skippable<T>(
    prompt: &str,
    mut accept: impl FnMut(&str) -> Result<T, String>,
) -> anyhow::Result<Option<T>> {
    while let Some(answer) = read(prompt)?.filter(|answer| !answer.is_empty()) {
        match accept(&answer) {
            Ok(value) => return Ok(Some(value)),
            Err(cause) => output::warning(&cause),
        }
    }
    Ok(None)
}

/// An error if there is nobody to ask.
pub fn is_approved(question: &str, reason: &str) -> anyhow::Result<bool> {
    if !is_attended() {
        return Err(usage(format!(
            "{reason}, which needs approval, and there is no terminal to ask on\n  Nothing was changed. Review it, \
             then run the command again with --yes."
        )));
    }
    let is_approved = confirm(question)?;
    if !is_approved {
        output::status("nothing was changed");
    }
    Ok(is_approved)
}
