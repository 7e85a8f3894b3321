//! `reigner inspect plugins`.

use reigner_packages::Lock;
use reigner_supply::remote;
use serde_json::json;

use crate::flags::Common;
use crate::output::Exit;
use crate::plugin_view;

pub async fn run(common: &Common) -> anyhow::Result<Exit> {
    let project = common.project()?;
    let mut reports = Vec::new();
    let mut texts = Vec::new();
    for plugin in project.inspect_plugins().await? {
        let pin = match remote(&plugin.entry.reference)? {
            Some(reference) => Lock::load(&project.lock_file())?.get(&reference).cloned(),
            None => None,
        };
        let mut report = json!(plugin);
        report["tools"] = json!(plugin_view::entry_tools(&plugin, pin.as_ref()));
        reports.push(report);
        texts.push(plugin_view::entry(&plugin, pin.as_ref()));
    }
    let text = if texts.is_empty() { "This project uses no plugins.".to_owned() } else { texts.join("\n\n") };
    common.report(&json!({ "plugins": reports }), text)
}
