//! What a message's children are called, and which pictures are not worth being one.

use imagesize::ImageSize;
use reigner_blocks::one_line;

/// A picture in the body that is smaller than this is taken for a logo or an icon. A larger one may be a screenshot.
const MIN_CONTENT_PIXELS: usize = 100_000;
const MAX_SUBJECT_CHARS: usize = 80;

/// For an attachment whose name has none.
const EXTENSIONS: [(&str, &str); 12] = [
    ("application/msword", "doc"),
    ("application/pdf", "pdf"),
    ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", "xlsx"),
    ("application/vnd.openxmlformats-officedocument.wordprocessingml.document", "docx"),
    ("application/zip", "zip"),
    ("image/jpeg", "jpg"),
    ("image/png", "png"),
    ("image/tiff", "tiff"),
    ("text/calendar", "ics"),
    ("text/csv", "csv"),
    ("text/html", "html"),
    ("text/plain", "txt"),
];

/// Whether a part that the body shows is only decoration. So is a picture in a format that scans do not come in.
pub fn is_decoration(media_type: &str, bytes: &[u8]) -> bool {
    let is_small = |size: ImageSize| size.width.saturating_mul(size.height) < MIN_CONTENT_PIXELS;
    imagesize::blob_size(bytes).map_or(media_type.starts_with("image/"), is_small)
}

/// Whether a part only says something of another, as a digital signature does.
pub fn is_metadata(media_type: &str) -> bool {
    ["pkcs7-signature", "pgp-signature", "/applefile"].iter().any(|end| media_type.ends_with(end))
}

/// The `given` name, without the sender's folders, and with an extension if its type implies one.
pub fn file_name(given: &str, media_type: &str) -> String {
    let name = one_line(given.rsplit(['/', '\\']).next().unwrap_or_default());
    let name = if name.is_empty() { "attachment".to_owned() } else { name };
    let is_extension = |end: &str| end.len() <= 8 && !end.contains(' ') && end.contains(char::is_alphabetic);
    let has_extension = name.rsplit_once('.').is_some_and(|(_, end)| is_extension(end));
    match EXTENSIONS.iter().find(|(known, _)| *known == media_type) {
        Some((_, extension)) if !has_extension => format!("{name}.{extension}"),
        _ => name,
    }
}

/// The name of a message inside another file, from its `title`, which is its given name or its subject.
pub fn message_name(title: &str, extension: &str) -> String {
    let title = one_line(&title.replace(['/', '\\'], "-"));
    let title = title.strip_suffix(&format!(".{extension}")).unwrap_or(&title);
    // A name that starts with a dot would be passed over as hidden.
    let title: String = title.trim_start_matches('.').chars().take(MAX_SUBJECT_CHARS).collect();
    format!("{}.{extension}", if title.is_empty() { "message" } else { title.trim() })
}
