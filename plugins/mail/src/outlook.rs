//! Reads a message as Outlook saves it. The numbers of the properties are those of [MS-OXPROPS].

use mailparse::parse_headers;
use reigner_compound::{Bytes, Compound};
use reigner_package::damaged;
use reigner_sdk::{Block, Child, Document, Failure, Result};

use crate::attachment::{file_name, is_decoration, message_name};
use crate::date::header_of;
use crate::message::{self, ENCRYPTED, Message};
use crate::mime::header;
use crate::properties::{FIXED, Properties};

const SUBJECT: u16 = 0x0037;
const HEADERS: u16 = 0x007d;
/// When it was sent, delivered or made.
const TIMES: [u16; 3] = [0x0039, 0x0e06, 0x3007];
/// Those of the person for whom it was sent, then those of the one who sent it.
const SENDER_NAMES: [u16; 2] = [0x0042, 0x0c1a];
const SENDER_ADDRESSES: [u16; 4] = [0x5d02, 0x0065, 0x5d01, 0x0c1f];
const MEETING_TIMES: [(&str, u16); 2] = [("Start", 0x0060), ("End", 0x0061)];
const CLASS: u16 = 0x001a;
const PLAIN_BODY: u16 = 0x1000;
const RTF_BODY: u16 = 0x1009;
const HTML_BODY: u16 = 0x1013;

const RECIPIENT_KIND: u16 = 0x0c15;
const DISPLAY_NAME: u16 = 0x3001;
const RECIPIENT_ADDRESSES: [u16; 2] = [0x39fe, 0x3003];

const CONTENT: u16 = 0x3701;
/// The long name, the name in DOS form, and the one that is shown.
const FILE_NAMES: [u16; 3] = [0x3707, 0x3704, DISPLAY_NAME];
const MEDIA_TYPE: u16 = 0x370e;
const ATTACHMENT_FLAGS: u16 = 0x3714;
const IS_SHOWN_IN_HTML: u64 = 4;
const IS_HIDDEN: u16 = 0x7ffe;

pub fn message(bytes: Vec<u8>) -> Result<Message> {
    let mut compound = open(bytes)?;
    let mut properties = Properties::of_message(&mut compound)?;
    let mut message = Message {
        subject: properties.text(SUBJECT)?,
        from: person(&mut properties, &SENDER_NAMES, &SENDER_ADDRESSES),
        date: date(&mut properties),
        ..Message::default()
    };
    for storage in properties.storages("__recip") {
        let mut recipient = properties.enter(&storage);
        let list = match recipient.fixed(RECIPIENT_KIND).map(|kind| kind & 3) {
            Some(2) => &mut message.cc,
            Some(3) => &mut message.bcc,
            _ => &mut message.to,
        };
        let separator = if list.is_empty() { "" } else { ", " };
        list.extend([separator, &person(&mut recipient, &[DISPLAY_NAME], &RECIPIENT_ADDRESSES)]);
    }
    let class = properties.text(CLASS)?.to_lowercase();
    if class == "ipm.note.smime" {
        message.warnings.push(ENCRYPTED.into());
        return Ok(message);
    }
    message.attachments = attached(&mut properties).into_iter().map(|child| child.name).collect();
    add_body(&mut properties, &mut message);
    if class.starts_with("ipm.appointment") || class.starts_with("ipm.schedule") {
        for (label, id) in MEETING_TIMES {
            if let Some(time) = properties.fixed(id) {
                message.body.push(Block::new(format!("{label}: {}", header_of(time))));
            }
        }
    }
    Ok(message)
}

pub fn attachments(bytes: Vec<u8>) -> Result<Vec<Child>> {
    Ok(attached(&mut Properties::of_message(&mut open(bytes)?)?))
}

fn open(bytes: Vec<u8>) -> Result<Compound> {
    let compound = Compound::open(bytes)?;
    if !compound.has(FIXED) {
        return Err(Failure::InvalidInput(
            "it is an Office file, but not an Outlook message. Give it the extension of its real format."
                .into(),
        ));
    }
    Ok(compound)
}

