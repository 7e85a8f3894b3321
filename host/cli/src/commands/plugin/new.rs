//! `reigner plugin new`.

use std::path::PathBuf;

use reigner_workshop::author::{self, Kind, Language};
use serde_json::json;

use crate::flags::Common;
use crate::output::{Exit, inert, one_line, shell_word, ticked};

#[derive(clap::Args)]
pub struct Flags {
    /// The folder to make, which also names the plugin
    dir: PathBuf,
    /// rust, python, js, ts, go or c
    #[arg(long, default_value = "rust", value_parser = language)]
    lang: Language,
    /// tool, skill, hook, loader or extractor
    #[arg(long, default_value = "tool")]
    kind: Kind,
}

/// JavaScript and TypeScript share one SDK, whose templates are in TypeScript.
fn language(name: &str) -> Result<Language, String> {
    if name.eq_ignore_ascii_case("ts") { Ok(Language::Js) } else { name.parse() }
}

pub fn run(Flags { dir, lang, kind }: &Flags, common: &Common) -> anyhow::Result<Exit> {
    let created = author::create(dir, *lang, *kind)?;
    let path = dir.display().to_string();
    let mut result = json!(created);
    result["path"] = json!(path);
    result["lang"] = json!(lang);
    result["kind"] = json!(kind);

    let word = shell_word(dir);
    let mut lines =
        vec![ticked(format_args!("Made the {kind} `{}` in {} ({lang})\n", created.name, one_line(&path)))];
    lines.extend(created.files.iter().map(|file| format!("  {}", file.display())));
    lines.push(format!("\nNext:\n  reigner plugin build {word}\n  reigner plugin test {word}"));
    lines.push(format!("\nThen add to your project's {}:\n", created.config_file));
    lines.extend(inert(&created.yaml).lines().map(|line| format!("  {line}")));
    common.report(&result, lines.join("\n"))
}
