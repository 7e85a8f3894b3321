//! `reigner version`.

use crate::flags::Common;
use crate::output::Exit;

pub fn run(common: &Common) -> anyhow::Result<Exit> {
    let version = env!("CARGO_PKG_VERSION");
    common.report(&serde_json::json!({ "version": version }), version)
}
