//! `reigner version`.

use crate::flags::Common;
use crate::output::{self, Exit};

pub fn run(common: &Common) -> anyhow::Result<Exit> {
    let version = env!("CARGO_PKG_VERSION");
    match common.json {
        true => output::json(&serde_json::json!({ "version": version }))?,
        false => output::line(version)?,
    }
    Ok(Exit::Done)
}
