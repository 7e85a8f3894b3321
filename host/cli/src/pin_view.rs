//! A change to a pin, in plain words.

use console::style;
use reigner_core::manifest::ToolSummary;
use reigner_packages::Pin;
use reigner_workshop::adopt::{Change, ToolChanges};

use crate::output::one_line;
use crate::plugin_view::{asked, grant, requests, row, row_if_any, signer, tool, value, warnings};

pub fn change(change: &Change) -> String {
    let title = |text: String| vec![style(value(&text)).bold().to_string()];
    let lines = match (&change.before, &change.after) {
        (Some(before), Some(after)) => {
            let moved = |label, show: fn(&Pin) -> String| {
                let (old, new) = (show(before), show(after));
                row(label, if old == new { vec![new] } else { vec![old, format!("→ {new}")] })
            };
            let name = if before.name == after.name { "" } else { &after.name };
            let activated = change.activated.iter().flat_map(grant);
            let ToolChanges { added, changed, removed, not_enabled } = &change.tools;
            let shown = |tools: &[ToolSummary]| -> Vec<_> {
                tools.iter().map(|it| tool(it, !not_enabled.contains(&it.name))).collect()
            };
            let mut more = asked(&change.more);
            more.extend(change.tools.to_approve().map(|tool| format!("tools: give the agent {tool}")));
            vec![
                title(format!("{} {} → {name} {}", before.name, before.version, after.version)),
                moved("from", |pin| pin.reference.to_string()),
                moved("digest", |pin| pin.digest.to_string()),
                moved("signer", signer),
                moved("exports", |pin| pin.exports.join(", ")),
                if before.tools.is_none() { tools(after) } else { Vec::new() },
                row_if_any("new tools", shown(added)),
                row_if_any("changed", shown(changed)),
                row_if_any("dropped", shown(removed)),
                row("asks more", more),
                row_if_any("asks less", asked(&change.less)),
                row_if_any("gains", activated.map(|item| format!("{item} (already in its grant)")).collect()),
            ]
        }
        (None, Some(pin)) => vec![
            title(format!("{} {} (new pin)", pin.name, pin.version)),
            row("from", vec![pin.reference.to_string()]),
            row("digest", vec![pin.digest.to_string()]),
            row("signer", vec![signer(pin)]),
            row("exports", vec![pin.exports.join(", ")]),
            tools(pin),
            row("requested", requests(pin.has_manifest().then_some(&pin.requests))),
        ],
        (Some(pin), None) => vec![
            title(format!("{} {} (no longer listed)", pin.name, pin.version)),
            row("from", vec![pin.reference.to_string()]),
        ],
        (None, None) => Vec::new(),
    };
    [lines.concat(), warnings(&change.warnings)].concat().join("\n")
}

fn tools(pin: &Pin) -> Vec<String> {
    row_if_any("tools", pin.tools.iter().flatten().map(ToString::to_string).collect())
}

/// A clause for each plugin whose new tools need approval.
pub fn tools_to_approve(changes: &[Change]) -> impl Iterator<Item = String> {
    changes.iter().filter_map(|change| {
        let tools: Vec<_> = change.tools.to_approve().map(ToString::to_string).collect();
        let name = &change.after.as_ref()?.name;
        (!tools.is_empty()).then(|| value(&format!("`{name}` now offers {}", tools.join(", "))))
    })
}

/// The YAML that would give a plugin the rest of what it asks for, if it lacks anything.
pub fn lacking(name: &str, lines: &[String]) -> Option<String> {
    let yaml: String = lines.iter().map(|line| format!("\n        {}", one_line(line))).collect();
    (!lines.is_empty()).then(|| {
        format!(
            "Plugin `{name}` asks for more than it is granted. To allow that, merge this into its \
             entry. Check each origin, header and folder, since some may be examples:\n\n      grant:{yaml}\n"
        )
    })
}

/// As [`lacking`], for each of `changes`.
pub fn advice(changes: &[Change]) -> impl Iterator<Item = String> {
    changes.iter().filter_map(|change| lacking(&change.after.as_ref()?.name, &change.lacking))
}
