//! The files that are embedded in an Office document as objects.

use std::collections::HashSet;
use std::io::{Cursor, Read};

use cfb::CompoundFile;
use reigner_sdk::{Child, Children, Result};

use crate::Package;

/// A stream that shows an object to be a whole file of an older Office, and that file's extension.
const OLD_FORMATS: [(&str, &str); 3] =
    [("Workbook", "xls"), ("WordDocument", "doc"), ("PowerPoint Document", "ppt")];
/// The main part that shows what an unnamed ZIP file is, and its extension.
const ZIPPED_FORMATS: [(&str, &str); 3] =
    [("xl/workbook.xml", "xlsx"), ("word/document.xml", "docx"), ("ppt/presentation.xml", "pptx")];

/// The [`files`] of the Office document in `bytes`.
pub fn children(bytes: Vec<u8>) -> Result<Children> {
    open(bytes).map_or_else(|| Ok(Box::new(std::iter::empty()) as Children), files)
}

/// A document that cannot be opened has no children. Its loader reports the cause.
pub fn open(bytes: Vec<u8>) -> Option<Package> {
    Package::open(bytes, "an Office document").ok()
}

/// The embedded files of `package`, but for the workbooks behind its charts, whose values are already in its text.
pub fn files(mut package: Package) -> Result<Children> {
    let parts = package.parts();
    let is_object =
        |part: &&String| part.contains("/embeddings/") && !part.ends_with('/') && !part.ends_with(".rels");
    let mut objects: Vec<String> = parts.iter().filter(is_object).cloned().collect();
    if !objects.is_empty() {
        let mut behind_charts = HashSet::new();
        for chart in parts.iter().filter(|part| part.contains("/charts/") && part.ends_with(".xml")) {
            let relations = package.relations(chart)?;
            let workbooks = ["package", "oleObject"].map(|kind| relations.all_of_kind(kind)).concat();
            behind_charts.extend(workbooks.into_iter().map(str::to_owned));
        }
        objects.retain(|part| !behind_charts.contains(part));
    }
    Ok(Box::new(objects.into_iter().filter_map(move |part| {
        let name = part.rsplit('/').next().unwrap_or(&part);
        match (package.bytes(&part), name.strip_suffix(".bin")) {
            (Ok(bytes), Some(stem)) => unwrap_object(stem, bytes),
            (Ok(bytes), None) => Some(Child::new(name, bytes)),
            (Err(failure), _) => Some(Child::failed(name, failure)),
        }
    })))
}

/// The file inside an OLE object. An equation or an add-in's data has none.
fn unwrap_object(stem: &str, bytes: Vec<u8>) -> Option<Child> {
    let Ok(mut object) = CompoundFile::open(Cursor::new(&bytes)) else { return by_content(stem, bytes) };
    if let Some((_, extension)) = OLD_FORMATS.iter().find(|(stream, _)| object.is_stream(stream)) {
        return Some(Child::new(format!("{stem}.{extension}"), &*bytes));
    }
    let mut read = |name: &str| {
        let mut content = Vec::new();
        object.open_stream(name).ok()?.take(bytes.len() as u64).read_to_end(&mut content).ok()?;
        Some(content)
    };
    match read("\u{1}Ole10Native") {
        Some(native) => packaged(&native),
        None => by_content(stem, read("Package").or_else(|| read("CONTENTS"))?),
    }
}

fn by_content(stem: &str, bytes: Vec<u8>) -> Option<Child> {
    let extension = if bytes.starts_with(b"%PDF") {
        "pdf"
    } else {
        let package = open(bytes.clone())?;
        ZIPPED_FORMATS.iter().find(|(part, _)| package.has(part))?.1
    };
    Some(Child::new(format!("{stem}.{extension}"), bytes))
}

/// A file that was dragged into the document. After a header come its name and two paths, then its size and bytes.
fn packaged(native: &[u8]) -> Option<Child> {
    let mut fields = native.get(6..)?.splitn(3, |byte| *byte == 0);
    let name = reigner_blocks::decode(fields.next()?.to_vec(), None).ok()?.text;
    let (_temporary_path, rest) = sized(fields.nth(1)?.get(4..)?)?;
    let (content, _) = sized(rest)?;
    Some(Child::new(name.rsplit('\\').next()?, content))
}

/// Splits off a field that starts with its length.
fn sized(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.split_at_checked(u32::from_le_bytes(*length) as usize)
}
