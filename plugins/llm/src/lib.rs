//! The extractor that fills a schema in one request to the model.

use std::collections::BTreeMap;

use reigner_extraction::prompt::{Context, DATA_NOTICE};
use reigner_extraction::text::{GAP, head, length};
use reigner_extraction::{Common, Draft, Keys, Request, Schema, check_at_start, invalid};
use reigner_sdk::{Extraction, Extractor, Job, Overflow, Result, Source};

const PROMPT: &str = "You are compiling the file \"{filename}\" into a reference library, where people will look \
    up facts and cite them. Write only what the document says, in its own language. Keep names, dates, figures \
    and units exactly as it gives them, and do not guess at what it leaves out.";

struct Config {
    prompt: String,
    common: Common,
}

impl Config {
    fn read() -> Result<Self> {
        let mut keys = Keys::new(reigner_sdk::config()?);
        let prompt = keys.text("prompt")?.unwrap_or_else(|| PROMPT.to_owned());
        let common = Common::read(&mut keys, Llm::MAX_INPUT_CHARS)?;
        keys.finish()?;
        Ok(Self { prompt, common })
    }
}

struct Llm;

impl Extractor for Llm {
    fn identify(source: &Source) -> Result<Option<BTreeMap<String, String>>> {
        check_at_start(source, |_| Config::read())
    }

    fn extract(job: Job) -> Result<Extraction> {
        let Config { mut prompt, common } = Config::read()?;
        let schema = Schema::read(&job.schema)?;
        let mut draft = Draft::new(&schema, &job)?;
        let text = job.document.text().replace('\x0c', GAP);
        let (input, warning) = guard(text.trim(), common.max_input_chars, common.overflow_mode)?;
        warning.into_iter().for_each(|warning| draft.warn(warning));

        let request = Request::everything(&schema);
        if !schema.sections.is_empty() && !prompt.contains("{section_spec}") {
            prompt += "\n\nSections to write:\n{section_spec}";
        }
        let prompt = Context::new(&job, &common).fill(&prompt, &[("section_spec", &request.section_spec())]);
        let prompt = [&prompt, DATA_NOTICE, &request.instructions()].join(GAP);
        draft.read(&common.ask(&prompt, input, request.output_schema())?);
        Ok(draft.finish())
    }
}

/// What to send of `text`, and the warning if it is over the limit.
fn guard(text: &str, limit: Option<usize>, mode: Overflow) -> Result<(&str, Option<String>)> {
    let size = length(text);
    let Some(limit) = limit.filter(|limit| size > *limit) else { return Ok((text, None)) };
    let cause = format!("it has {size} characters, and `max_input_chars` is {limit}");
    let fix = "Raise that, or use the `map_reduce` extractor";
    let (sent, effect) = match mode {
        Overflow::Error => return Err(invalid(format!("{cause}. {fix}."))),
        Overflow::Warn => (text, "all of it was sent".to_owned()),
        Overflow::Truncate => {
            let sent = head(text, limit);
            (sent, format!("it was truncated, and the last {} were not read", size - length(sent)))
        }
    };
    Ok((sent, Some(format!("{cause}: {effect}. {fix}"))))
}

reigner_sdk::export_extractor!(Llm);

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(limit: Option<usize>, mode: Overflow, sent: &str, said: &str) {
        let outcome = guard("élan vital 370", limit, mode);
        let (input, message) = outcome.unwrap_or_else(|error| ("", Some(error.to_string())));
        assert_eq!((input, message.is_some()), (sent, !said.is_empty()));
        assert!(message.unwrap_or_default().contains(said));
    }

    #[test]
    fn an_overflow_is_never_silent() {
        check(None, Overflow::Error, "élan vital 370", "");
        check(Some(14), Overflow::Error, "élan vital 370", "");
        check(Some(13), Overflow::Error, "", "it has 14 characters");
        check(Some(13), Overflow::Warn, "élan vital 370", "all of it was sent");
        check(Some(13), Overflow::Truncate, "élan vital", "the last 4 were not read");
    }
}
