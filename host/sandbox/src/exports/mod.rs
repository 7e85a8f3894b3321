//! What a plugin can be: one file for each exported interface, which implements core's trait for it.

mod convert;
mod extractor;
mod loader;

use reigner_core::config::Pipeline;

pub use extractor::WasmExtractor;
pub use loader::WasmLoader;

#[derive(Clone, Copy, Debug)]
pub enum Export {
    Loader,
    Extractor,
}

impl Export {
    /// The interface's name in `wit/exports.wit`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Loader => "loader",
            Self::Extractor => "extractor",
        }
    }

    /// Says where `setting` goes. It shows the whole entry, since a bundled plugin may not have one yet.
    pub fn setting(self, reference: &str, setting: &str) -> String {
        let (file, key, first) = match self {
            Self::Loader => (Pipeline::FILE, "loaders", "- "),
            Self::Extractor => (Pipeline::FILE, "extractor", ""),
        };
        let plain = reference.chars().all(|c| c.is_alphanumeric() || "./_-".contains(c));
        let reference =
            if plain { reference.to_owned() } else { serde_json::Value::from(reference).to_string() };
        let next = " ".repeat(first.len());
        format!("write in {file}:\n\n      {key}:\n        {first}use: {reference}\n        {next}{setting}")
    }
}
