//! `reigner plugin inspect`.

use reigner_workshop::adopt;
use serde_json::json;

use crate::flags::Common;
use crate::output::Exit;
use crate::plugin_view;

pub async fn run(word: &str, common: &Common) -> anyhow::Result<Exit> {
    let (plugin, pin) = adopt::inspect(word, || common.project_if_any()).await?;
    let readme = plugin.appendix.as_ref().and_then(|appendix| appendix.readme.as_deref());
    let mut report = json!(plugin);
    report["tools"] = json!(plugin_view::known_tools(&plugin, pin.as_ref()));
    report["readme"] = json!(readme);
    if let Some(pin) = &pin {
        report["pin"] = json!(pin);
    }
    let mut parts = vec![plugin_view::component(&plugin, pin.as_ref())];
    parts.extend(readme.filter(|text| !text.trim().is_empty()).map(plugin_view::readme));
    common.report(&report, parts.join("\n\n"))
}
