//! The outermost structure of a WebAssembly module or component.

use wasmparser::{BinaryReader, BinaryReaderError};

const HEADER_BYTES: usize = 8;

/// The id and content of each top-level section.
pub fn sections(binary: &[u8]) -> Result<Vec<(u8, &[u8])>, BinaryReaderError> {
    let mut reader = BinaryReader::new(binary, 0);
    reader.read_bytes(HEADER_BYTES)?;
    let mut sections = Vec::new();
    while !reader.eof() {
        let id = reader.read_u8()?;
        let length = reader.read_var_u32()?;
        sections.push((id, reader.read_bytes(length as usize)?));
    }
    Ok(sections)
}
