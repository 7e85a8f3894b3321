//! The loader for PowerPoint 97-2003 presentations. Record numbers are those of [MS-PPT] 2.13.24.

mod formatting;
mod records;
mod shapes;
mod show;
mod text;

use reigner_compound::{Bytes, Compound};
use reigner_package::{OLE_SIGNATURE, damaged, locked};
use reigner_sdk::{Document, Failure, Loader, Result, Source};

use crate::records::Directory;

const MAIN_STREAM: &str = "PowerPoint Document";
/// What the stream that points to the newest save has in place of its usual token.
const ENCRYPTED_TOKEN: u32 = 0xf3d1_c4df;

struct Ppt;

impl Loader for Ppt {
    const EXTENSIONS: &str = include_str!("../extensions.txt");

    fn load(_: &Source, bytes: Vec<u8>) -> Result<Document> {
        if bytes.starts_with(b"PK") {
            return Ok(Document::read_as("pptx"));
        }
        if !bytes.starts_with(OLE_SIGNATURE) {
            return Err(not_powerpoint());
        }
        let mut compound = Compound::open(bytes)?;
        let user = compound.optional("Current User")?;
        if compound.has("EncryptedPackage") || user.u32_at(12) == Some(ENCRYPTED_TOKEN) {
            return Err(locked());
        }
        // Only PowerPoint 95 writes a header stream.
        if !compound.has(MAIN_STREAM) || compound.has("Header") {
            return Err(not_powerpoint());
        }
        let stream = compound.stream(MAIN_STREAM)?;
        let directory = user.size_at(16).and_then(|newest| Directory::read(&stream, newest));
        let mut document = show::read(&directory.ok_or_else(|| damaged("its directory is unreadable"))?)?;
        compound.describe(&mut document);
        Ok(document)
    }
}

reigner_sdk::export_loader!(Ppt);

fn not_powerpoint() -> Failure {
    Failure::InvalidInput(
        "it is empty, damaged or not a PowerPoint 97-2003 presentation. Open it and save it as .pptx, or give it the \
         extension of its real format."
            .into(),
    )
}
