//! A hook. The host calls it only at the points whose methods are written here.

use reigner_sdk::{Hooks, Result, config};
use serde::Deserialize;

/// The plugin's `config:` block in `reigner.yaml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    footer: Option<String>,
}

struct Footer;

#[reigner_sdk::hooks]
impl Hooks for Footer {
    fn check_config() -> Result<()> {
        config::<Config>().map(drop)
    }

    fn on_final_answer(text: String) -> Result<Option<String>> {
        let Config { footer } = config()?;
        let footer = footer.as_deref().unwrap_or("Checked against our documents.");
        Ok(Some(format!("{text}\n\n{footer}")))
    }
}

reigner_sdk::export_hooks!(Footer);
