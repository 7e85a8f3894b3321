//! Reads a message in the form in which it is sent, and a web page that is packed in the same way.

use encoding_rs::Encoding;
use mailparse::{
    DispositionType, MailHeader, MailHeaderMap, ParsedMail, parse_content_disposition, parse_content_type,
    parse_header, parse_headers, parse_mail,
};
use reigner_blocks::{Decoded, decode};
use reigner_package::damaged;
use reigner_sdk::{Child, Document, Failure, Result};

use crate::attachment::{file_name, is_decoration, is_metadata, message_name};
use crate::message::{self, ENCRYPTED, Message};

/// The file without what editors and shells do to one: a byte-order mark, UTF-16, blank first lines, or CR alone.
pub fn normalized(mut bytes: Vec<u8>) -> Result<Vec<u8>> {
    if Encoding::for_bom(&bytes).is_some() {
        bytes = decode(bytes, None)?.text.into_bytes();
    } else if !bytes.contains(&b'\n') {
        bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
    }
    bytes.drain(..bytes.len() - bytes.trim_ascii_start().len());
    Ok(bytes)
}

pub fn looks_like_mail(bytes: &[u8]) -> bool {
    let headers = parse_headers(bytes).map(|(headers, _)| headers).unwrap_or_default();
    ["From", "To", "Subject", "Date", "Content-Type"]
        .iter()
        .any(|name| headers.get_first_header(name).is_some())
}

pub fn message(bytes: &[u8]) -> Result<Message> {
    let mail = parse(bytes)?;
    let files = attached(&mail);
    let field = |name| header(&mail.headers, name);
    let mut message = Message {
        subject: field("Subject"),
        from: field("From"),
        to: field("To"),
        cc: field("Cc"),
        bcc: field("Bcc"),
        date: field("Date"),
        attachments: files.iter().copied().map(name).collect(),
        ..Message::default()
    };
    add_body(&mail, &mut message);
    // The loader of such a file is given it already decoded, and cannot tell that anything was lost.
    let warning = |part: &ParsedMail| Some(format!("{}: {}", name(part), labelled_text(part)?.warning?));
    message.warnings.extend(files.into_iter().filter_map(warning));
    Ok(message)
}

pub fn attachments(bytes: &[u8]) -> Result<Vec<Child>> {
    let child = |part: &ParsedMail| match labelled_text(part)
        .map_or_else(|| content(part), |decoded| Ok(decoded.text.into_bytes()))
    {
        Ok(bytes) => Child::new(name(part), bytes),
        Err(failure) => Child::failed(name(part), failure),
    };
    Ok(attached(&parse(bytes)?).into_iter().map(child).collect())
}

/// An attached text file whose part names a charset. It is decoded here, since the file itself does not record that.
fn labelled_text(part: &ParsedMail) -> Option<Decoded> {
    let encoding = charset(part).filter(|_| matches!(&*part.ctype.mimetype, "text/plain" | "text/csv"))?;
    decode(content(part).ok()?, Some(encoding)).ok()
}

/// The page, and then its frames, sheets or headers, which are parts of their own.
pub fn web_page(bytes: &[u8]) -> Result<Document> {
    let mail = parse(bytes)?;
    let pages = mail.parts().filter(|part| part.ctype.mimetype == "text/html");
    let mut pages = pages.map(|part| message::html(content(part)?, charset(part)));
    let Some(mut document) = pages.next().transpose()? else { return Ok(message(bytes)?.into_document()) };
    for page in pages {
        let page = page?;
        document.blocks.extend(page.blocks);
        document.warnings.extend(page.warnings);
    }
    Ok(document)
}

/// The values of the headers with this `name`, decoded.
pub fn header(headers: &[MailHeader], name: &str) -> String {
    let value = |header: &MailHeader| {
        // A header should be ASCII, but older programs write it in the encoding of the body.
        let stated = parse_content_type(&headers.get_first_value("Content-Type").unwrap_or_default()).charset;
        decode_words(&decode(header.get_value_raw().to_vec(), encoding(&stated)).unwrap_or_default().text)
    };
    headers.get_all_headers(name).into_iter().map(value).collect::<Vec<_>>().join(", ")
}

/// Decodes words such as `=?utf-8?q?caf=C3=A9?=`, which `mailparse` does only for a whole header.
fn decode_words(value: &str) -> String {
    parse_header(format!("X: {value}").as_bytes()).map(|(header, _)| header.get_value()).unwrap_or_default()
}

fn parse(bytes: &[u8]) -> Result<ParsedMail<'_>> {
    if !looks_like_mail(bytes) {
        return Err(Failure::InvalidInput(
            "it is empty, damaged or not a mail message: it does not start with headers such as `From:`. Save it \
             again from your mail program."
                .into(),
        ));
    }
    parse_mail(bytes).map_err(damaged)
}

