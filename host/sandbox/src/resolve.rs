//! From a reference in a project to the bytes of a component that has the wanted export.

use std::borrow::Cow;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use reigner_bundled::Bundled;
use reigner_core::config::{ConfigError, PluginRef};
use reigner_core::env::resolve_path;
use reigner_core::manifest::{Appendix, Manifest};
use reigner_core::suggest;

use crate::binary::digest;
use crate::cache::{Cache, Key};
use crate::export_kind::Export;
use crate::outline::Outline;
use crate::plain::Functions;
use crate::{Pinned, Services, stamp, text};

/// The bundled plugin whose tools are those of a server.
pub const MCP_PLUGIN: &str = "mcp";

/// A component, not yet compiled.
pub struct Code {
    /// From its manifest, or else its file or repository.
    pub name: String,
    pub digest: String,
    /// Of all but its appendix, so that an edit to a README leads to no new compilation or extraction.
    pub code_digest: String,
    pub appendix: Option<Appendix>,
    pub manifest: Option<Manifest>,
    pub exports: Vec<Export>,
    /// Empty unless it is a plain component.
    pub functions: Functions,
    pub bundled: Option<&'static Bundled>,
    /// Where it is, unless it is bundled.
    path: PathBuf,
}

impl Code {
    /// A file is read only when it must be compiled. An edit since it was resolved cannot run under its digest.
    pub fn bytes(&self) -> Result<Cow<'static, [u8]>, String> {
        if let Some(bundled) = self.bundled {
            return Ok(bundled.bytes.into());
        }
        let bytes = read(&self.path)?;
        if digest(&bytes) != self.digest {
            return Err("its file changed while this command ran".into());
        }
        Ok(bytes.into())
    }

    fn new(
        outline: Outline,
        digest: String,
        path: &Path,
        bundled: Option<&'static Bundled>,
    ) -> Result<Self, String> {
        let manifest = outline.manifest.as_deref().map(Manifest::parse).transpose();
        let manifest = manifest.map_err(|cause| format!("its plugin.toml is refused: {cause}"))?;
        let name = match &manifest {
            Some(manifest) => manifest.name.clone(),
            None => text::line(&path.file_stem().unwrap_or_default().to_string_lossy()),
        };
        let exports = Export::ALL.into_iter().filter(|export| outline.has(*export)).collect();
        let functions = outline.functions;
        if functions.tools.is_empty() && !functions.left_out.is_empty() {
            return Err(format!(
                "none of its functions can be a tool. It {}",
                functions.warnings().join(" It ")
            ));
        }
        let (appendix, code_digest) = outline.appendix.unzip();
        let code_digest = code_digest.unwrap_or_else(|| digest.clone());
        let path = path.to_owned();
        let mut code =
            Self { name, digest, code_digest, appendix, manifest, exports, functions, bundled, path };
        if code.is_plain() || code.is_mcp() {
            code.exports.push(Export::Tools);
        }
        Ok(code)
    }

    pub fn is_plain(&self) -> bool {
        !self.functions.tools.is_empty()
    }

    pub fn is_mcp(&self) -> bool {
        self.bundled.is_some_and(|bundled| bundled.name == MCP_PLUGIN)
    }

    fn offers(&self, wanted: Option<Export>) -> bool {
        wanted.is_none_or(|export| self.exports.contains(&export))
    }
}

/// Finds the component, which must have the `wanted` export if one is given.
pub fn resolve(
    reference: &PluginRef,
    services: &Services,
    cache: &Cache,
    wanted: Option<Export>,
) -> Result<Code, ConfigError> {
    let named = |cause: String| format!("{reference}: {}", text::paragraph(&cause));
    let code = match reference {
        PluginRef::Name(name) => from_bundle(name, wanted),
        PluginRef::Path(path) => from_file(&resolve_path(&services.root, path), cache).map_err(named),
        PluginRef::Oci(_) => from_pin(services.pinned.get(&reference.to_string()), cache).map_err(named),
    };
    let code = code.map_err(ConfigError::new)?;
    let Some(missing) = wanted.filter(|_| !code.offers(wanted)) else { return Ok(code) };
    let belongs = |export: &Export| {
        let (file, keys) = export.place();
        format!("`{export}`, which belongs under `{}` in {file}", keys.join("."))
    };
    let found = match code.exports.as_slice() {
        [] => "no plain function, and none of reigner:plugin@1.0.0's interfaces".to_owned(),
        exports => exports.iter().map(belongs).collect::<Vec<_>>().join("; and "),
    };
    Err(ConfigError::new(format!(
        "{reference}: plugin `{}` has no `{missing}` export. It exports {found}.",
        code.name
    )))
}

