//! Opens a PDF and reads its pages, saying what could not be read and why.

use hayro_syntax::object::Dict;
use hayro_syntax::{DecryptionError, LoadPdfError, Pdf};
use reigner_layout::{Layout, Page, plain_text};
use reigner_sdk::Block;

use crate::canvas::Drawing;
use crate::collections::Collections;
use crate::content::draw;
use crate::fonts::Fonts;
use crate::layers::Layers;
use crate::scan::is_stamped_scan;

const MAX_PAGES: usize = 5_000;

#[derive(Debug)]
pub struct Contents {
    pub title: Option<String>,
    pub author: Option<String>,
    pub pages: usize,
    /// The pages, from 1, that lack more than a few characters.
    pub unread_pages: Vec<usize>,
    pub blocks: Vec<Block>,
    pub warnings: Vec<String>,
}

/// Why a page's words are missing.
#[derive(Clone, Copy, PartialEq)]
enum Loss {
    Damaged,
    Unmapped,
    /// As `Unmapped`, for a few characters of a page that is otherwise read.
    Characters,
    Picture,
    /// As `Picture`, but for a few words that were added to it, which are kept.
    Stamped,
}

impl Loss {
    fn cause(self) -> &'static str {
        match self {
            Self::Damaged => "the content is damaged; get a fresh copy of the file",
            Self::Unmapped => {
                "the fonts do not map their glyphs to Unicode; export it again or run OCR on it"
            }
            Self::Characters => {
                "a font does not map some glyphs to Unicode, so they are left out or shown as \u{fffd}; \
                 if they matter, export it again or run OCR on it"
            }
            Self::Picture => "no text layer, probably a scan; it needs OCR",
            Self::Stamped => "the rest is a picture, probably a scan; it needs OCR",
        }
    }
}

/// The error is a message for the user, without the file's name.
pub fn read(bytes: Vec<u8>) -> Result<Contents, String> {
    let pdf = open(bytes)?;
    if pdf.pages().len() > MAX_PAGES {
        return Err(format!(
            "it has {} pages, and the limit is {MAX_PAGES}; split it into smaller files",
            pdf.pages().len()
        ));
    }
    let (mut collections, layers) = (Collections::default(), Layers::of(pdf.xref()));
    let mut layout = Layout::default();
    let mut losses = Vec::new();
    // Fonts are forgotten now and then, since some files embed theirs anew on every page.
    for batch in pdf.pages().chunks(128) {
        let mut fonts = Fonts::new(&mut collections);
        for page in batch {
            let drawing = draw(page, &mut fonts, &layers);
            let loss = loss(&drawing);
            let garbled = loss == Some(Loss::Unmapped) && 2 * unmapped(&drawing) > visible(&drawing);
            losses.push(loss.or_else(|| lacks_characters(&drawing).then_some(Loss::Characters)));
            layout.add(Page {
                number: losses.len() as u32,
                width: drawing.size.width as f32,
                height: drawing.size.height as f32,
                glyphs: if garbled { Vec::new() } else { drawing.glyphs },
                ..Page::default()
            });
        }
    }
    let blocks = layout.finish();
    let kinds = [Loss::Damaged, Loss::Unmapped, Loss::Characters, Loss::Picture, Loss::Stamped];
    let mut found = kinds.into_iter().filter(|&kind| losses.contains(&Some(kind)));
    if blocks.is_empty() {
        let blank = "the pages are blank or have no text layer; a scan needs OCR";
        return Err(format!("no text on any page: {}", found.next().map_or(blank, Loss::cause)));
    }
    let mut warnings: Vec<String> = found
        .map(|kind| {
            let numbers: Vec<usize> =
                (1..).zip(&losses).filter(|(_, loss)| **loss == Some(kind)).map(|(n, _)| n).collect();
            let what = match kind {
                Loss::Picture => "no text",
                Loss::Stamped => "no text but a stamp, header or footer",
                Loss::Characters => "a few unreadable characters",
                Loss::Damaged | Loss::Unmapped => "unreadable text",
            };
            let verb = if numbers.len() == 1 { "has" } else { "have" };
            format!("{} {verb} {what}: {}", page_list(&numbers), kind.cause())
        })
        .collect();
    if let Some(declared) = declared_pages(&pdf).filter(|&declared| declared > losses.len()) {
        warnings.push(format!(
            "the file is damaged: only {} of its {declared} pages were found, so page numbers may be off",
            losses.len()
        ));
    }
    let is_unread = |loss: &Option<Loss>| loss.is_some_and(|loss| loss != Loss::Characters);
    let unread_pages = (1..).zip(&losses).filter(|(_, loss)| is_unread(loss)).map(|(n, _)| n).collect();
    let metadata = pdf.metadata();
    let title = metadata.title.as_deref().and_then(text_string).filter(|title| !is_placeholder(title));
    let title = title.or_else(|| blocks.iter().find_map(|block| block.headings.first().cloned()));
    let author = metadata.author.as_deref().and_then(text_string).filter(|author| !is_placeholder(author));
    Ok(Contents { title, author, pages: losses.len(), unread_pages, blocks, warnings })
}

