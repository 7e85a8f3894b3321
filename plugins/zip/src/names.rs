//! The names of an archive's files. Those that are not UTF-8 are in an encoding that the archive does not record.

use rawzip::ZipFileHeaderRecord;
use rawzip::extra_fields::ExtraFieldId;

/// The upper half of DOS code page 850, in which Windows writes names in western Europe. It has the accented letters
/// of the American page 437 in the same places. Detectors know neither.
const DOS_LATIN: [&str; 4] = [
    "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜø£Ø×ƒ",
    "áíóúñÑªº¿®¬½¼¡«»░▒▓│┤ÁÂÀ©╣║╗╝¢¥┐",
    "└┴┬├─┼ãÃ╚╔╩╦╠═╬¤ðÐÊËÈıÍÎÏ┘┌█▄¦Ì▀",
    "ÓßÔÒõÕµþÞÚÛÙýÝ¯´\u{ad}±‗¾¶§÷¸°¨·¹³²■\u{a0}",
];

/// The name in UTF-8 that some programs add, or else the plain one.
pub fn stored(record: &ZipFileHeaderRecord) -> Vec<u8> {
    let mut fields = record.extra_fields();
    let added = fields.find(|(id, _)| *id == ExtraFieldId::INFO_ZIP_UNICODE_PATH);
    // It follows a version and a checksum.
    let added = added.and_then(|(_, field)| field.get(5..)).filter(|name| !name.is_empty());
    added.unwrap_or(record.file_path().as_bytes()).to_vec()
}

/// One name says little about its encoding, so all that are not UTF-8 are decoded together.
pub fn decode(names: Vec<Vec<u8>>) -> Vec<String> {
    let mut unknown = Vec::new();
    for name in names.iter().filter(|name| str::from_utf8(name).is_err()) {
        unknown.extend(name.iter().filter(|byte| !byte.is_ascii_control()).chain(b"\n"));
    }
    let decoded = dos_latin(&unknown)
        .or_else(|| Some(reigner_blocks::decode(unknown, None).ok()?.text))
        .unwrap_or_default();
    let mut decoded = decoded.lines();
    let mut name = |name| {
        String::from_utf8(name).unwrap_or_else(|error| {
            decoded
                .next()
                .map_or_else(|| String::from_utf8_lossy(error.as_bytes()).into_owned(), str::to_owned)
        })
    };
    names.into_iter().map(|stored| name(stored).replace('\\', "/")).collect()
}

/// `bytes` in the DOS code page, if that makes plausible words: mostly ASCII, with no line drawings or stray capitals.
fn dos_latin(bytes: &[u8]) -> Option<String> {
    let upper_half: Vec<char> = DOS_LATIN.concat().chars().collect();
    let letter =
        |byte: &u8| byte.checked_sub(0x80).map_or(char::from(*byte), |at| upper_half[usize::from(at)]);
    let text: String = bytes.iter().map(letter).collect();

    let words = text.split(|ch: char| ch.is_ascii() && !ch.is_alphabetic()).filter(|word| !word.is_ascii());
    let letters: Vec<char> = words.flat_map(str::chars).collect();
    let accented = letters.iter().filter(|ch| !ch.is_ascii()).count();
    let has_drawing = text.contains(|ch| ('─'..='■').contains(&ch));
    let mut pairs = text.chars().zip(text.chars().skip(1));
    let has_stray_capital = pairs.any(|(a, b)| a.is_lowercase() && b.is_uppercase() && !b.is_ascii());
    (accented * 2 < letters.len() && !has_drawing && !has_stray_capital).then_some(text)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_is_read_in_the_encoding_of_the_computer_that_wrote_it() {
        for (stored, name) in [
            (&b"M\x81ller\\Gr\x94\xe1en.txt"[..], "Müller/Größen.txt"),
            (b"r\xe9sum\xe9 d\xe9taill\xe9.txt", "résumé détaillé.txt"),
            (b"\x97\xbf\x8b\xe0\x95\x5c\x82\xcc\x8e\x91\x97\xbf.txt", "料金表の資料.txt"),
            (b"\x84\xae\xa3\xae\xa2\xae\xe0 \xa0\xe0\xa5\xad\xa4\xeb.txt", "Договор аренды.txt"),
        ] {
            assert_eq!(super::decode(vec!["é.md".into(), stored.to_vec()]), ["é.md", name]);
        }
    }
}
