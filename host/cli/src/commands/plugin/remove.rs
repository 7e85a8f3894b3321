//! `reigner plugin remove`.

use reigner_sandbox::Export;
use reigner_workshop::adopt::Packages;
use serde_json::json;

use crate::flags::Common;
use crate::output::{Exit, one_line, ticked};

pub fn run(word: &str, common: &Common) -> anyhow::Result<Exit> {
    let plugin = Packages::open(common.project()?)?.remove(word)?;
    let mut text = ticked(one_line(&format!("Removed {} ({})", plugin.name, plugin.address())));
    if plugin.listed_as.contains(&Export::Extractor) {
        text += "\nThe pipeline now uses the default extractor, `outline`.";
    }
    common.report(&json!({ "removed": plugin }), text)
}
