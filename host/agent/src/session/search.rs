//! Finding sessions by what was said in them, and giving them names to find them by.

use rayon::prelude::*;
use serde::Deserialize;

use super::store::LOGS_AT_ONCE;
use super::stored::Writer;
use super::{Part, SessionError, SessionMeta, SessionStore, lines};
use crate::cut::clip;

const TITLE_CHARS: usize = 200;
const EXCERPT_CHARS: usize = 100;
/// How many words of an excerpt come before the one that was looked for.
const LEADING_WORDS: usize = 3;

/// What a person or the model said in one event. The tools' results are not searched.
#[derive(Deserialize)]
struct Said {
    query: Option<String>,
    message: Option<String>,
    question: Option<String>,
    text: Option<String>,
}

impl SessionStore {
    /// The summary of the session with this whole id.
    pub fn meta(&self, id: &str) -> Result<SessionMeta, SessionError> {
        let stored = self.stored(id);
        if self.exists(id)? { stored.meta() } else { Err(stored.not_found()) }
    }

    /// Those of `sessions` that have each of `words` in their title, questions or answers, in any letter case, or whose
    /// id starts with them. Each comes with an excerpt, unless its title shows why it was found. One that fails
    /// `may_quote` is found only by its title or id.
    pub fn search(
        &self,
        sessions: Vec<SessionMeta>,
        words: &str,
        may_quote: impl Fn(&SessionMeta) -> bool,
    ) -> Result<Vec<(SessionMeta, Option<String>)>, SessionError> {
        let words = words.trim().to_lowercase();
        let mut found = Vec::new();
        // Each with the words that its title lacks.
        let mut unread = Vec::new();
        for meta in sessions {
            let title = meta.title.as_deref().unwrap_or_default().to_lowercase();
            let missing: Vec<&str> = words.split_whitespace().filter(|word| !title.contains(word)).collect();
            if missing.is_empty() || meta.session_id.starts_with(&words) {
                found.push((meta, None));
            } else {
                unread.push((meta, missing));
            }
        }
        for unread in unread.chunks(LOGS_AT_ONCE) {
            let ids: Vec<String> = unread.iter().map(|(meta, _)| meta.session_id.clone()).collect();
            let logs = self.log.read_each(&ids, Part::Events).map_err(self.failure())?;
            let matched = unread.par_iter().zip(logs).filter_map(|((meta, missing), log)| {
                let said = said_in(&log.ok()?);
                let lower = said.to_lowercase();
                let has_all = missing.iter().all(|word| lower.contains(word));
                has_all.then(|| (meta.clone(), excerpt(&said, missing[0])))
            });
            found.extend(matched.collect::<Vec<_>>().into_iter().filter(|(meta, _)| may_quote(meta)));
        }
        found.sort_unstable_by(|(a, _), (b, _)| a.session_id.cmp(&b.session_id));
        Ok(found)
    }

    /// Gives a session another title, unless a run has it open.
    pub fn rename(&self, id_or_prefix: &str, title: &str) -> Result<SessionMeta, SessionError> {
        let (mut writer, ..) = Writer::open(&self.resolve(id_or_prefix)?)?;
        writer.set_title(clip(title, TITLE_CHARS))?;
        Ok(writer.meta().clone())
    }
}

fn said_in(log: &[u8]) -> String {
    let said = lines::parse::<Said>(log).filter_map(|line| {
        let Said { query, message, question, text } = line.value.ok()?;
        query.or(message).or(question).or(text)
    });
    said.collect::<Vec<_>>().join("\n")
}

/// A few words of `text` around the first that holds `wanted`, which is in lower case.
fn excerpt(text: &str, wanted: &str) -> Option<String> {
    let line = text.lines().find(|line| line.to_lowercase().contains(wanted))?;
    let words: Vec<&str> = line.split_whitespace().collect();
    let first =
        words.iter().position(|word| word.to_lowercase().contains(wanted))?.saturating_sub(LEADING_WORDS);
    let lead = if first > 0 { "…" } else { "" };
    Some(format!("{lead}{}", clip(&words[first..].join(" "), EXCERPT_CHARS)))
}
