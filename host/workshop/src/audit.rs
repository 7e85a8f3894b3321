//! The record of use, summed for each plugin.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use reigner::{Error, Project};
use reigner_core::config::PluginRef;
use reigner_sandbox::audit::{self, Line, Outcome};
use serde::Serialize;

/// What one plugin did. Each version of its bytes is counted apart.
#[derive(Debug, Default, Serialize)]
pub struct PluginUse {
    /// `None`, like `component`, if nothing is recorded for it.
    pub name: Option<String>,
    pub reference: String,
    /// The digest of the `.wasm` file.
    pub component: Option<String>,
    pub used: Vec<Tally>,
    pub denied: Vec<Tally>,
}

/// One capability, with one origin, folder or variable.
#[derive(Debug, Serialize)]
pub struct Tally {
    pub capability: String,
    pub target: Option<String>,
    pub count: u64,
    pub first: DateTime<Utc>,
    pub last: DateTime<Utc>,
}

/// Each plugin in the record, then the project's own components that are not in it. None is read or fetched.
pub fn summarise(project: &Project) -> Result<Vec<PluginUse>, Error> {
    let mut recorded = BTreeMap::<_, PluginUse>::new();
    for line in audit::read(project.root())? {
        recorded.entry((line.reference.clone(), line.digest.clone())).or_default().add(line);
    }
    let mut plugins: Vec<_> = recorded.into_values().collect();
    for listing in project.plugin_listings(&[])? {
        let reference = listing.entry.reference.to_string();
        let bundled = matches!(listing.entry.reference, PluginRef::Name(_));
        if !bundled && plugins.iter().all(|plugin| plugin.reference != reference) {
            plugins.push(PluginUse { reference, ..PluginUse::default() });
        }
    }
    Ok(plugins)
}

impl PluginUse {
    fn add(&mut self, line: Line) {
        let Line { time, plugin, reference, digest, what, .. } = line;
        self.name = Some(plugin);
        self.reference = reference;
        self.component = Some(digest);
        let tallies = if what.outcome == Outcome::Used { &mut self.used } else { &mut self.denied };
        let key = (&what.capability, &what.target);
        match tallies.binary_search_by(|tally| (&tally.capability, &tally.target).cmp(&key)) {
            Ok(index) => {
                let tally = &mut tallies[index];
                tally.count = tally.count.saturating_add(what.count);
                tally.first = tally.first.min(time);
                tally.last = tally.last.max(time);
            }
            Err(index) => {
                let audit::Use { capability, target, count, .. } = what;
                tallies.insert(index, Tally { capability, target, count, first: time, last: time });
            }
        }
    }
}
