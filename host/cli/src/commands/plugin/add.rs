//! `reigner plugin add`.

use std::io;

use console::style;
use reigner_core::config::{Grant, Origin, PluginEntry, SecretGrant};
use reigner_workshop::adopt::{Added, Offer, Packages};

use crate::flags::Common;
use crate::output::{self, Exit, one_line, ticked};
use crate::plugin_view::{self, row, value};
use crate::{pin_view, prompt};

#[derive(clap::Args)]
pub struct Flags {
    /// oci://registry/name:tag, a .wasm file, a plugin's folder, or a bundled plugin's name
    #[arg(value_name = "REF|FILE")]
    plugin: String,
    /// Grant what it asks for by name, and ask nothing. Folders and open choices are left for you to write
    #[arg(short, long)]
    yes: bool,
}

pub async fn run(flags: &Flags, common: &Common) -> anyhow::Result<Exit> {
    let offer = Packages::open(common.project()?)?.offer(&flags.plugin).await?;
    let mut grant = offer.plain_grant();
    if !offer.is_present() {
        show(&plugin_view::component(&offer.plugin, offer.pin()), common)?;
        if !flags.yes && prompt::is_attended() && !offer.places.is_empty() {
            choose(&offer, &mut grant)?;
        }
        show(&proposal(&offer, &grant)?, common)?;
        let reason = format!("adding `{}` lets it run in this project", offer.plugin.name);
        if !flags.yes && !prompt::is_approved("Add it, with this grant?", &reason)? {
            return Ok(Exit::Failed);
        }
    }
    let added = offer.accept(&grant).await?;
    common.report(&added, summary(&added))
}

/// Prints what is to be decided on. With `--json`, stdout is kept for the result.
pub(super) fn show(text: &str, common: &Common) -> io::Result<()> {
    if common.json {
        output::aside(format_args!("{text}\n"));
        return Ok(());
    }
    output::line(format_args!("{text}\n"))
}

/// Asks about each request that leaves something to the project. An empty answer grants nothing.
fn choose(offer: &Offer, grant: &mut Grant) -> anyhow::Result<()> {
    let Some(asked) = &offer.plugin.requested else { return Ok(()) };
    if let Some(request) = asked.http.iter().find(|request| request.origin.is_none()) {
        ask(offer, grant, "Which origins may it reach?", |grant, answer| {
            for origin in answer.split([' ', ',']).filter(|word| !word.is_empty()) {
                grant.http.push(request.grant(origin.parse()?));
            }
            Ok(())
        })?;
    }
    for request in asked.named_secrets() {
        let name = &request.env;
        if grant.http.is_empty() || grant.secrets.iter().any(|secret| secret.env == *name) {
            continue;
        }
        let question = match request.header {
            Some(_) => format!("Where is {name} sent? Give an origin"),
            None => {
                format!("Where is {name} sent? Give an origin, then a header unless it is a bearer token")
            }
        };
        ask(offer, grant, &question, |grant, answer| {
            let (origin, header) = answer.split_once(' ').unwrap_or((answer, ""));
            let origin: Origin = origin.parse()?;
            if grant.http.iter().all(|http| http.origin != origin) {
                return Err(format!("it may not reach {origin}. Give one of its origins."));
            }
            let requested = request.grant(origin);
            grant.secrets.push(match header.trim() {
                "" => requested,
                header => SecretGrant { header: header.to_owned(), prefix: String::new(), ..requested },
            });
            Ok(())
        })?;
    }
    for (verb, paths) in [("read", &asked.read), ("change", &asked.write)] {
        for path in paths {
            let question = format!("Which folder, from the project's, may it {verb} as {path}?");
            ask(offer, grant, &question, |grant, answer| {
                let folders = if verb == "read" { &mut grant.read } else { &mut grant.write };
                folders.insert(path.clone(), answer.trim_matches(['"', '\'']).into());
                Ok(())
            })?;
        }
    }
    Ok(())
}

/// Takes an answer only if the project would start with it.
fn ask(
    offer: &Offer,
    grant: &mut Grant,
    question: &str,
    apply: impl Fn(&mut Grant, &str) -> Result<(), String>,
) -> anyhow::Result<()> {
    let wider = prompt::skippable(&format!("{} [none]", value(question)), |answer| {
        let mut wider = grant.clone();
        apply(&mut wider, answer)?;
        offer.under(&wider).map(|_| wider).map_err(|error| error.to_string())
    })?;
    if let Some(wider) = wider {
        *grant = wider;
    }
    Ok(())
}

fn proposal(offer: &Offer, grant: &Grant) -> anyhow::Result<String> {
    if offer.places.is_empty() {
        return Ok("The project lists it already, so it would only be pinned.".to_owned());
    }
    let places = offer.places.iter().map(|export| {
        let (file, keys) = export.place();
        format!("`{}` in {file}", keys.join("."))
    });
    let replaces = offer.replaces.iter().flat_map(|old| row("replaces", vec![old.reference.to_string()]));
    let mut warnings = offer.under(grant)?.warnings;
    warnings.retain(|warning| !offer.plugin.warnings.contains(warning));
    let rows = [
        vec![style("To be written").bold().to_string()],
        row("entry", places.collect()),
        replaces.collect(),
        row("grant", plugin_view::grant(grant)),
        plugin_view::warnings(&warnings),
    ];
    Ok(rows.concat().join("\n"))
}

fn summary(added: &Added) -> String {
    let name = one_line(&added.plugin.name);
    if added.added_as.is_empty() {
        return format!("Plugin `{name}` is already in the project. Its entry was not changed.");
    }
    let mut lines = Vec::from_iter(pin_view::lacking(&name, &added.lacking));
    if let Some(old) = &added.replaced
        && *old != PluginEntry::from(old.reference.clone())
    {
        let old = one_line(&old.reference.to_string());
        lines.push(format!("The settings of {old} are kept in the pipeline, as a comment."));
    }
    lines.push(match added.tools.as_slice() {
        [] => ticked(format_args!("Added {name}")),
        tools => ticked(format_args!("Added {name}, with the tools {}", tools.join(", "))),
    });
    lines.join("\n")
}