pub fn from_bundle(name: &str, wanted: Option<Export>) -> Result<Code, String> {
    let code = |bundled: &'static Bundled| {
        Code::new(Outline::read(bundled.bytes)?, bundled.digest.to_owned(), Path::new(""), Some(bundled))
    };
    if let Some(bundled) = reigner_bundled::ALL.iter().find(|bundled| bundled.name == name) {
        return code(bundled);
    }
    let fitting =
        reigner_bundled::ALL.iter().filter(|bundled| code(bundled).is_ok_and(|code| code.offers(wanted)));
    let advice = suggest::advice(name, &fitting.map(|bundled| bundled.name).collect::<Vec<_>>());
    let kind = wanted.map_or_else(String::new, |export| format!(" that exports `{export}`"));
    Err(format!("there is no bundled plugin named `{}`{kind}. {advice}", text::line(name)))
}

fn from_pin(pinned: Option<&Pinned>, cache: &Cache) -> Result<Code, String> {
    let pinned = pinned.ok_or("it is not pinned. Run `reigner plugin sync` in a project that lists it.")?;
    let mut code = from_file(&pinned.file, cache)?;
    if code.digest != pinned.digest {
        return Err(format!("{} is not what was pinned. Run `reigner plugin sync`.", pinned.file.display()));
    }
    if code.manifest.is_some() {
        return Ok(code);
    }
    if !code.is_plain() {
        return Err("it has no manifest, and a published plugin needs one. Its author must add one with \
                    `reigner plugin pack`."
            .into());
    }
    // Its file is named after its digest, so it goes by its repository.
    code.name = text::line(pinned.package.rsplit('/').next().unwrap_or_default());
    Ok(code)
}

pub fn from_file(path: &Path, cache: &Cache) -> Result<Code, String> {
    if path.exists() && !path.is_file() {
        return Err("this is not a file. Name the .wasm file that the plugin builds.".into());
    }
    let key = stamp::of(path).map(|stamp| Key::description(&[&stamp, "outline 2"]));
    if let Some((digest, outline)) = key.as_ref().and_then(|key| cache.get_json::<(String, Outline)>(key)) {
        return Code::new(outline, digest, path, None);
    }
    let bytes = read(path)?;
    let digest = digest(&bytes);
    let outline = Outline::read(&bytes)?;
    if let Some(key) = &key {
        cache.put_json(key, &(&digest, &outline));
    }
    Code::new(outline, digest, path, None)
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    std::fs::read(path).map_err(|error| match error.kind() {
        ErrorKind::NotFound => {
            format!("there is no file at {}. Build the plugin, or correct the path.", path.display())
        }
        _ => format!("the plugin cannot be read: {error}"),
    })
}

#[cfg(test)]
mod tests {
    use reigner_bundled::ALL;
    use reigner_core::files::sha256;
    use reigner_core::manifest::Manifest;

    use crate::export_kind::Export;
    use crate::outline::Outline;

    #[test]
    fn the_table_of_bundled_plugins_agrees_with_the_components() {
        assert!(!ALL.is_empty());
        for bundled in ALL {
            let outline = Outline::read(bundled.bytes).unwrap();
            assert_eq!(bundled.digest, format!("sha256:{}", sha256(bundled.bytes)));
            assert_eq!(outline.has(Export::Loader), !bundled.extensions.is_empty(), "{}", bundled.name);
            assert_eq!(Manifest::parse(&outline.manifest.unwrap()).unwrap().name, bundled.name);
        }
    }
}
