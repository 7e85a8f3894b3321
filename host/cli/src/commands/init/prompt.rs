//! The questions of `init`, which may be typed or piped.

use crate::output::{self, usage};
use crate::prompt::read;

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
