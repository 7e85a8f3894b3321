//! Puts a manifest into a component.

use std::fs;
use std::path::Path;

use reigner::Error;
use reigner_core::config::ConfigError;
use reigner_core::files::read_text;
use reigner_core::manifest::{Manifest, SECTION};
use reigner_sandbox::Inspection;
use wasm_encoder::{ComponentSection, CustomSection};
use wasmparser::{BinaryReader, BinaryReaderError, Parser};

use super::Scratch;
use crate::template;

const HEADER_BYTES: usize = 8;
const CUSTOM_SECTION: u8 = 0;

/// Writes `component` to `out` with `manifest` in it. Nothing is compiled or run.
pub fn pack(component: &Path, manifest: &Path, out: &Path) -> Result<Inspection, Error> {
    let manifest = read_manifest(manifest)?;
    let bytes = fs::read(component).map_err(|error| ConfigError::in_file(component, error))?;
    let packed = with_manifest(&bytes, &manifest).map_err(|cause| ConfigError::in_file(component, cause))?;
    let inspection = Scratch::holding(&packed)?.inspect(component)?;
    template::write(out, &packed)?;
    Ok(Inspection { reference: out.display().to_string(), ..inspection })
}

/// The text of a `plugin.toml` that is known to be good.
pub(super) fn read_manifest(path: &Path) -> Result<String, ConfigError> {
    let text = read_text(path).map_err(|error| ConfigError::in_file(path, error))?;
    Manifest::parse(&text).map_err(|cause| ConfigError::in_file(path, cause))?;
    Ok(text)
}

/// `component` with `manifest` in place of any at its top level. One that a linker left in an inner module stays,
/// and the sandbox then refuses the pair.
pub(super) fn with_manifest(component: &[u8], manifest: &str) -> Result<Vec<u8>, String> {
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
    let mut packed = without_manifest(component)
        .map_err(|error| format!("the component is damaged ({}). Build it again.", error.message()))?;
    CustomSection { name: SECTION.into(), data: manifest.as_bytes().into() }.append_to_component(&mut packed);
    Ok(packed)
}

fn without_manifest(component: &[u8]) -> Result<Vec<u8>, BinaryReaderError> {
    let mut reader = BinaryReader::new(component, 0);
    let mut kept = reader.read_bytes(HEADER_BYTES)?.to_vec();
    while !reader.eof() {
        let start = reader.current_position();
        let id = reader.read_u8()?;
        let mut body = reader.read_reader()?;
        if id != CUSTOM_SECTION || body.read_unlimited_string()? != SECTION {
            kept.extend_from_slice(&component[start..reader.current_position()]);
        }
    }
    Ok(kept)
}