fn open(bytes: Vec<u8>) -> Result<Pdf, String> {
    let last = |bytes: &[u8], word: &[u8]| bytes.windows(word.len()).rposition(|window| window == word);
    if bytes.trim_ascii().is_empty() {
        return Err("the file is empty".into());
    }
    if last(&bytes[..bytes.len().min(2000)], b"%PDF-").is_none() {
        return Err(
            "not a PDF, or damaged: it has no PDF header; check its extension or get a fresh copy".into()
        );
    }
    // hayro salvages what it can without saying so. A whole file has no object after its last trailer.
    let trailer = last(&bytes, b"startxref").or_else(|| last(&bytes, b"%%EOF"));
    if trailer.is_none_or(|at| last(&bytes[at..], b" obj").is_some()) {
        return Err("the PDF is damaged: it is truncated, as by a broken download; get a fresh copy".into());
    }
    match Pdf::new(bytes) {
        Ok(pdf) if pdf.pages().is_empty() => Err("the PDF is empty or damaged: it has no pages".into()),
        Ok(pdf) => Ok(pdf),
        Err(LoadPdfError::Decryption(DecryptionError::PasswordProtected)) => {
            Err("the PDF is encrypted and needs a password; save a copy without one".into())
        }
        Err(LoadPdfError::Decryption(_)) => {
            Err("the PDF is encrypted in a way that cannot be read; save a copy without encryption".into())
        }
        Err(LoadPdfError::Invalid) => {
            Err("the PDF is damaged: its pages cannot be found; get a fresh copy".into())
        }
    }
}

fn declared_pages(pdf: &Pdf) -> Option<usize> {
    let root: Dict<'_> = pdf.xref().get(pdf.xref().root_id())?;
    root.get::<Dict<'_>>(b"Pages")?.get(b"Count")
}

fn visible(drawing: &Drawing) -> usize {
    drawing.glyphs.iter().filter(|glyph| glyph.ch != ' ').count()
}

fn unmapped(drawing: &Drawing) -> usize {
    drawing.glyphs.iter().filter(|glyph| glyph.ch == char::REPLACEMENT_CHARACTER).count()
}

/// Whether a word has a hole in it, or was dropped whole. A lone unmapped glyph is a bullet or a tick box.
fn lacks_characters(drawing: &Drawing) -> bool {
    unmapped(drawing) > 0 && plain_text(&drawing.glyphs).contains(char::REPLACEMENT_CHARACTER)
        || drawing.glyphs.windows(2).any(|pair| {
            pair.iter().all(|glyph| glyph.ch == char::REPLACEMENT_CHARACTER)
                && (pair[1].x - pair[0].end()).abs() < 0.2 * pair[0].size
        })
}

fn loss(drawing: &Drawing) -> Option<Loss> {
    let visible = visible(drawing);
    if drawing.is_damaged {
        Some(Loss::Damaged)
    } else if 10 * unmapped(drawing) > visible {
        Some(Loss::Unmapped)
    } else if visible == 0 {
        (drawing.pictured > 0.0 || drawing.segments > 200).then_some(Loss::Picture)
    } else {
        is_stamped_scan(drawing).then_some(Loss::Stamped)
    }
}

/// Such as `pages 2, 5-7`.
fn page_list(numbers: &[usize]) -> String {
    let ranges = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    format!("page{} {}", if numbers.len() == 1 { "" } else { "s" }, ranges.collect::<Vec<_>>().join(", "))
}

/// Decodes a string that is text in itself, not codes of a font.
pub fn decode_string(bytes: &[u8]) -> String {
    /// PDFDocEncoding from 0x80 to 0xA0; elsewhere it agrees with Latin-1.
    const UPPER: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž €";
    match bytes {
        [0xfe, 0xff, rest @ ..] => String::from_utf16_lossy(
            &rest.as_chunks().0.iter().copied().map(u16::from_be_bytes).collect::<Vec<_>>(),
        ),
        [0xef, 0xbb, 0xbf, rest @ ..] => String::from_utf8_lossy(rest).into_owned(),
        _ => {
            let upper = |byte: u8| UPPER.chars().nth(byte.checked_sub(0x80)?.into());
            bytes.iter().map(|&byte| upper(byte).unwrap_or(byte.into())).collect()
        }
    }
}

/// A string of the document's metadata, on one line.
fn text_string(bytes: &[u8]) -> Option<String> {
    let text = decode_string(bytes);
    let words: Vec<&str> = text
        .split(|ch: char| ch.is_whitespace() || ch.is_control())
        .filter(|word| !word.is_empty())
        .collect();
    (!words.is_empty()).then(|| words.join(" "))
}

/// What producers write when the author gave no title: a default, a serial number or the source file's name.
fn is_placeholder(title: &str) -> bool {
    let extension = title.rsplit_once('.').map(|(_, extension)| extension).unwrap_or_default();
    let defaults = ["untitled", "anonymous", "(anonymous)", "document", "powerpoint presentation"];
    defaults.iter().any(|default| title.eq_ignore_ascii_case(default))
        || title.starts_with("Microsoft Word - ")
        || !title.contains(char::is_alphabetic)
        || (3..=4).contains(&extension.len()) && extension.bytes().all(|byte| byte.is_ascii_lowercase())
}
