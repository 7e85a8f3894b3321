//! The loader for mail. A message's text is its headers and its body, and its attachments are its children. A mailbox
//! has no text, and its messages are its children.

mod attachment;
mod date;
mod mbox;
mod message;
mod mime;
mod outlook;
mod properties;
#[cfg(test)]
mod tests;

use reigner_package::OLE_SIGNATURE;
use reigner_sdk::{Children, Container, Document, Loader, Result, Source};

enum Format {
    Mime,
    Outlook,
    Mailbox,
    /// A page and its pictures, packed as a message is.
    WebPage,
}

impl Format {
    fn of(source: &Source, bytes: &[u8]) -> Self {
        match source.name.to_lowercase().trim_end().rsplit('.').next() {
            _ if bytes.starts_with(OLE_SIGNATURE) => Self::Outlook,
            Some("mbox") => Self::Mailbox,
            Some("mht" | "mhtml") => Self::WebPage,
            _ => Self::Mime,
        }
    }
}

struct Mail;

impl Loader for Mail {
    const EXTENSIONS: &str = include_str!("../extensions.txt");

    fn load(source: &Source, bytes: Vec<u8>) -> Result<Document> {
        match Format::of(source, &bytes) {
            Format::Mime => Ok(mime::message(&mime::normalized(bytes)?)?.into_document()),
            Format::Outlook => Ok(outlook::message(bytes)?.into_document()),
            Format::Mailbox => Ok(Document::default()),
            Format::WebPage => mime::web_page(&mime::normalized(bytes)?),
        }
    }
}

impl Container for Mail {
    fn children(source: &Source, bytes: Vec<u8>) -> Result<Children> {
        let attachments = match Format::of(source, &bytes) {
            Format::Mime => mime::normalized(bytes).and_then(|bytes| mime::attachments(&bytes)),
            Format::Outlook => outlook::attachments(bytes),
            Format::Mailbox => return mbox::messages(mime::normalized(bytes)?),
            Format::WebPage => Ok(Vec::new()),
        };
        // A message that cannot be parsed is reported once, by `load`.
        Ok(Box::new(attachments.unwrap_or_default().into_iter()))
    }
}

reigner_sdk::export_loader!(Mail);
reigner_sdk::export_container!(Mail);
