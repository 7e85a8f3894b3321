//! `reigner plugin keygen`.

use std::path::PathBuf;

use reigner_packages::SigningKey;
use serde_json::json;

use crate::flags::Common;
use crate::output::{self, Exit, usage};
use crate::password;

#[derive(clap::Args)]
#[command(after_help = "The password comes from COSIGN_PASSWORD, or is asked for on a terminal.")]
pub struct Flags {
    /// Write NAME.key and NAME.pub
    #[arg(default_value = "cosign")]
    name: PathBuf,
}

pub fn run(flags: &Flags, common: &Common) -> anyhow::Result<Exit> {
    let mut name = flags.name.clone();
    if name.is_dir() || name.to_string_lossy().ends_with(std::path::is_separator) {
        name.push("cosign");
    } else if name.extension().is_some_and(|extension| extension == "key" || extension == "pub") {
        name.set_extension("");
    }
    let [private, public] = ["key", "pub"].map(|extension| name.with_added_extension(extension));
    if let Some(taken) = [&private, &public].into_iter().find(|file| file.symlink_metadata().is_ok()) {
        return Err(usage(format!(
            "{} already exists, and a key is never overwritten. Choose another name: reigner plugin keygen NAME",
            taken.display()
        )));
    }

    let password = password::new()?;
    let signer = SigningKey::create(&private, &public, &password)?.signer();
    let private = private.to_string_lossy();
    let public = public.to_string_lossy();
    if password.is_empty() {
        output::warning(&format!(
            "{private} has no password, so whoever can read it can sign. COSIGN_PASSWORD gives a new key one"
        ));
    }
    let text = format!(
        "Private key  {private}  (keep it secret; sign with `reigner plugin publish --key`)\n\
         Public key   {public}  (list it under `trust:` in each project's reigner.yaml)\n\
         Signer       {signer}"
    );
    let result = json!({ "private_key": private, "public_key": public, "signer": signer });
    common.report(&result, output::inert(&text))
}
