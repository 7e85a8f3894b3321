//! `reigner plugin new`.

use std::path::PathBuf;

use console::style;
use reigner::author::{self, Kind, Language};
use serde_json::json;

use crate::flags::Common;
use crate::output::{self, Exit, inert, one_line};

#[derive(clap::Args)]
pub struct Flags {
    /// The folder to make, which also names the plugin
    dir: PathBuf,
    /// rust, python, js or c
    #[arg(long, default_value = "rust")]
    lang: Language,
    /// tool, skill, hook, loader or extractor
    #[arg(long, default_value = "tool")]
    kind: Kind,
}

pub fn run(Flags { dir, lang, kind }: &Flags, common: &Common) -> anyhow::Result<Exit> {
    let created = author::create(dir, *lang, *kind)?;
    let dir = dir.display().to_string();
    if common.json {
        let mut result = json!(created);
        (result["path"], result["lang"], result["kind"]) = (json!(dir), json!(lang), json!(kind));
        output::json(&result)?;
        return Ok(Exit::Done);
    }

    let tick = style("✓").green();
    output::line(format_args!("{tick} Made the {kind} `{}` in {} ({lang})\n", created.name, one_line(&dir)))?;
    created.files.iter().try_for_each(|file| output::line(format_args!("  {}", file.display())))?;
    let dir = shell_word(&inert(&dir));
    output::line(format_args!("\nNext:\n  reigner plugin build {dir}\n  reigner plugin test {dir}"))?;
    output::line(format_args!("\nThen add to your project's {}:\n", created.config_file))?;
    inert(&created.yaml).lines().try_for_each(|line| output::line(format_args!("  {line}")))?;
    Ok(Exit::Done)
}

/// `text` as one word of a command that is pasted into a shell.
fn shell_word(text: &str) -> String {
    let plain = |c: char| c.is_alphanumeric() || "./_-:".contains(c) || c == std::path::MAIN_SEPARATOR;
    if text.chars().all(plain) { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
