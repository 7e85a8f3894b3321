//! `reigner plugin publish`.

use std::path::{Path, PathBuf};

use reigner_core::config::CONFIG_FILE;
use reigner_core::env::Env;
use reigner_packages::{OnConflict, Reference, SigningKey};
use reigner_workshop::author::{Published, Release};

use crate::flags::Common;
use crate::output::{self, Exit, one_line, ticked};
use crate::password;

#[derive(clap::Args)]
#[command(after_help = "A private registry takes Docker's login, or REIGNER_REGISTRY_TOKEN, or \
                        REIGNER_REGISTRY_USER and REIGNER_REGISTRY_PASSWORD.")]
pub struct Flags {
    /// The component, or a plugin's folder
    file: PathBuf,
    /// Where to put it: oci://registry/name:tag
    #[arg(value_name = "REF")]
    reference: String,
    /// Sign with this private key. Its password comes from COSIGN_PASSWORD, or is asked for
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Replace a tag that holds another component
    #[arg(long)]
    force: bool,
}

pub async fn run(flags: &Flags, common: &Common) -> anyhow::Result<Exit> {
    let reference: Reference = flags.reference.parse().map_err(reigner::Error::from)?;
    reigner_workshop::author::before_publish(&flags.file).await?;
    let release = Release::read(&flags.file)?;
    let key = flags.key.as_deref().map(|file| SigningKey::load(file, || password::existing(file)));
    let key = key.transpose().map_err(reigner::Error::from)?;
    let on_conflict = if flags.force { OnConflict::Replace } else { OnConflict::Refuse };
    let published = release.publish(reference, on_conflict, key.as_ref(), &variables(common)?).await?;
    if let Some(tag) = published.reference.tag().filter(|tag| contradicts(tag, &published.version)) {
        output::warning(&format!(
            "the tag is {tag}, but the plugin's manifest says version {}",
            published.version
        ));
    }
    common.report(&published, summary(&published))
}

/// The process's variables with the project's `.env`, or outside a project with the current folder's.
fn variables(common: &Common) -> anyhow::Result<Env> {
    let here = std::env::current_dir()?;
    let start = common.config.as_ref().map_or_else(|| here.clone(), |config| here.join(config));
    let is_project =
        |folder: &&Path| folder.join(CONFIG_FILE).is_file() || (start.is_file() && folder.is_dir());
    Ok(start.ancestors().find(is_project).map_or_else(|| Env::without_project(&here), Env::of_project)?)
}

/// Whether `tag` reads as a version, and as another one. `1.2` may stand for `1.2.0`.
fn contradicts(tag: &str, version: &str) -> bool {
    let numbers = |text: &str| -> Vec<u64> {
        let parts = text.trim_start_matches('v').split(['.', '-', '+', '_']);
        parts.map_while(|part| part.parse().ok()).collect()
    };
    numbers(tag).into_iter().zip(numbers(version)).any(|(tagged, declared)| tagged != declared)
}

fn summary(published: &Published) -> String {
    let Published { reference, name, version, digest, component, unchanged, signer } = published;
    let signer = signer.as_ref().map_or(String::new(), |signer| format!("\n  signer     {signer}"));
    let verb = if *unchanged { "Already published" } else { "Published" };
    ticked(format_args!(
        "{verb}: {name} {} at {reference}\n  digest     {digest}\n  component  {component}{signer}\n  \
         Add it to a project with `reigner plugin add {reference}`.",
        one_line(version)
    ))
}
