//! The outermost structure of a WebAssembly module or component, read with no engine.

use reigner_core::files::sha256;
use wasmparser::types::Types;
use wasmparser::{BinaryReader, BinaryReaderError, Parser, ValidPayload, Validator, WasmFeatures};

/// The magic number and the version, which come before the first section.
pub const HEADER_BYTES: usize = 8;
const CUSTOM_SECTION: u8 = 0;

#[derive(Clone, Copy)]
pub struct Section<'a> {
    pub id: u8,
    pub data: &'a [u8],
    /// The whole section as it is written: its id, its length and its data.
    pub encoded: &'a [u8],
}

impl<'a> Section<'a> {
    /// Its content, if it is a custom section with this name.
    pub fn custom(&self, name: &str) -> Result<Option<&'a [u8]>, BinaryReaderError> {
        let mut reader = BinaryReader::new(self.data, 0);
        let is_named = self.id == CUSTOM_SECTION && reader.read_unlimited_string()? == name;
        Ok(is_named.then(|| &self.data[reader.current_position()..]))
    }
}

/// The top-level sections, in order.
pub fn sections(binary: &[u8]) -> Result<Vec<Section<'_>>, BinaryReaderError> {
    let mut reader = BinaryReader::new(binary, 0);
    reader.read_bytes(HEADER_BYTES)?;
    let mut sections = Vec::new();
    while !reader.eof() {
        let start = reader.current_position();
        let id = reader.read_u8()?;
        let length = reader.read_var_u32()?;
        let data = reader.read_bytes(length as usize)?;
        sections.push(Section { id, data, encoded: &binary[start..reader.current_position()] });
    }
    Ok(sections)
}

/// The types of the outermost component. All but the code is validated; the engine checks that when it compiles it.
pub fn types(component: &[u8]) -> Result<Option<Types>, BinaryReaderError> {
    let mut validator = Validator::new_with_features(WasmFeatures::all());
    let mut outermost = None;
    for payload in Parser::new(0).parse_all(component) {
        if let ValidPayload::End(types) = validator.payload(&payload?)? {
            outermost = Some(types);
        }
    }
    Ok(outermost)
}

pub(crate) fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", sha256(bytes))
}
