//! The loader for ZIP archives. An archive has no text of its own: each file in it is a child.

mod names;

use flate2::bufread::DeflateDecoder;
use rawzip::{CompressionMethod, ZipArchive, ZipArchiveEntryWayfinder, ZipSliceArchive};
use reigner_package::damaged;
use reigner_sdk::{Child, Children, Container, Document, Loader, Result, Source};

struct Zip;

impl Loader for Zip {
    const EXTENSIONS: &str = include_str!("../extensions.txt");

    fn load(_: &Source, _: Vec<u8>) -> Result<Document> {
        Ok(Document::default())
    }
}

impl Container for Zip {
    fn children(source: &Source, bytes: Vec<u8>) -> Result<Children> {
        let length = bytes.len();
        let archive =
            ZipArchive::from_slice(bytes).map_err(|_| damaged("it is cut short, or is not a ZIP archive"))?;
        let mut entries = Vec::new();
        let mut stored_names = Vec::new();
        for record in archive.entries() {
            let record =
                record.map_err(|error| damaged(format!("its list of files is unreadable: {error}")))?;
            // The content of a link is only the path that it points to.
            if !record.is_dir() && !record.mode().is_symlink() {
                stored_names.push(names::stored(&record));
                entries.push(Entry {
                    place: record.wayfinder(),
                    method: record.compression_method(),
                    is_encrypted: record.flags().is_encrypted(),
                });
            }
        }
        let source = source.clone();
        let mut unpacker = Unpacker { archive, packed_bytes_left: length };
        let named = names::decode(stored_names).into_iter().zip(entries);
        Ok(Box::new(named.map(move |(name, entry)| {
            if source.has_loader_for(&name) { unpacker.unpack(name, &entry) } else { Child::new(name, []) }
        })))
    }
}

reigner_sdk::export_loader!(Zip);
reigner_sdk::export_container!(Zip);

struct Entry {
    place: ZipArchiveEntryWayfinder,
    method: CompressionMethod,
    is_encrypted: bool,
}

struct Unpacker {
    archive: ZipSliceArchive<Vec<u8>>,
    /// Some bombs list the same packed bytes again and again. Sound entries add up to less than the archive.
    packed_bytes_left: usize,
}

impl Unpacker {
    fn unpack(&mut self, name: String, entry: &Entry) -> Child {
        if entry.is_encrypted {
            return Child::failed(
                name,
                "it is encrypted. Unpack it with its password, and add it as a file.",
            );
        }
        if entry.place.uncompressed_size_hint() > Child::MAX_BYTES {
            return Child::too_large(name);
        }
        let packed = match self.archive.get_entry(entry.place) {
            Ok(packed) => packed,
            Err(error) => return Child::failed(name, damaged(error)),
        };
        let Some(left) = self.packed_bytes_left.checked_sub(packed.data().len()) else {
            return Child::failed(name, damaged("it overlaps other files in the archive"));
        };
        self.packed_bytes_left = left;
        // The verifying reader checks the checksum, and stops at the size that the entry declares.
        match entry.method {
            CompressionMethod::STORE => Child::read(name, packed.verifying_reader(packed.data())),
            CompressionMethod::DEFLATE => {
                Child::read(name, packed.verifying_reader(DeflateDecoder::new(packed.data())))
            }
            other => Child::failed(
                name,
                format!(
                    "its compression method, {other}, is not supported. Unpack it, or zip it again with Deflate."
                ),
            ),
        }
    }
}
