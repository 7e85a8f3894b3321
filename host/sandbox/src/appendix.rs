//! Finds a component's appendix, which is its last section if it has one.

use reigner_core::manifest::Appendix;
use wasmparser::BinaryReader;

use crate::resolve::digest;

const HEADER_BYTES: usize = 8;
const CUSTOM_SECTION: u8 = 0;

/// The appendix, and the digest of the component without it.
pub fn read(component: &[u8]) -> Option<(Appendix, String)> {
    let mut reader = BinaryReader::new(component, 0);
    reader.read_bytes(HEADER_BYTES).ok()?;
    loop {
        let start = reader.current_position();
        let id = reader.read_u8().ok()?;
        let mut body = reader.read_reader().ok()?;
        if reader.eof() {
            if id != CUSTOM_SECTION || body.read_unlimited_string().ok()? != Appendix::SECTION {
                return None;
            }
            let appendix = Appendix::parse(body.read_bytes(body.bytes_remaining()).ok()?)?;
            return Some((appendix, digest(&component[..start])));
        }
    }
}
