//! Cuts a mailbox into its messages.

use mailparse::parse_headers;
use reigner_sdk::{Child, Children, Failure, Result};

use crate::attachment::message_name;
use crate::date::Date;
use crate::mime::{header, looks_like_mail};

/// In Thunderbird's status header. It keeps a deleted message in the file until the folder is compacted.
const IS_DELETED: u16 = 0x0008;

/// Each is named by its day and subject, so that it keeps its name when others are added or removed.
pub fn messages(mailbox: Vec<u8>) -> Result<Children> {
    if !mailbox.is_empty() && !mailbox.starts_with(b"From ") && !looks_like_mail(&mailbox) {
        return Err(Failure::InvalidInput(
            "it is not a mailbox: it does not start with a `From ` line. Export it again in the mbox format."
                .into(),
        ));
    }
    let mut start = 0;
    let messages =
        std::iter::from_fn(move || (start < mailbox.len()).then(|| next_message(&mailbox, &mut start)));
    Ok(Box::new(messages.filter_map(child)))
}

/// Reads the message at `start`, and moves `start` past it.
fn next_message(mailbox: &[u8], start: &mut usize) -> Vec<u8> {
    let mut message = Vec::new();
    for (index, line) in mailbox[*start..].split_inclusive(|byte| *byte == b'\n').enumerate() {
        let is_separator = is_separator(line, &mailbox[*start + line.len()..]);
        if is_separator && index > 0 {
            break;
        }
        *start += line.len();
        // A line of the body that starts with `From ` was stored with one more `>` before it.
        let quotes = line.iter().take_while(|byte| **byte == b'>').count();
        if !is_separator {
            message.extend(&line[usize::from(quotes > 0 && line[quotes..].starts_with(b"From "))..]);
        }
    }
    // The blank line that ends a message is not a part of it, and the last message may lack one.
    message.truncate(message.trim_ascii_end().len());
    message
}

/// Some programs do not escape a body's `From `, so the line must also have a time, or nothing, and a header below it.
fn is_separator(line: &[u8], below: &[u8]) -> bool {
    let Some(envelope) = line.strip_prefix(b"From ") else { return false };
    let has_time =
        envelope.array_windows().any(|[a, b, c]| a.is_ascii_digit() && *b == b':' && c.is_ascii_digit());
    let name_length = below.iter().take_while(|byte| byte.is_ascii_graphic() && **byte != b':').count();
    let has_header = name_length > 0 && below.get(name_length) == Some(&b':');
    (has_time || !envelope.trim_ascii().contains(&b' ')) && has_header
}

fn child(message: Vec<u8>) -> Option<Child> {
    let headers = parse_headers(&message).map(|(headers, _)| headers).unwrap_or_default();
    let status = u16::from_str_radix(header(&headers, "X-Mozilla-Status").trim(), 16).unwrap_or(0);
    let day = Date::in_header(&header(&headers, "Date")).map(|day| day.to_string()).unwrap_or_default();
    let name = message_name(&format!("{day} {}", header(&headers, "Subject")), "eml");
    (status & IS_DELETED == 0).then(|| Child::new(name, message))
}
