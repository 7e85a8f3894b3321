//! Finding sessions by what was said in them, and giving them names to find them by.

use rayon::prelude::*;
use serde::Deserialize;

use super::store::is_id;
use super::stored::Writer;
use super::{SessionError, SessionMeta, SessionStore, lines};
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
        if is_id(id) { stored.meta() } else { Err(stored.not_found()) }
    }

    /// Those of `sessions` that have each of `words` in their title, questions or answers, in any letter case, or whose
    /// id starts with them. Each comes with an excerpt, unless its title shows why it was found. One that fails
    /// `may_quote` is found only by its title or id.
    pub fn search(
        &self,
        sessions: Vec<SessionMeta>,
        words: &str,
        may_quote: impl Fn(&SessionMeta) -> bool,
    ) -> Vec<(SessionMeta, Option<String>)> {
        let words = words.trim().to_lowercase();
        let matched = |meta: SessionMeta| {
            let title = meta.title.as_deref().unwrap_or_default().to_lowercase();
            let missing: Vec<&str> = words.split_whitespace().filter(|word| !title.contains(word)).collect();
            if missing.is_empty() || meta.session_id.starts_with(&words) {
                return Some((meta, false, None));
            }
            let log = self.stored(&meta.session_id).read_events().ok()?;
            let said = lines::parse::<Said>(&log).filter_map(|line| {
                let Said { query, message, question, text } = line.value.ok()?;
                query.or(message).or(question).or(text)
            });
            let said = said.collect::<Vec<_>>().join("\n");
            let lower = said.to_lowercase();
            missing.iter().all(|word| lower.contains(word)).then(|| (meta, true, excerpt(&said, missing[0])))
        };
        let mut found: Vec<_> = sessions.into_par_iter().filter_map(matched).collect();
        found.retain(|(meta, is_by_text, _)| !is_by_text || may_quote(meta));
        found.into_iter().map(|(meta, _, excerpt)| (meta, excerpt)).collect()
    }

    /// Gives a session another title, unless a run has it open.
    pub fn rename(&self, id_or_prefix: &str, title: &str) -> Result<SessionMeta, SessionError> {
        let (mut writer, ..) = Writer::open(&self.resolve(id_or_prefix)?)?;
        writer.set_title(clip(title, TITLE_CHARS))?;
        Ok(writer.meta().clone())
    }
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
