//! From a reference in a project to the bytes of a component that has the wanted export.

use std::borrow::Cow;
use std::io::ErrorKind;
use std::path::Path;

use reigner_core::config::{ConfigError, PluginRef};
use reigner_core::env::resolve_path;
use reigner_core::files::sha256;
use reigner_core::manifest::Manifest;
use reigner_core::suggest;

use crate::bundled::{self, Bundled};
use crate::cache::{Cache, Key};
use crate::exports::Export;
use crate::outline::Outline;
use crate::text;

/// A component, not yet compiled.
pub struct Code {
    /// From its manifest, or else its file.
    pub name: String,
    /// Of `bytes`, which are held so that a later edit of the file cannot run under this digest.
    pub digest: String,
    pub bytes: Cow<'static, [u8]>,
    pub bundled: Option<&'static Bundled>,
}

impl From<&'static Bundled> for Code {
    fn from(bundled: &'static Bundled) -> Self {
        let Bundled { name, digest, bytes, .. } = *bundled;
        Self { name: name.into(), digest: digest.into(), bytes: bytes.into(), bundled: Some(bundled) }
    }
}

pub fn resolve(
    reference: &PluginRef,
    export: Export,
    root: &Path,
    cache: &Cache,
) -> Result<Code, ConfigError> {
    match reference {
        PluginRef::Name(name) => from_bundle(name, export).map_err(ConfigError::new),
        PluginRef::Path(path) => from_file(&resolve_path(root, path), export, cache)
            .map_err(|cause| ConfigError::in_file(path, text::paragraph(&cause))),
        PluginRef::Oci(_) => Err(ConfigError::new(format!(
            "{reference}: this release cannot fetch from a registry. Give the path of a .wasm file."
        ))),
    }
}

fn from_bundle(name: &str, export: Export) -> Result<Code, String> {
    let fits = |bundled: &&Bundled| Outline::read(bundled.bytes).is_ok_and(|outline| outline.has(export));
    let named = bundled::ALL.iter().find(|bundled| bundled.name == name);
    if let Some(bundled) = named.filter(fits) {
        return Ok(bundled.into());
    }
    let known: Vec<&str> = bundled::ALL.iter().filter(fits).map(|bundled| bundled.name).collect();
    let (kind, advice) = (export.name(), suggest::advice(name, &known));
    Err(match named {
        Some(_) => format!("the bundled plugin `{name}` has no `{kind}` export. {advice}"),
        None => format!("there is no bundled {kind} named `{}`. {advice}", text::line(name)),
    })
}

fn from_file(path: &Path, export: Export, cache: &Cache) -> Result<Code, String> {
    if path.exists() && !path.is_file() {
        return Err("this is not a file. Name the .wasm file that the plugin builds.".into());
    }
    let bytes = std::fs::read(path).map_err(|error| match error.kind() {
        ErrorKind::NotFound => {
            format!("there is no file at {}. Build the plugin, or correct the path.", path.display())
        }
        _ => format!("the plugin cannot be read: {error}"),
    })?;
    let digest = format!("sha256:{}", sha256(&bytes));

    let key = Key::description(&[&digest, "outline"]);
    let outline = match cache.get_json(&key) {
        Some(outline) => outline,
        None => Outline::read(&bytes).inspect(|outline| cache.put_json(&key, outline))?,
    };
    let name = match &outline.manifest {
        Some(text) => {
            Manifest::parse(text).map_err(|cause| format!("its plugin.toml is refused: {cause}"))?.name
        }
        None => text::line(&path.file_stem().unwrap_or_default().to_string_lossy()),
    };
    if !outline.has(export) {
        let found = if outline.exports.is_empty() { "nothing".into() } else { outline.exports.join(", ") };
        return Err(format!(
            "plugin `{name}` has no `{kind}` export; it exports {found}. Name a component that exports \
             reigner:plugin/{kind}@1.0.0.",
            kind = export.name()
        ));
    }
    Ok(Code { name, digest, bytes: bytes.into(), bundled: None })
}
