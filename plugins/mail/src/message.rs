//! A message, whichever way it was stored, and how it is written as text.

use reigner_blocks::{Decoded, decode, one_line};
use reigner_sdk::{Block, Document, Result, Source};

use crate::date::Date;

/// Every block carries a copy of the subject as its heading.
const MAX_HEADING_CHARS: usize = 200;

pub const ENCRYPTED: &str = "it is encrypted or sealed with S/MIME or PGP, so only its headers were read. Save a \
                             decrypted copy from your mail program.";

#[derive(Default)]
pub struct Message {
    pub subject: String,
    pub from: String,
    pub to: String,
    pub cc: String,
    pub bcc: String,
    /// As a `Date` header has it.
    pub date: String,
    /// Their names.
    pub attachments: Vec<String>,
    pub body: Vec<Block>,
    pub warnings: Vec<String>,
}

impl Message {
    pub fn add_plain(&mut self, Decoded { text, warning }: Decoded) {
        self.warnings.extend(warning);
        let lines: Vec<&str> = text.lines().map(str::trim_end).collect();
        let paragraphs = lines.split(|line| line.is_empty()).filter(|lines| !lines.is_empty());
        self.body.extend(paragraphs.map(|lines| Block::new(lines.join("\n"))));
    }

    /// A body that cannot be read gives a warning, so that the headers and the other parts are kept.
    pub fn add(&mut self, part: Result<Document>) {
        match part {
            Ok(part) => {
                self.body.extend(part.blocks);
                self.warnings.extend(part.warnings);
            }
            Err(failure) => self.warnings.push(format!("a part of its body was not read: {failure}")),
        }
    }

    pub fn into_document(self) -> Document {
        let subject = one_line(&self.subject);
        let day = Date::in_header(&self.date);
        // People search for a day in other forms than the header's.
        let date = day.map_or(self.date.clone(), |day| format!("{} ({}, {day})", self.date, day.in_words()));
        let attachments = self.attachments.join(", ");
        let fields = [
            ("Subject", &subject),
            ("From", &self.from),
            ("To", &self.to),
            ("Cc", &self.cc),
            ("Bcc", &self.bcc),
            ("Date", &date),
            ("Attachments", &attachments),
        ];
        let present = fields.iter().filter(|(_, value)| !value.trim().is_empty());
        let lines: Vec<String> =
            present.map(|(name, value)| format!("{name}: {}", one_line(value))).collect();

        let mut document = Document { warnings: self.warnings, ..Document::default() };
        document.blocks.extend((!lines.is_empty()).then(|| Block::new(lines.join("\n"))));
        document.blocks.extend(self.body);
        if !subject.is_empty() {
            let heading: String = subject.chars().take(MAX_HEADING_CHARS).collect();
            document.blocks.iter_mut().for_each(|block| block.headings.insert(0, heading.clone()));
            document.title = Some(heading);
        }
        let author = Some(one_line(&self.from)).filter(|author| !author.is_empty());
        document.meta.extend(author.map(|author| ("author".into(), author.into())));
        document.meta.extend(day.map(|day| ("date".into(), day.to_string().into())));
        document
    }
}

/// Reads a body as the loader of web pages would.
pub fn html(bytes: Vec<u8>, stated: Option<&'static encoding_rs::Encoding>) -> Result<Document> {
    if stated.is_none() {
        return reigner_markup::load(&Source::default(), bytes);
    }
    // The message's own label overrules one in the HTML, which mail programs leave as it was when they convert it.
    let Decoded { text, warning } = decode(bytes, stated)?;
    let document = reigner_markup::load(&Source::default(), text.into_bytes())?;
    Ok(Document { warnings: Vec::from_iter(warning), ..document })
}
