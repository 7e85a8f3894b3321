//! Everything after the map: merging, the summary and the fields. No input is cut: a long one shrinks in stages.
//!
//! The host's own reduce cannot serve here. It knows a section's name before the map, and a topic has none until
//! after it.

use reigner_extraction::prompt::{Context, DATA_NOTICE};
use reigner_extraction::text::{GAP, length, pack};
use reigner_extraction::{Request, Section};
use reigner_sdk::{Failure, Object, Result, Value, json};

use crate::config::Config;

const NOTES_PROMPT: &str = "These notes on the fields of one document are too long to read at once. Shorten them \
    to at most {max_chars} characters by dropping repeats. Keep each file's and field's name, each distinct \
    value, and one passage for each value, letter for letter.";
const FIELDS_PROMPT: &str = "These notes were taken from all the parts of one document, in order. Fill in the \
    fields from them alone. Where notes disagree, take the value that is about the document's own subject and \
    period. For a list, gather the items from every note.";

pub struct Reducer<'a> {
    pub config: &'a Config,
    pub context: &'a Context,
}

/// A request for one text.
#[derive(Clone, Copy)]
struct Task<'a> {
    prompt: &'a str,
    section: &'a str,
    description: Option<&'a str>,
    /// Where the reply is to have the text.
    key: &'a str,
}

impl Reducer<'_> {
    /// `name` is the section's own, which differs from that of its declaration if that is a glob.
    pub fn merge(&self, name: &str, declared: &Section, fragments: &[String]) -> Result<String> {
        if let [lone] = fragments
            && declared.max_chars().is_none_or(|limit| length(lone) <= limit)
        {
            return Ok(lone.clone());
        }
        let task = self.merging(name, declared);
        self.write(task, &self.shrink(task, fragments)?, self.limit(declared))
    }

    pub fn summarize(&self, section: &Section, material: &[String]) -> Result<String> {
        let merging = self.merging(&section.name, section);
        let task = Task { prompt: &self.config.summary_prompt, key: "summary", ..merging };
        self.write(task, &self.shrink(merging, material)?, self.limit(section))
    }

    pub fn fields(&self, request: &Request<'_>, notes: &[String]) -> Result<Object> {
        let task =
            Task { prompt: NOTES_PROMPT, section: "notes on fields", description: None, key: "content" };
        let input = self.shrink(task, notes)?;
        if input.is_empty() {
            return Ok(Object::new());
        }
        let prompt = [FIELDS_PROMPT, DATA_NOTICE, &request.instructions()].join(GAP);
        self.config.common.ask(&prompt, &input, request.output_schema())
    }

    fn merging<'a>(&'a self, section: &'a str, declared: &'a Section) -> Task<'a> {
        Task {
            prompt: &self.config.reduce_prompt,
            section,
            description: declared.description(),
            key: "content",
        }
    }

    fn limit(&self, section: &Section) -> usize {
        section.max_chars().unwrap_or(self.config.reduce_input_chars)
    }

    /// `pieces` as one input that fits `reduce_input_chars`.
    fn shrink(&self, task: Task<'_>, pieces: &[String]) -> Result<String> {
        let room = self.config.reduce_input_chars;
        // Two results of a stage must fit one input, or the stages would never meet.
        let target = (room.saturating_sub(GAP.len()) / 2).max(1);
        let size = |groups: &[String]| groups.iter().map(|group| length(group)).sum::<usize>();
        let mut groups = pack(pieces, room);
        while groups.len() > 1 {
            let merged: Vec<_> =
                groups.iter().map(|it| self.write(task, it, target)).collect::<Result<_>>()?;
            let next = pack(&merged, room);
            if next.len() > 1 && size(&next) >= size(&groups) {
                return Err(Failure::Failed(format!(
                    "the model did not shorten the material for `{}`. Raise `reduce_input_chars`.",
                    task.section
                )));
            }
            groups = next;
        }
        Ok(groups.pop().unwrap_or_default())
    }

    /// Asks for at most `limit` characters, and once more if it gets more. Nothing is cut here.
    fn write(&self, task: Task<'_>, input: &str, limit: usize) -> Result<String> {
        if input.is_empty() {
            return Ok(String::new());
        }
        let Task { section, key, .. } = task;
        let prompt =
            self.context.fill(task.prompt, &[("section", section), ("max_chars", &limit.to_string())]);
        let about =
            task.description.map(|text| format!("\n\nThe section is for: {text}")).unwrap_or_default();
        let ask = |correction: &str| {
            let form = format!(r#"Reply with one JSON object: {{"{key}": "the text"}}."#);
            let prompt = format!("{prompt}{about}\n\n{DATA_NOTICE}\n\n{correction}{form}");
            self.config
                .common
                .ask(&prompt, input, shape(key, section))
                .map(|reply| text_of(&reply, key, section))
        };
        let text = ask("")?;
        if length(&text) <= limit {
            return Ok(text);
        }
        ask(&format!(
            "A first try had {} characters, and the limit is {limit}. Be briefer.\n\n",
            length(&text)
        ))
    }
}

/// A project's prompt may name the reply's key for itself.
fn keys<'a>(key: &'a str, section: &'a str) -> [&'a str; 4] {
    [key, section, "content", "summary"]
}

/// A blank text would silently lose its input, so the host has that repaired.
fn shape(key: &str, section: &str) -> Value {
    let has = |key: &str| json!({ "required": [key], "properties": { key: { "type": "string", "pattern": r"\S" } } });
    json!({
        "type": "object",
        "properties": { key: { "type": "string" } },
        "if": { "anyOf": keys(key, section).map(has) },
        "else": has(key),
    })
}

fn text_of(reply: &Object, key: &str, section: &str) -> String {
    let texts = keys(key, section).into_iter().filter_map(|key| reply.get(key)?.as_str());
    texts.map(str::trim).find(|text| !text.is_empty()).unwrap_or_default().to_owned()
}
