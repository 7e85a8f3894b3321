//! `reigner plugin add`.

use std::io;

use console::style;
use reigner_core::Object;
use reigner_core::config::{Grant, Origin, PluginEntry, SecretGrant};
use reigner_workshop::adopt::{Added, Offer, Offered, Packages, ToolChanges, settings, stated_tools};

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
    /// A value for its config. May be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    set: Vec<(String, String)>,
    /// Enable only these of its tools
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    tools: Option<Vec<String>>,
    /// Vouch that these tools of a plain component or an MCP server change nothing
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    readonly: Vec<String>,
    /// Put this before the name of each of its tools, where another plugin has the same
    #[arg(long, value_name = "TEXT", value_parser = prefix)]
    prefix: Option<String>,
}

pub async fn run(flags: &Flags, common: &Common) -> anyhow::Result<Exit> {
    let offer = Packages::open(common.project()?)?.offer(&flags.plugin).await?;
    let names = |typed: &[String]| typed.iter().map(|name| name.trim().to_owned()).collect();
    let mut entry = offer.entry();
    entry.tools = flags.tools.as_deref().map(names);
    entry.readonly = names(&flags.readonly);
    entry.prefix = flags.prefix.clone().unwrap_or_default();
    for (key, typed) in &flags.set {
        settings::set(&mut entry.config, &offer.plugin, key, typed);
    }
    if !offer.is_present() {
        show(&plugin_view::component(&offer.plugin, offer.pin()), common)?;
    }
    let asks = !flags.yes && prompt::is_attended() && !offer.places.is_empty();
    if asks {
        configure(&offer, &mut entry.config)?;
    }
    let is_server = offer.grant_server(&mut entry)?;
    if asks && !is_server {
        choose(&offer, &mut entry.grant)?;
    }
    offer.check(&entry)?;
    let is_approved = |question: &str| -> anyhow::Result<bool> {
        let reason = format!("adding `{}` lets it run in this project", offer.plugin.name);
        Ok(flags.yes || prompt::is_approved(question, &reason)?)
    };
    let mut offered = Offered::default();
    if !offer.is_present() {
        show(&to_be_written(&offer, &entry)?, common)?;
        if !is_approved("Add it, with this grant?")? {
            return Ok(Exit::Failed);
        }
        offered = offer.offered(&entry).await?;
        let stated = stated_tools(&offer.plugin).unwrap_or_default();
        let real = offered.tools.as_deref().unwrap_or_default();
        if real != stated || !offered.warnings.is_empty() {
            show(&really_offered(&offered, &entry), common)?;
        }
        let has_unseen = ToolChanges::between(&stated, real, &[&entry]).to_approve().next().is_some();
        if has_unseen && !is_approved("Add it, with these tools?")? {
            return Ok(Exit::Failed);
        }
    }
    let added = offer.accept(&entry, offered).await?;
    common.report(&added, summary(&added))
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) =
        text.split_once('=').filter(|(key, _)| !key.trim().is_empty()).ok_or("write KEY=VALUE")?;
    Ok((key.trim().to_owned(), value.to_owned()))
}

fn prefix(text: &str) -> Result<String, &'static str> {
    let is_name = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
    is_name
        .then(|| text.to_owned())
        .ok_or("write letters, digits, `_` and `-`, and start with a letter or `_`")
}

/// Asks for each setting that the plugin requires and `config` lacks.
fn configure(offer: &Offer, config: &mut Object) -> anyhow::Result<()> {
    for setting in settings::settings(&offer.plugin).iter().filter(|setting| setting.is_required) {
        if config.contains_key(&setting.key) {
            continue;
        }
        let answer = prompt::read(&value(&format!("What is its setting `{}`?", setting.key)))?;
        if let Some(typed) = answer.filter(|typed| !typed.is_empty()) {
            settings::set(config, &offer.plugin, &setting.key, &typed);
        }
    }
    Ok(())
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

fn really_offered(offered: &Offered, entry: &PluginEntry) -> String {
    let tools = offered.tools.iter().flatten().map(|tool| plugin_view::tool(tool, entry.enables(&tool.name)));
    let title = vec![style("When asked, it lists").bold().to_string()];
    [title, plugin_view::row_if_any("tools", tools.collect()), plugin_view::warnings(&offered.warnings)]
        .concat()
        .join("\n")
}

fn to_be_written(offer: &Offer, entry: &PluginEntry) -> anyhow::Result<String> {
    if offer.places.is_empty() {
        return Ok("The project lists it already, so it would only be pinned.".to_owned());
    }
    let grant = &entry.grant;
    let places = offer.places.iter().map(|export| {
        let (file, keys) = export.place();
        format!("`{}` in {file}", keys.join("."))
    });
    let replaces = offer.replaces.iter().flat_map(|old| row("replaces", vec![old.reference.to_string()]));
    let mut warnings = offer.under(grant)?.warnings;
    warnings.retain(|warning| !offer.plugin.warnings.contains(warning));
    let config = entry.config.iter().map(|(key, value)| format!("{key}: {value}"));
    let rows = [
        vec![style("To be written").bold().to_string()],
        row("entry", places.collect()),
        replaces.collect(),
        plugin_view::row_if_any("config", config.collect()),
        plugin_view::row_if_any("only tools", entry.tools.clone().unwrap_or_default()),
        plugin_view::row_if_any("read-only", entry.readonly.clone()),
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
    if !added.variables_to_set.is_empty() {
        let names = value(&added.variables_to_set.join(", "));
        lines.push(format!(
            "It reads variables that are not set. Set them in the environment or in .env: {names}"
        ));
    }
    lines.push(match added.tools.as_slice() {
        [] => ticked(format_args!("Added {name}")),
        tools => ticked(format_args!("Added {name}, with the tools {}", tools.join(", "))),
    });
    lines.join("\n")
}