fn add_body(part: &ParsedMail, message: &mut Message) {
    match &*part.ctype.mimetype {
        _ if is_encrypted(part) => message.warnings.push(ENCRYPTED.into()),
        "multipart/alternative" if !part.subparts.is_empty() => {
            // The last form is the richest. One that has no text gives way to the one before it.
            let length = message.body.len();
            let mut forms: Vec<&ParsedMail> = part.subparts.iter().collect();
            forms.sort_by_key(|form| form.parts().any(|part| part.ctype.mimetype == "text/html"));
            while message.body.len() == length
                && let Some(form) = forms.pop()
            {
                add_body(form, message);
            }
        }
        _ if !part.subparts.is_empty() => part.subparts.iter().for_each(|part| add_body(part, message)),
        _ if !is_body(part) => {}
        "text/html" => message.add(content(part).and_then(|bytes| message::html(bytes, charset(part)))),
        _ => match content(part).and_then(|bytes| decode(bytes, charset(part))) {
            Ok(decoded) => message.add_plain(Decoded { text: unwrapped(decoded.text, part), ..decoded }),
            Err(failure) => message.add(Err(failure)),
        },
    }
}

/// The parts that are files.
fn attached<'a>(mail: &'a ParsedMail<'a>) -> Vec<&'a ParsedMail<'a>> {
    files_in(mail, "")
}

/// `parent_type` is the media type of the multipart that holds `part`.
fn files_in<'a>(part: &'a ParsedMail<'a>, parent_type: &str) -> Vec<&'a ParsedMail<'a>> {
    let media_type = &*part.ctype.mimetype;
    if is_encrypted(part) {
        return Vec::new();
    }
    if !part.subparts.is_empty() {
        return part.subparts.iter().flat_map(|part| files_in(part, media_type)).collect();
    }
    // Related parts are packed with a body that shows them.
    let is_inline = parent_type == "multipart/related"
        || (!is_attachment(part) && part.headers.get_first_header("Content-ID").is_some());
    let is_logo = || is_inline && content(part).is_ok_and(|bytes| is_decoration(media_type, &bytes));
    let is_file = !is_body(part) && !is_metadata(media_type) && !is_logo();
    is_file.then_some(part).into_iter().collect()
}

fn is_body(part: &ParsedMail) -> bool {
    let media_type = &*part.ctype.mimetype;
    // A multipart with no parts has lost its boundary, and the reports on a failed delivery are plain text.
    let is_text = ["text/plain", "text/html", "text/rfc822-headers", "message/delivery-status", "text", ""]
        .contains(&media_type)
        || media_type.starts_with("multipart/");
    is_text && !is_attachment(part) && given_name(part).is_empty()
}

fn is_attachment(part: &ParsedMail) -> bool {
    part.get_content_disposition().disposition == DispositionType::Attachment
}

fn is_encrypted(part: &ParsedMail) -> bool {
    part.ctype.mimetype == "multipart/encrypted" || part.ctype.mimetype.ends_with("pkcs7-mime")
}

fn given_name(part: &ParsedMail) -> String {
    let name =
        parse_content_disposition(&header(&part.headers, "Content-Disposition")).params.remove("filename");
    let name =
        name.or_else(|| parse_content_type(&header(&part.headers, "Content-Type")).params.remove("name"));
    decode_words(&name.unwrap_or_default())
}

fn name(part: &ParsedMail) -> String {
    let given = given_name(part);
    if !matches!(&*part.ctype.mimetype, "message/rfc822" | "message/global") {
        return file_name(&given, &part.ctype.mimetype);
    }
    let subject = || Some(header(&parse_headers(&content(part).ok()?).ok()?.0, "Subject"));
    message_name(&if given.is_empty() { subject().unwrap_or_default() } else { given }, "eml")
}

fn content(part: &ParsedMail) -> Result<Vec<u8>> {
    part.get_body_raw().map_err(damaged)
}

fn charset(part: &ParsedMail) -> Option<&'static Encoding> {
    encoding(&part.ctype.charset)
}

/// `None` for ASCII, which is what a part with no label is said to be in.
fn encoding(label: &str) -> Option<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).filter(|_| !label.eq_ignore_ascii_case("us-ascii"))
}

/// Joins the lines that the sender's program broke, if it marked them with a space at the end (RFC 3676).
fn unwrapped(text: String, part: &ParsedMail) -> String {
    let says =
        |name: &str, value| part.ctype.params.get(name).is_some_and(|own| own.eq_ignore_ascii_case(value));
    if !says("format", "flowed") {
        return text;
    }
    let mut joined = String::new();
    // How deeply quoted the line that goes on is.
    let mut open_depth = None;
    for line in text.lines() {
        let words = line.trim_start_matches('>');
        let quotes = &line[..line.len() - words.len()];
        let words = words.strip_prefix(' ').unwrap_or(words);
        if open_depth != Some(quotes.len()) {
            joined.extend(["\n", quotes, if quotes.is_empty() { "" } else { " " }]);
        }
        let goes_on = words.ends_with(' ') && words != "-- ";
        joined += if goes_on && says("delsp", "yes") { &words[..words.len() - 1] } else { words };
        open_depth = goes_on.then_some(quotes.len());
    }
    joined
}
