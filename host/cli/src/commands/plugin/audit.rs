//! `reigner plugin audit`.

use console::style;
use reigner_workshop::audit::{self, PluginUse};
use serde_json::json;

use crate::flags::Common;
use crate::layout;
use crate::output::{self, Exit, one_line};

#[derive(clap::Args)]
pub struct Flags {
    /// Only this plugin
    #[arg(value_name = "NAME|REF")]
    plugin: Option<String>,
}

pub fn run(flags: &Flags, common: &Common) -> anyhow::Result<Exit> {
    let mut plugins = audit::summarise(&common.project()?)?;
    if let Some(wanted) = &flags.plugin {
        plugins.retain(|plugin| plugin.name.as_ref() == Some(wanted) || plugin.reference == *wanted);
    }
    if common.json {
        output::json(&json!({ "plugins": plugins }))?;
    } else if plugins.is_empty() {
        let whom =
            flags.plugin.as_ref().map_or("any plugin".to_owned(), |name| format!("`{}`", one_line(name)));
        output::line(format!("No use or denial is recorded for {whom}."))?;
    } else {
        for (index, plugin) in plugins.iter().enumerate() {
            if index > 0 {
                output::line("")?;
            }
            show(plugin)?;
        }
    }
    Ok(Exit::Done)
}

fn show(plugin: &PluginUse) -> std::io::Result<()> {
    let reference = one_line(&plugin.reference);
    let (Some(name), Some(component)) = (&plugin.name, &plugin.component) else {
        return output::line(format!(
            "{}\nIt has used nothing, and been denied nothing.",
            style(reference).bold()
        ));
    };
    output::line(format!(
        "{}  {reference}  component {:.19}",
        style(one_line(name)).bold(),
        one_line(component)
    ))?;
    let mut rows = Vec::new();
    for (outcome, tallies) in [("used", &plugin.used), ("denied", &plugin.denied)] {
        rows.extend(tallies.iter().map(|tally| {
            let target = tally.target.clone().unwrap_or_default();
            let last = tally.last.format("%Y-%m-%d %H:%M");
            [outcome.to_owned(), tally.capability.clone(), target, tally.count.to_string(), last.to_string()]
        }));
    }
    layout::table(["outcome", "capability", "target", "times", "last (UTC)"], 2, &rows)
}
