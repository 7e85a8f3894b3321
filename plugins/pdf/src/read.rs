//! Opens a PDF and reads its pages, saying what could not be read and why.

use std::iter::once;
use std::sync::Arc;

use hayro_syntax::{DecryptionError, LoadPdfError, Pdf};
use reigner_layout::{Glyph, Layout, Page, plain_text};
use reigner_sdk::Block;

use crate::canvas::Drawing;
use crate::catalog;
use crate::collections::Collections;
use crate::content::draw;
use crate::fonts::Fonts;
use crate::layers::Layers;
use crate::scan::is_stamped_scan;
use crate::unseen::MANY_SEGMENTS;

const MAX_PAGES: usize = 5_000;
/// The environment variable that holds a password, or several with one on each line.
const PASSWORDS: &str = "REIGNER_PDF_PASSWORD";
const DAMAGED: &str = "the content is damaged; get a fresh copy of the file";
const UNMAPPED: &str = "a font does not map some glyphs to Unicode, so they are left out or shown as \u{fffd}; \
    if they matter, export it again or run OCR on it";
const DYNAMIC_FORM: &str = "it is a dynamic XFA form, whose contents are not on its pages; \
    open it in Adobe Reader and print it to a new PDF";

#[derive(Debug)]
pub struct Contents {
    pub title: Option<String>,
    pub author: Option<String>,
    pub pages: usize,
    /// The pages, from 1, that are damaged.
    pub unread_pages: Vec<usize>,
    /// The pages whose words can only be read from their picture. The host reads them, or says that it could not.
    pub ocr_pages: Vec<usize>,
    pub blocks: Vec<Block>,
    pub warnings: Vec<String>,
}

/// Why a page's words are missing.
#[derive(Clone, Copy, PartialEq)]
enum Loss {
    Damaged,
    /// It is a picture, perhaps with a stamp on it, or its fonts do not say what their glyphs stand for.
    NeedsOcr,
    /// A font does not say so for a few characters of a page that is otherwise read.
    Characters,
}

/// The error is a message for the user, without the file's name.
pub fn read(bytes: Vec<u8>) -> Result<Contents, String> {
    let pdf = open(bytes)?;
    let pages = pdf.pages().len();
    if pages > MAX_PAGES {
        return Err(format!(
            "it has {pages} pages, and the limit is {MAX_PAGES}; split it into smaller files"
        ));
    }
    let is_dynamic_form = catalog::is_dynamic_form(&pdf);
    if is_dynamic_form && pages == 1 {
        return Err(DYNAMIC_FORM.into());
    }
    let is_only_a_cover = pages == 1 && catalog::is_portfolio(&pdf);
    let (blocks, losses) = lay_out(&pdf);
    let with_loss = |loss: Loss| -> Vec<usize> {
        (1..)
            .zip(&losses)
            .filter(|(_, it)| **it == Some(loss) && !is_only_a_cover)
            .map(|(number, _)| number)
            .collect()
    };
    let ocr_pages = with_loss(Loss::NeedsOcr);
    let unread_pages = with_loss(Loss::Damaged);
    if blocks.is_empty() && ocr_pages.is_empty() && catalog::attachments(&pdf).is_empty() {
        let cause = if unread_pages.is_empty() {
            "the pages are blank, so there is nothing for OCR to read either"
        } else {
            DAMAGED
        };
        return Err(format!("no text on any page: {cause}"));
    }
    let mut warnings = Vec::new();
    warnings.extend(warning(&unread_pages, "unreadable text", DAMAGED));
    warnings.extend(warning(&with_loss(Loss::Characters), "a few unreadable characters", UNMAPPED));
    warnings.extend(is_dynamic_form.then(|| DYNAMIC_FORM.to_owned()));
    if let Some(declared) = catalog::declared_pages(&pdf).filter(|&declared| declared > pages) {
        warnings.push(format!(
            "the file is damaged: only {pages} of its {declared} pages were found, so page numbers may be off"
        ));
    }
    let metadata = pdf.metadata();
    let title = metadata.title.as_deref().and_then(text_string).filter(|title| !is_placeholder(title));
    let title = title.or_else(|| blocks.iter().find_map(|block| block.headings.first().cloned()));
    let author = metadata.author.as_deref().and_then(text_string).filter(|author| !is_placeholder(author));
    Ok(Contents { title, author, pages, unread_pages, ocr_pages, blocks, warnings })
}

