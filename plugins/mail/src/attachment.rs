//! What a message's children are called, and which pictures are not worth being one.

use reigner_blocks::one_line;

/// A picture in the body that is smaller than this is taken for a logo or an icon. A larger one may be a pasted scan.
const MIN_PASTED_PICTURE_BYTES: usize = 32 << 10;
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

/// Whether a part that is shown in the body, if `is_inline`, is only decoration or a signature of the message.
pub fn is_decoration(media_type: &str, is_inline: bool, length: usize) -> bool {
    let is_logo = is_inline && media_type.starts_with("image/") && length < MIN_PASTED_PICTURE_BYTES;
    is_logo || ["pkcs7-signature", "pgp-signature", "/applefile"].iter().any(|end| media_type.ends_with(end))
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
