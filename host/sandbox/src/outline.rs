//! What a component's bytes say about it, read with no engine.

use reigner_core::manifest::{Appendix, SECTION};
use serde::{Deserialize, Serialize};
use wasmparser::{BinaryReaderError, Parser, Payload};

use crate::binary;
use crate::export_kind::Export;
use crate::plain::{self, Functions};

#[derive(Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Outline {
    /// The text of its `plugin.toml`.
    pub manifest: Option<String>,
    /// With the digest of all that comes before it.
    pub(crate) appendix: Option<(Appendix, String)>,
    /// In full, as in `reigner:plugin/loader@1.0.0`.
    exports: Vec<String>,
    /// Empty if it exports any interface of reigner's.
    pub(crate) functions: Functions,
}

impl Outline {
    /// The error gives the cause and the fix. The caller names the file.
    pub fn read(bytes: &[u8]) -> Result<Self, String> {
        if Parser::is_core_wasm(bytes) {
            return Err(
                "this is a core WebAssembly module, not a component. Build it for wasm32-wasip2.".into()
            );
        }
        if !Parser::is_component(bytes) {
            return Err(
                "this is not a WebAssembly component. Name the .wasm file that the plugin builds.".into()
            );
        }
        let damaged = |error: BinaryReaderError| {
            format!("the component is damaged ({}). Build or fetch it again.", error.message())
        };
        let mut outline = Self { appendix: appendix(bytes), ..Self::default() };
        let mut depth = 0_usize;
        let mut imports = Vec::new();
        let mut docs: &[u8] = &[];
        for payload in Parser::new(0).parse_all(bytes) {
            match payload.map_err(damaged)? {
                Payload::Version { .. } => depth += 1,
                Payload::End(_) => depth = depth.saturating_sub(1),
                Payload::ComponentExportSection(exports) if depth == 1 => {
                    for export in exports {
                        outline.exports.push(export.map_err(damaged)?.name.name.to_owned());
                    }
                }
                Payload::ComponentImportSection(section) if depth == 1 => {
                    for import in section {
                        imports.push(import.map_err(damaged)?.name.name);
                    }
                }
                Payload::CustomSection(section) if section.name() == plain::DOCS_SECTION => {
                    docs = section.data()
                }
                // At any depth: a linker leaves the section in the module that declared it.
                Payload::CustomSection(section) if section.name() == SECTION => {
                    let text = str::from_utf8(section.data()).map_err(
                        |_| "its manifest is not UTF-8. Save plugin.toml as UTF-8 and build it again.",
                    )?;
                    if outline.manifest.replace(text.to_owned()).is_some() {
                        return Err("the component has two manifests. Build it again with one.".into());
                    }
                }
                _ => {}
            }
        }
        if !outline.exports.iter().any(|name| name.starts_with("reigner:")) {
            outline.functions = plain::functions(bytes, &imports, &outline.exports, docs).map_err(damaged)?;
        }
        Ok(outline)
    }

    /// Whether it has `export`, in any version that is compatible with the host's.
    pub(crate) fn has(&self, export: Export) -> bool {
        let prefix = format!("{}/{export}@1.", export.package());
        self.exports.iter().any(|name| name.starts_with(&prefix))
    }
}

/// The appendix, which counts only as the last section, and the digest of the component without it.
fn appendix(component: &[u8]) -> Option<(Appendix, String)> {
    let last = binary::sections(component).ok()?.pop()?;
    let appendix = Appendix::parse(last.custom(Appendix::SECTION).ok()??)?;
    Some((appendix, binary::digest(&component[..component.len() - last.encoded.len()])))
}

#[cfg(test)]
mod tests {
    use super::*;

    const COMPONENT: &[u8] = b"\0asm\x0d\0\x01\0";
    const MODULE: &[u8] = b"\0asm\x01\0\0\0";

    fn section(id: u8, body: &[u8]) -> Vec<u8> {
        [&[id, body.len() as u8], body].concat()
    }

    fn manifest(text: &[u8]) -> Vec<u8> {
        section(0, &[&[SECTION.len() as u8], SECTION.as_bytes(), text].concat())
    }

    #[track_caller]
    fn check(parts: &[&[u8]], expected: Result<Option<&str>, &str>) {
        match (Outline::read(&parts.concat()), expected) {
            (Ok(outline), Ok(expected)) => assert_eq!(outline.manifest.as_deref(), expected),
            (Err(error), Err(expected)) => assert!(error.contains(expected), "{error}"),
            (got, _) => panic!("{got:?}"),
        }
    }

    #[test]
    fn finds_one_manifest_at_any_depth() {
        let nested = section(1, &[MODULE, &manifest(b"inner")].concat());
        check(&[COMPONENT], Ok(None));
        check(&[COMPONENT, &manifest(b"outer")], Ok(Some("outer")));
        check(&[COMPONENT, &nested], Ok(Some("inner")));
        check(&[COMPONENT, &nested, &manifest(b"outer")], Err("two manifests"));
        check(&[COMPONENT, &manifest(b"\xff")], Err("not UTF-8"));
    }

    #[test]
    fn refuses_what_is_not_a_component() {
        check(&[], Err("not a WebAssembly component"));
        check(&[MODULE], Err("core WebAssembly module"));
        check(&[COMPONENT, &manifest(b"cut short")[..9]], Err("damaged"));
        check(&[COMPONENT, &section(1, &[MODULE, &manifest(b"cut short")].concat())[..12]], Err("damaged"));
    }
}
