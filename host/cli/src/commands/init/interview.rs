//! What `init` asks.

use reigner_core::config::CitationMode;
use reigner_workshop::init::{Corpus, Interview, Roots};

use super::prompt;
use crate::output::aside;

pub fn about_documents() -> anyhow::Result<Interview> {
    let words = |answer: &str| match answer {
        "" => Err("this needs an answer; a sentence is enough".to_owned()),
        _ => Ok(answer.to_owned()),
    };
    let documents = prompt::required("\n1/4 What are the documents?", words)?;
    let questions = prompt::required("\n2/4 What will people ask about them?", words)?;
    aside("\n3/4 Do the documents share a shape?");
    aside("  mixed    they differ in kind, or are very long");
    aside("  uniform  each has the same parts, as invoices do");
    let corpus = prompt::choice("Corpus", &[("mixed", Corpus::Mixed), ("uniform", Corpus::Uniform)])?;
    aside("\n4/4 How strict about citations? If a figure has none:");
    aside("  warn     show the answer, and flag the figure");
    aside("  strict   withhold the answer");
    aside("  off      do not check");
    let modes = [CitationMode::Warn, CitationMode::Strict, CitationMode::Off];
    let citations = prompt::choice("Citations", &modes.map(|mode| (mode.as_str(), mode)))?;
    Ok(Interview { documents, questions, corpus, citations })
}

/// An empty name finishes, and so does the end of stdin.
pub fn about_repositories() -> anyhow::Result<Roots> {
    aside("Repos to explore: add one or more. Each name becomes a top-level directory for the agent.");
    aside("A path can be relative (to the new project), absolute, or ~/...");
    aside("Press Enter on an empty name to finish.");
    let mut roots = Roots::default();
    loop {
        let name = prompt::optional("  Root name:", |name| match name {
            "" => Ok(None),
            _ => roots.check_name(name).map(|()| Some(name.to_owned())),
        })?;
        let Some(name) = name.flatten() else { return Ok(roots) };
        prompt::required(&format!("  Path to '{name}':"), |path| roots.add(&name, unquoted(path)))?;
    }
}

/// A path that is dragged or pasted into a terminal often comes in quotes.
fn unquoted(path: &str) -> &str {
    ['"', '\''].iter().find_map(|quote| path.strip_prefix(*quote)?.strip_suffix(*quote)).unwrap_or(path)
}
