//! From a page's bytes to its tree.

use ego_tree::NodeId;
use encoding_rs::Encoding;
use html5ever::driver::{ParseOpts, parse_document};
use html5ever::tendril::TendrilSink;
use reigner_blocks::{Decoded, decode};
use reigner_sdk::{Failure, Result, Source, Value};
use scraper::{Html, HtmlTreeSink};

/// Parsing takes time in the square of the depth. Old pages that never close a tag do reach the thousands.
const MAX_DEPTH: usize = 5_000;
/// How far into the file a declaration is looked for, and how much is parsed between checks of the depth.
const CHUNK: usize = 8_192;

pub struct Parsed {
    pub html: Html,
    pub lines: Lines,
    /// Set if some bytes could not be decoded.
    pub warning: Option<String>,
}

/// Which line of the file each node comes from. The default knows none.
#[derive(Default)]
pub struct Lines {
    /// The nodes that were newest at the end of a line, each with the first such line.
    newest: Vec<(NodeId, usize)>,
}

impl Lines {
    /// The line on which the parser made `node`.
    pub(crate) fn of(&self, node: NodeId) -> Option<usize> {
        self.newest.get(self.newest.partition_point(|(newest, _)| *newest < node)).map(|(_, line)| *line)
    }
}

/// `default` is the encoding of a page that is not UTF-8 and declares none. Without it, that is detected.
pub fn parse(source: &Source, bytes: Vec<u8>, default: Option<&'static Encoding>) -> Result<Parsed> {
    let content_type = source.meta.get("content_type").and_then(Value::as_str).unwrap_or_default();
    let encoding = declared(&bytes).or_else(|| labelled(content_type, "charset")).or(default);
    let Decoded { mut text, warning } = decode(bytes, encoding)?;
    if text.starts_with("<?xml")
        || content_type.contains("xhtml")
        || source.name.to_lowercase().ends_with(".xhtml")
    {
        text = close_empty_elements(&text);
    }
    let mut parser = parse_document(HtmlTreeSink::new(Html::new_document()), ParseOpts::default());
    let mut rest = text.as_str();
    let mut lines = Lines::default();
    let mut line = 1;
    while !rest.is_empty() {
        let (chunk, after) = rest.split_at(rest.floor_char_boundary(CHUNK));
        for piece in chunk.split_inclusive('\n') {
            parser.process(piece.into());
            let newest = parser.tokenizer.sink.sink.0.borrow().tree.nodes().next_back().map(|node| node.id());
            let is_new = |id: &NodeId| lines.newest.last().is_none_or(|(last, _)| last != id);
            let newest = newest.filter(is_new);
            lines.newest.extend(newest.map(|id| (id, line)));
            line += usize::from(piece.ends_with('\n'));
        }
        rest = after;
        let html = parser.tokenizer.sink.sink.0.borrow();
        if html.tree.nodes().next_back().is_some_and(|newest| newest.ancestors().count() > MAX_DEPTH) {
            return Err(Failure::InvalidInput(format!(
                "its elements are nested more than {MAX_DEPTH} deep. Close the tags that it leaves open."
            )));
        }
    }
    Ok(Parsed { html: parser.finish(), lines, warning })
}

/// The encoding that a `<meta>` element or the XML declaration names.
fn declared(bytes: &[u8]) -> Option<&'static Encoding> {
    let opening = String::from_utf8_lossy(&bytes[..bytes.len().min(CHUNK)]);
    let html = Html::parse_document(&opening);
    let mut metas =
        html.tree.values().filter_map(|node| node.as_element()).filter(|tag| tag.name() == "meta");
    let in_meta = metas.find_map(|meta| match meta.attr("charset") {
        Some(label) => Encoding::for_label_no_replacement(label.as_bytes()),
        None => meta.attr("http-equiv").and_then(|_| labelled(meta.attr("content")?, "charset")),
    });
    let in_xml = || labelled(opening.strip_prefix("<?xml")?.split_once("?>")?.0, "encoding");
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    in_meta.or_else(in_xml).map(Encoding::output_encoding)
}

/// The encoding that `text` gives as `key=label`.
fn labelled(text: &str, key: &str) -> Option<&'static Encoding> {
    let text = text.to_ascii_lowercase();
    let label = text.split_once(key)?.1.split(['=', ' ', '"', '\'', ';']).find(|word| !word.is_empty())?;
    Encoding::for_label_no_replacement(label.as_bytes())
}

/// An HTML parser takes XHTML's `<script/>` for an opening tag, and the rest of the page for its content.
fn close_empty_elements(xhtml: &str) -> String {
    let mut html = String::with_capacity(xhtml.len());
    for piece in xhtml.split_inclusive('>') {
        let tag = piece.strip_suffix("/>").and_then(|open| Some((open, open.rsplit_once('<')?.1)));
        match tag.and_then(|(open, tag)| Some((open, tag.split_whitespace().next()?))) {
            // `</br>` would be a second line break.
            Some((open, name)) if name != "br" => html.extend([open, "></", name, ">"]),
            _ => html.push_str(piece),
        }
    }
    html
}
