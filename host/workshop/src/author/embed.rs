//! Puts a manifest into a component, and after it an appendix with its README and its tools.

use std::io::ErrorKind;
use std::path::Path;

use reigner::Error;
use reigner_core::Object;
use reigner_core::config::{ConfigError, PluginEntry};
use reigner_core::files::read_text;
use reigner_core::manifest::{Appendix, Manifest, SECTION};
use reigner_sandbox::{Export, binary, config_schema, requests};
use wasm_encoder::{ComponentSection, CustomSection};
use wasmparser::{BinaryReaderError, Parser};

use super::scratch::Scratch;

const README_FILE: &str = "README.md";

/// A `plugin.toml` that is known to be good, and the README that goes with it.
pub(super) struct ManifestFiles {
    text: String,
    readme: Option<String>,
}

pub(super) fn read_manifest(path: &Path) -> Result<ManifestFiles, ConfigError> {
    let text = read_text(path).map_err(|error| ConfigError::in_file(path, error))?;
    let text = super::build_table::without_build(&text);
    let manifest = Manifest::parse(&text).map_err(|cause| ConfigError::in_file(path, cause))?;
    requests::validate(&manifest.requests).map_err(|cause| ConfigError::in_file(path, cause))?;
    if let Some(schema) = &manifest.config_schema {
        config_schema::validate(schema).map_err(|cause| ConfigError::in_file(path, cause))?;
    }
    let readme_path = path.with_file_name(manifest.readme.as_deref().unwrap_or(Path::new(README_FILE)));
    let readme = match read_text(&readme_path) {
        Err(error) if error.kind() == ErrorKind::NotFound && manifest.readme.is_none() => None,
        other => Some(other.map_err(|error| ConfigError::in_file(&readme_path, error))?),
    };
    Ok(ManifestFiles { text, readme: readme.map(shortened) })
}

fn shortened(mut readme: String) -> String {
    const MARK: &str = "\n[The rest of this README was too long to pack.]";
    if readme.len() > Appendix::MAX_README_BYTES {
        tracing::warn!("only the first {} KB of the README are packed", Appendix::MAX_README_BYTES >> 10);
        readme.truncate(readme.floor_char_boundary(Appendix::MAX_README_BYTES - MARK.len()));
        readme.push_str(MARK);
    }
    readme
}

/// `component` with this manifest and README in place of any at its top level. Its list of tools stays. A manifest
/// that a linker left in an inner module stays too, and the sandbox then refuses the pair.
pub(super) fn with_manifest(component: &[u8], files: &ManifestFiles) -> Result<Vec<u8>, String> {
    if Parser::is_core_wasm(component) {
        return Err(
            "this is a core WebAssembly module, not a component. Build it for wasm32-wasip2, or wrap \
                    it with `wasm-tools component new`."
                .to_owned(),
        );
    }
    if !Parser::is_component(component) {
        return Err(
            "this is not a WebAssembly component. Name the .wasm file that the compiler wrote.".to_owned()
        );
    }
    let (code, mut appendix) = without_appendix(component)?;
    let (mut packed, _) = without_section(&code, SECTION)?;
    CustomSection { name: SECTION.into(), data: files.text.as_bytes().into() }
        .append_to_component(&mut packed);
    appendix.readme.clone_from(&files.readme);
    Ok(with_appendix(packed, &appendix))
}

/// `component`, which errors call `shown`, with a list of the tools that it offers. It is asked with no config and, if
/// it refuses, with `test_config`.
pub(super) async fn with_tools(
    component: &[u8],
    shown: &Path,
    test_config: &Object,
) -> Result<Vec<u8>, Error> {
    let scratch = Scratch::holding(component)?;
    let plugin = scratch.inspect(shown)?;
    let (code, mut appendix) =
        without_appendix(component).map_err(|cause| ConfigError::in_file(shown, cause))?;
    appendix.tools = None;
    appendix.tools_need_config = false;
    if plugin.exports.contains(&Export::Tools) {
        let sandbox = scratch.sandbox()?;
        let mut listed = sandbox.offered_tools(&scratch.entry()).await;
        if listed.is_err() && !test_config.is_empty() {
            listed =
                sandbox.offered_tools(&PluginEntry { config: test_config.clone(), ..scratch.entry() }).await;
            appendix.tools_need_config = listed.is_ok();
        }
        appendix.tools = listed.ok();
    }
    Ok(with_appendix(code, &appendix))
}

/// `component` with the digest of the sources that it was built from.
pub(super) fn with_source(component: &[u8], source: &str) -> Result<Vec<u8>, String> {
    let (code, mut appendix) = without_appendix(component)?;
    appendix.source = Some(source.to_owned());
    Ok(with_appendix(code, &appendix))
}

/// Whether two components say that they are builds of the same sources, with the same manifest, README and tools.
pub(super) fn have_same_sources(ours: &[u8], theirs: &[u8]) -> bool {
    let described = |component: &[u8]| {
        let (code, appendix) = without_appendix(component).ok()?;
        let manifest = without_section(&code, SECTION).ok()?.1?.to_vec();
        appendix.source.is_some().then_some((manifest, appendix))
    };
    described(ours).is_some_and(|ours| Some(ours) == described(theirs))
}

fn with_appendix(mut code: Vec<u8>, appendix: &Appendix) -> Vec<u8> {
    if *appendix != Appendix::default() {
        let data = serde_json::json!(appendix).to_string().into_bytes();
        CustomSection { name: Appendix::SECTION.into(), data: data.into() }.append_to_component(&mut code);
    }
    code
}

fn without_appendix(component: &[u8]) -> Result<(Vec<u8>, Appendix), String> {
    let (code, section) = without_section(component, Appendix::SECTION)?;
    Ok((code, section.and_then(Appendix::parse).unwrap_or_default()))
}

/// `component` without its top-level custom sections of this name, and the content of the last.
fn without_section<'a>(component: &'a [u8], name: &str) -> Result<(Vec<u8>, Option<&'a [u8]>), String> {
    let damaged =
        |error: BinaryReaderError| format!("the component is damaged ({}). Build it again.", error.message());
    let sections = binary::sections(component).map_err(damaged)?;
    let mut kept = component[..binary::HEADER_BYTES].to_vec();
    let mut removed = None;
    for section in sections {
        match section.custom(name).map_err(damaged)? {
            Some(content) => removed = Some(content),
            None => kept.extend_from_slice(section.encoded),
        }
    }
    Ok((kept, removed))
}
