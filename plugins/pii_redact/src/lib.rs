//! Replaces what matches the project's patterns in tool results, citations and answers.
//!
//! It is a backstop. A pattern finds neither names nor addresses, nor a match that is split between two
//! reads of a file. The question, a call's arguments and the library on disk are left as they are.

mod redactor;

use reigner_sdk::hook::{Citation, ToolResult};
use reigner_sdk::{Hooks, Result, Value};

use crate::redactor::Redactor;

struct PiiRedact;

fn redactor() -> Result<Redactor> {
    Redactor::new(reigner_sdk::config()?)
}

#[reigner_sdk::hooks]
impl Hooks for PiiRedact {
    fn check_config() -> Result<()> {
        redactor().map(drop)
    }

    fn after_tool_call(call: ToolResult) -> Result<Option<Value>> {
        let result = redactor()?.value(&call.result);
        Ok((result != call.result).then_some(result))
    }

    fn on_citation(citation: Citation) -> Result<Option<Citation>> {
        let redactor = redactor()?;
        let mut shown = citation.clone();
        shown.value = redactor.value(&citation.value);
        shown.quote = redactor.text(&citation.quote);
        Ok((shown != citation).then_some(shown))
    }

    fn on_final_answer(text: String) -> Result<Option<String>> {
        Ok(Some(redactor()?.text(&text)))
    }
}

reigner_sdk::export_hooks!(PiiRedact);
