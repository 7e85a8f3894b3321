//! A change to a pin, in plain words.

use console::style;
use reigner_packages::Pin;
use reigner_workshop::adopt::Change;

use crate::output::one_line;
use crate::plugin_view::{asked, grant, pin_facts, row, signer, value, warnings};

pub fn change(change: &Change) -> String {
    let title = |text: String| vec![style(value(&text)).bold().to_string()];
    let some = |label, items: Vec<String>| if items.is_empty() { items } else { row(label, items) };
    let lines = match (&change.before, &change.after) {
        (Some(before), Some(after)) => {
            let moved = |label, show: fn(&Pin) -> String| {
                let (old, new) = (show(before), show(after));
                row(label, if old == new { vec![new] } else { vec![old, format!("→ {new}")] })
            };
            let name = if before.name == after.name { "" } else { &after.name };
            let activated = change.activated.iter().flat_map(grant);
            vec![
                title(format!("{} {} → {name} {}", before.name, before.version, after.version)),
                moved("from", |pin| pin.reference.to_string()),
                moved("package", |pin| pin.digest.to_string()),
                moved("signer", signer),
                moved("exports", |pin| pin.exports.join(", ")),
                row("asks more", asked(&change.more)),
                some("asks less", asked(&change.less)),
                some("gains", activated.map(|item| format!("{item} (already in its grant)")).collect()),
            ]
        }
        (None, Some(pin)) => vec![
            title(format!("{} {} (new pin)", pin.name, pin.version)),
            row("from", vec![pin.reference.to_string()]),
            pin_facts(pin),
            row("exports", vec![pin.exports.join(", ")]),
            row("requested", asked(&pin.requests)),
        ],
        (Some(pin), None) => vec![
            title(format!("{} {} (no longer listed)", pin.name, pin.version)),
            row("from", vec![pin.reference.to_string()]),
        ],
        (None, None) => Vec::new(),
    };
    [lines.concat(), warnings(&change.warnings)].concat().join("\n")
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