/// As in `Ines Quill <ines@example.com>`. An address inside Exchange has no `@`, and means nothing to a reader.
fn person(properties: &mut Properties, names: &[u16], addresses: &[u16]) -> String {
    let name = properties.first_text(names, |name| !name.is_empty());
    let address = properties.first_text(addresses, |address| address.contains('@'));
    if name.contains(&address) {
        name
    } else if name.is_empty() {
        address
    } else {
        format!("{name} <{address}>")
    }
}

/// The header, if the message arrived with one, since only that has the sender's time zone.
fn date(properties: &mut Properties) -> String {
    let headers = properties.text(HEADERS).unwrap_or_default();
    let sent =
        parse_headers(headers.as_bytes()).map(|(headers, _)| header(&headers, "Date")).unwrap_or_default();
    if !sent.is_empty() {
        return sent;
    }
    TIMES.iter().find_map(|id| properties.fixed(*id)).map(header_of).unwrap_or_default()
}

fn attached(message: &mut Properties) -> Vec<Child> {
    let storages = message.storages("__attach");
    storages.iter().filter_map(|storage| attachment(&mut message.enter(storage))).collect()
}

/// `None` for what is not a file: a logo, a link to a file elsewhere, or an object drawn in the body.
fn attachment(properties: &mut Properties) -> Option<Child> {
    let child =
        |name, content: Result<Vec<u8>>| Child { name, content: content.map_err(|it| it.to_string()) };
    let name = properties.first_text(&FILE_NAMES, |name| !name.is_empty());
    if properties.is_message(CONTENT) {
        return Some(child(message_name(&name, "msg"), properties.message(CONTENT)));
    }
    let media_type = properties.text(MEDIA_TYPE).unwrap_or_default().to_lowercase();
    let is_inline = properties.fixed(IS_HIDDEN).is_some_and(|switch| switch & 1 != 0)
        || properties.fixed(ATTACHMENT_FLAGS).is_some_and(|flags| flags & IS_SHOWN_IN_HTML != 0);
    match properties.bytes(CONTENT) {
        Ok(bytes) if bytes.is_empty() || (is_inline && is_decoration(&media_type, &bytes)) => None,
        // Outlook keeps a signed message whole, with its attachments inside.
        content if media_type == "multipart/signed" => Some(child("signed message.eml".into(), content)),
        content => Some(child(file_name(&name, &media_type), content)),
    }
}

/// Adds the richest form of the body that has text.
fn add_body(properties: &mut Properties, message: &mut Message) {
    message.add(html_body(properties));
    if message.body.is_empty() {
        // The plain form has the same words, so nothing is lost if this one is damaged.
        message.body = rtf_body(properties).map(|document| document.blocks).unwrap_or_default();
    }
    if message.body.is_empty() {
        match properties.decoded(PLAIN_BODY) {
            Ok(text) => message.add_plain(text),
            Err(failure) => message.add(Err(failure)),
        }
    }
}

fn html_body(properties: &mut Properties) -> Result<Document> {
    let mut html = properties.bytes(HTML_BODY)?;
    if html.is_empty() {
        html = properties.text(HTML_BODY)?.into_bytes();
    }
    if html.is_empty() { Ok(Document::default()) } else { message::html(html, properties.html_encoding()) }
}

fn rtf_body(properties: &mut Properties) -> Result<Document> {
    let packed = properties.bytes(RTF_BODY)?;
    // `compressed_rtf` trusts the header, and panics if it gives a size that the data cannot have.
    let most = match packed.get(8..12) {
        Some(b"LZFu") => packed.len().saturating_sub(16).saturating_mul(9),
        _ => packed.len().saturating_sub(16),
    };
    if !packed.size_at(4).is_some_and(|size| (1..=most).contains(&size)) {
        return Ok(Document::default());
    }
    // It gives each byte as a character.
    let rtf: Vec<u8> =
        compressed_rtf::decompress_rtf(&packed).map_err(damaged)?.chars().map(|ch| ch as u8).collect();
    match reigner_richtext::wrapped_html(&rtf)? {
        Some(html) => message::html(html.into_bytes(), None),
        None => reigner_richtext::read(&rtf),
    }
}
