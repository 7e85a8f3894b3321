//! The loader for Rich Text Format, with tracked changes accepted. A file records no pages, so blocks have none.

use reigner_blocks::decode;
use reigner_prose::real_format;
use reigner_sdk::{Document, Failure, Loader, Result, Source};

struct Rtf;

impl Loader for Rtf {
    const EXTENSIONS: &str = include_str!("../extensions.txt");

    fn load(_: &Source, bytes: Vec<u8>) -> Result<Document> {
        match real_format(&bytes) {
            // A shell on Windows saves what a program prints as UTF-16.
            Some("rtf") if matches!(bytes[0], 0xfe | 0xff) => {
                reigner_richtext::read(decode(bytes, None)?.text.as_bytes())
            }
            Some("rtf") => reigner_richtext::read(&bytes),
            Some(other) => Ok(Document::read_as(other)),
            None => Err(Failure::InvalidInput(
                "it is empty, damaged or not in Rich Text Format. Save it again, or get another copy.".into(),
            )),
        }
    }
}

reigner_sdk::export_loader!(Rtf);
