//! Merges a section's fragments into one text that fits its `max_chars`.

use serde_json::json;

use super::client::{Client, Error};
use super::options::{MapReduce, Section, fill};
use super::shape::Shape;
use super::windows::{self, SEPARATOR};

const REPLY_FORM: &str = r#"Reply with one JSON object: {"content": "the merged text"}."#;

pub struct Reducer<'a> {
    pub client: &'a Client<'a>,
    pub options: &'a MapReduce,
    pub section: &'a Section,
    /// Told of anything that is lost.
    pub warn: &'a (dyn Fn(String) + Sync),
}

impl Reducer<'_> {
    pub async fn reduce(&self, mut fragments: Vec<String>) -> Result<String, Error> {
        let max_chars = self.section.max_chars.map(usize::from);
        if let [lone] = &fragments[..]
            && max_chars.is_none_or(|limit| length(lone) <= limit)
        {
            return Ok(lone.clone());
        }
        let room = self.options.reduce_input_chars.get();
        // Two results of a stage must fit one input, or the stages would never meet.
        let stage_chars =
            (room.saturating_sub(SEPARATOR.len()) / 2).min(max_chars.unwrap_or(usize::MAX)).max(1);
        let mut inputs = windows::pack(&fragments, room);
        while inputs.len() > 1 {
            let before = size(&inputs);
            fragments.clear();
            for input in inputs {
                fragments.push(self.merge(input, stage_chars).await?);
            }
            inputs = windows::pack(&fragments, room);
            if inputs.len() > 1 && size(&inputs) >= before {
                return Err(Error::NoShorter(self.section.name.clone()));
            }
        }
        let Some(input) = inputs.pop() else { return Ok(String::new()) };
        let merged = self.merge(input, max_chars.unwrap_or(room)).await?;
        let kept = windows::head(&merged, max_chars.unwrap_or(usize::MAX), &[]);
        if kept.len() < merged.len() {
            (self.warn)(format!(
                "the section `{}` was cut from {} to {} characters, because the model twice wrote more than its \
                 `max_chars`. Raise that in the schema.",
                self.section.name,
                length(&merged),
                length(kept)
            ));
        }
        Ok(kept.to_owned())
    }

    /// Asks for a text of at most `target` characters, and once more if it is longer. It is never cut here.
    async fn merge(&self, input: String, target: usize) -> Result<String, Error> {
        let name = &self.section.name;
        let prompt = self.options.reduce_prompt.replace("{max_chars}", &target.to_string());
        let prompt = format!("{}\n\n{REPLY_FORM}", fill(&prompt, "{section}", name).map_err(Error::Options)?);
        let schema =
            json!({"type": "object", "properties": {"content": {"type": "string"}}, "required": ["content"]});
        let shape = Shape::new(schema).map_err(Error::Options)?;
        let content =
            |reply: serde_json::Value| reply["content"].as_str().unwrap_or_default().trim().to_owned();
        let mut conversation = self.client.ask(&prompt, input, self.options.retry);
        let mut text = content(conversation.json(&shape).await?);
        if length(&text) > target {
            let written = length(&text);
            conversation.correct(format!("That is {written} characters. Say it again in at most {target}."));
            let shorter = content(conversation.json(&shape).await?);
            if !shorter.is_empty() {
                text = shorter;
            }
        }
        if text.is_empty() {
            (self.warn)(format!(
                "the model merged fragments of the section `{name}` into nothing. Check the reduce prompt."
            ));
        }
        Ok(text)
    }
}

fn length(text: &str) -> usize {
    text.chars().count()
}

fn size(texts: &[String]) -> usize {
    texts.iter().map(|text| length(text)).sum()
}
