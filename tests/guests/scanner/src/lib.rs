//! A container of a made-up format, and an OCR engine for made-up pictures.

use reigner_sdk::{
    Block, Child, Children, Container, Document, Failure, Level, Loader, Ocr, OcrOptions, Picture, Result,
    Source, Value, Word, log,
};

struct Scanner;

/// A `.parcel` file is JSON: `{"text": …, "files": [[name, content], …]}`.
fn parse(bytes: Vec<u8>) -> Result<Value> {
    Ok(String::from_utf8(bytes)?.parse()?)
}

impl Loader for Scanner {
    const EXTENSIONS: &str = "parcel";

    fn load(_: &Source, bytes: Vec<u8>) -> Result<Document> {
        let text = parse(bytes).ok().and_then(|parcel| parcel["text"].as_str().map(Block::new));
        Ok(Document { blocks: text.into_iter().collect(), ..Document::default() })
    }
}

impl Container for Scanner {
    /// A content that is text is the child's, an object is a parcel, `false` fails the child and `null` is a crash.
    fn children(source: &Source, bytes: Vec<u8>) -> Result<Children> {
        log(Level::Warn, format!("opened {}", source.name));
        let Value::Array(files) = parse(bytes)?["files"].take() else {
            return Err(Failure::InvalidInput("it lists no files".into()));
        };
        Ok(Box::new(files.into_iter().map(|file| {
            let name = file[0].as_str().unwrap_or_default();
            match &file[1] {
                Value::String(text) => Child::new(name, text.as_str()),
                Value::Bool(false) => Child::failed(name, "it is locked"),
                Value::Null => panic!("a broken entry"),
                parcel => Child::new(name, parcel.to_string()),
            }
        })))
    }
}

/// The size of a character, in pixels.
const WIDTH: u32 = 10;
const HEIGHT: u32 = 20;

impl Ocr for Scanner {
    /// An upright picture starts with `>`, and each of its pixels up to the first white one is a character. A word
    /// that ends in `?` is doubtful. Any other picture that is not blank gives nonsense.
    fn recognize(picture: Picture, options: &OcrOptions) -> Result<Vec<Vec<Word>>> {
        log(Level::Warn, format!("recognized in {}", options.languages.join("+")));
        let text: String = match picture.pixels.strip_prefix(b">") {
            Some(rest) => rest.iter().take_while(|&&it| it != 255).copied().map(char::from).collect(),
            None if picture.pixels.iter().all(|&it| it == 255) => String::new(),
            None => "xq? ".repeat(12),
        };
        let mut lines = Vec::new();
        for (row, line) in (1..).zip(text.lines()) {
            let mut words = Vec::new();
            let mut left = WIDTH;
            for word in line.split(' ') {
                let text = word.trim_end_matches('?');
                let right = left + text.len() as u32 * WIDTH;
                let top = row * (HEIGHT + 8);
                let confidence = if text == word { 0.95 } else { 0.2 };
                words.push(Word { text: text.into(), left, top, right, bottom: top + HEIGHT, confidence });
                left = right + WIDTH;
            }
            lines.push(words);
        }
        Ok(lines)
    }
}

reigner_sdk::export_loader!(Scanner);
reigner_sdk::export_container!(Scanner);
reigner_sdk::export_ocr!(Scanner);
