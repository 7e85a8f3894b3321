//! `reigner plugin search` and `outdated`.

use reigner_workshop::adopt::{self, Hit, Outdated, Packages, Survey};

use crate::flags::Common;
use crate::layout;
use crate::output::{self, Exit, one_line};
use crate::plugin_view::value;

pub async fn search(prefix: &str, common: &Common) -> anyhow::Result<Exit> {
    let survey = adopt::search(prefix, common.project_if_any()?.as_ref()).await?;
    if common.json {
        output::json(&survey)?;
    } else if !survey.plugins.is_empty() {
        let rows: Vec<_> = survey.plugins.iter().map(hit).collect();
        layout::table(["reference", "version", "license", "description"], 3, &rows)?;
    } else if survey.failures.is_empty() {
        output::line(format_args!("The registry lists no plugin under {}.", one_line(prefix)))?;
    }
    Ok(finish(&survey))
}

pub async fn outdated(common: &Common) -> anyhow::Result<Exit> {
    let survey = Packages::open(common.project()?)?.outdated().await;
    if common.json {
        output::json(&survey)?;
    } else if !survey.plugins.is_empty() {
        let rows: Vec<_> = survey.plugins.iter().map(behind).collect();
        layout::table(["name", "pinned", "newer", "reference to update to"], 2, &rows)?;
        output::line("\nSee what would change with `reigner plugin update REF --dry-run`.")?;
    } else if survey.failures.is_empty() {
        output::line("No registry plugin has a newer version.")?;
    }
    Ok(finish(&survey))
}

fn hit(Hit { reference, about, .. }: &Hit) -> [String; 4] {
    let cell = |text: &Option<String>| value(text.as_deref().unwrap_or_default());
    [reference.to_string(), cell(&about.version), cell(&about.license), cell(&about.description)]
}

fn behind(plugin: &Outdated) -> [String; 4] {
    let mut newer = plugin.newer.clone();
    let moved = plugin.reference.tag().filter(|_| plugin.tag_moved);
    newer.extend(moved.map(|tag| format!("the tag {tag} has moved")));
    let target = plugin.latest.as_ref().unwrap_or(&plugin.reference);
    [plugin.name.clone(), value(&plugin.version), newer.join(", "), target.to_string()]
}

/// A list with gaps is shown, but is not a success.
fn finish<T>(survey: &Survey<T>) -> Exit {
    for failure in &survey.failures {
        output::warning(failure);
    }
    if survey.failures.is_empty() { Exit::Done } else { Exit::Failed }
}
