//! Questions on stderr, with one line of stdin for each answer, whether it is typed or piped.

use std::io::{self, BufRead, IsTerminal, Read, Write};

use crate::output::{self, usage};

const MAX_ANSWER_BYTES: usize = 16_000;

/// The next answer, or `None` if stdin has ended.
fn read(prompt: &str) -> anyhow::Result<Option<String>> {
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

/// Asks until `accept` takes an answer. `None` if stdin had ended before the first.
pub fn optional<T>(
    prompt: &str,
    mut accept: impl FnMut(&str) -> Result<T, String>,
) -> anyhow::Result<Option<T>> {
    let Some(mut answer) = read(prompt)? else { return Ok(None) };
    loop {
        match accept(&answer) {
            Ok(value) => return Ok(Some(value)),
            Err(cause) => output::warning(&cause),
        }
        answer = read(prompt)?.ok_or_else(|| ended(prompt))?;
    }
}

/// Asks until `accept` takes an answer.
pub fn required<T>(prompt: &str, accept: impl FnMut(&str) -> Result<T, String>) -> anyhow::Result<T> {
    optional(prompt, accept)?.ok_or_else(|| ended(prompt))
}

/// Asks for one of `options`, by its word or the start of it. An empty answer takes the first.
pub fn choice<T: Copy>(question: &str, options: &[(&str, T)]) -> anyhow::Result<T> {
    let words: Vec<_> = options.iter().map(|(word, _)| *word).collect();
    required(&format!("{question} ({}) [{}]", words.join("/"), words[0]), |answer| {
        let found = options.iter().find(|(word, _)| word.starts_with(&answer.to_lowercase()));
        found.map(|(_, value)| *value).ok_or_else(|| format!("answer with one of: {}", words.join(", ")))
    })
}

fn ended(prompt: &str) -> anyhow::Error {
    usage(format!(
        "stdin ended with no answer to \"{}\"\n  Nothing was written. Give one answer to a line, or use --blank, \
         --recipe document_qa or --root NAME=PATH, which ask nothing.",
        prompt.trim()
    ))
}