/// The document's blocks, and what each page lacks.
fn lay_out(pdf: &Pdf) -> (Vec<Block>, Vec<Option<Loss>>) {
    let mut collections = Collections::default();
    let layers = Layers::of(pdf.xref());
    let mut labels = catalog::page_labels(pdf).into_iter();
    let mut layout = Layout::default();
    let mut losses = Vec::new();
    // Fonts are forgotten now and then, since some files embed theirs anew on every page.
    for batch in pdf.pages().chunks(128) {
        let mut fonts = Fonts::new(&mut collections);
        for page in batch {
            let mut drawing = draw(page, &mut fonts, &layers);
            let unmapped =
                drawing.glyphs.iter().filter(|glyph| glyph.ch == char::REPLACEMENT_CHARACTER).count();
            let inked = drawing.glyphs.iter().filter(|glyph| glyph.ch != ' ').count();
            losses.push(loss(&drawing, inked, unmapped));
            if 2 * unmapped > inked {
                drawing.glyphs.clear();
            }
            layout.add(Page {
                number: losses.len() as u32,
                label: labels.next().flatten(),
                width: drawing.size.width as f32,
                height: drawing.size.height as f32,
                glyphs: drawing.glyphs,
                rules: drawing.graphics.take_rules(),
                shades: drawing.graphics.shades,
                comments: drawing.comments,
                straightening: None,
            });
        }
    }
    (layout.finish(), losses)
}

pub fn open(bytes: Vec<u8>) -> Result<Pdf, String> {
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
    let bytes = Arc::new(bytes);
    let is_locked = |opened: &Result<Pdf, LoadPdfError>| {
        matches!(opened, Err(LoadPdfError::Decryption(DecryptionError::PasswordProtected)))
    };
    let mut opened = Pdf::new(bytes.clone());
    if is_locked(&opened) {
        let Some(passwords) = std::env::var(PASSWORDS).ok().filter(|passwords| !passwords.is_empty()) else {
            return Err(format!("the PDF is encrypted and needs a password; put it in {PASSWORDS}"));
        };
        let mut tries =
            once(&*passwords).chain(passwords.lines()).map(|it| Pdf::new_with_password(bytes.clone(), it));
        opened = tries
            .find(|it| !is_locked(it))
            .ok_or(format!("the PDF is encrypted, and no password in {PASSWORDS} opens it"))?;
    }
    match opened {
        Ok(pdf) if pdf.pages().is_empty() => Err("the PDF is empty or damaged: it has no pages".into()),
        Ok(pdf) => Ok(pdf),
        Err(LoadPdfError::Decryption(_)) => {
            Err("the PDF is encrypted in a way that cannot be read; save a copy without encryption".into())
        }
        Err(LoadPdfError::Invalid) => {
            Err("the PDF is damaged: its pages cannot be found; get a fresh copy".into())
        }
    }
}

/// `inked` counts the page's glyphs that are not spaces, and `unmapped` those of them whose meaning is unknown.
fn loss(drawing: &Drawing, inked: usize, unmapped: usize) -> Option<Loss> {
    let is_pictured = drawing.pictured > 0.0 || drawing.segments > MANY_SEGMENTS;
    if drawing.is_damaged {
        Some(Loss::Damaged)
    } else if 10 * unmapped > inked || inked == 0 && is_pictured || is_stamped_scan(drawing) {
        Some(Loss::NeedsOcr)
    } else {
        (unmapped > 0 && lacks_characters(&drawing.glyphs)).then_some(Loss::Characters)
    }
}

/// Whether a word has a hole in it, or was dropped whole. A lone unmapped glyph is a bullet or a tick box.
fn lacks_characters(glyphs: &[Glyph]) -> bool {
    plain_text(glyphs).contains(char::REPLACEMENT_CHARACTER)
        || glyphs.windows(2).any(|pair| {
            pair.iter().all(|glyph| glyph.ch == char::REPLACEMENT_CHARACTER)
                && (pair[1].x - pair[0].end()).abs() < 0.2 * pair[0].size
        })
}

/// Such as `pages 2, 5-7 have WHAT: CAUSE`.
fn warning(pages: &[usize], what: &str, cause: &str) -> Option<String> {
    let ranges = pages.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    let list = ranges.collect::<Vec<_>>().join(", ");
    match pages {
        [] => None,
        [_] => Some(format!("page {list} has {what}: {cause}")),
        _ => Some(format!("pages {list} have {what}: {cause}")),
    }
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
