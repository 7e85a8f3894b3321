//! Where each value of a YAML text is.

use std::ops::Range;

use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, StructureStyle};

use super::source::Source;

pub struct Node {
    /// Just after the `:`, `-`, `,` or bracket that introduces it.
    pub lead: usize,
    /// Without its anchor, and without the comments and blank lines after it.
    pub span: Range<usize>,
    pub kind: Kind,
    /// It is a collection in brackets.
    pub flow: bool,
}

pub enum Kind {
    Null,
    Text(String),
    Alias,
    List(Vec<Node>),
    Map(Vec<Pair>),
}

pub struct Pair {
    pub key: Node,
    pub value: Node,
}

impl Node {
    pub fn pair(&self, key: &str) -> Option<&Pair> {
        self.pairs().iter().find(|pair| matches!(&pair.key.kind, Kind::Text(text) if text == key))
    }

    pub fn pairs(&self) -> &[Pair] {
        if let Kind::Map(pairs) = &self.kind { pairs } else { &[] }
    }

    pub fn items(&self) -> &[Node] {
        if let Kind::List(items) = &self.kind { items } else { &[] }
    }
}

/// The root of the first document. A text with no document has a null at its end.
pub fn parse(source: Source<'_>) -> Result<Node, String> {
    let text = source.0;
    let bom = text.len() - text.trim_start_matches('\u{feff}').len();
    // The parser gives positions in characters, so replacing one character with another shifts none.
    let plain = text[bom..].replace('\u{a0}', " ");
    let offsets: Vec<_> = text[bom..].char_indices().map(|(offset, _)| bom + offset).collect();
    let offset = |index: usize| offsets.get(index).copied().unwrap_or(text.len());

    let mut events = Vec::new();
    for parsed in Parser::new_from_str(&plain) {
        let (event, span) = parsed.map_err(|error| error.to_string())?;
        if event.is_node() || matches!(event, Event::SequenceEnd { .. } | Event::MappingEnd { .. }) {
            events.push((event, offset(span.start.index())..offset(span.end.index())));
        }
    }
    let root = Reader { source, events: events.into_iter(), closed: 0 }.node(text.len());
    Ok(root.unwrap_or(Node { lead: text.len(), span: text.len()..text.len(), kind: Kind::Null, flow: false }))
}

struct Reader<'a> {
    source: Source<'a>,
    events: std::vec::IntoIter<(Event<'a>, Range<usize>)>,
    /// Where the last collection's closing bracket ended.
    closed: usize,
}

impl Reader<'_> {
    /// The next node, or `None` at the end of a collection.
    fn node(&mut self, lead: usize) -> Option<Node> {
        let source = self.source;
        let (event, span) = self.events.next()?;
        let (span, kind, flow) = match event {
            Event::Scalar { style: ScalarStyle::Plain { implicit: true, .. }, .. } => {
                let at = source.after_properties(lead);
                (at..at, Kind::Null, false)
            }
            Event::Scalar { style: ScalarStyle::Plain { .. }, value, .. }
                if ["~", "null", "Null", "NULL"].contains(&&*value) =>
            {
                (span, Kind::Null, false)
            }
            // The parser's span for these starts below the header, and takes in the blank lines that follow.
            Event::Scalar {
                style: ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. }, value, ..
            } => {
                let end = source.0[..span.end].trim_end().len();
                (source.next_mark(lead).min(end)..end, Kind::Text(value.into_owned()), false)
            }
            Event::Scalar { value, .. } => (span, Kind::Text(value.into_owned()), false),
            Event::Alias { .. } => (span, Kind::Alias, false),
            Event::SequenceStart { style, .. } => {
                self.list(lead, span, matches!(style, StructureStyle::Flow))
            }
            Event::MappingStart { .. } => self.map(span),
            _ => {
                self.closed = span.end;
                return None;
            }
        };
        Some(Node { lead, span, kind, flow })
    }

    fn list(&mut self, lead: usize, opening: Range<usize>, flow: bool) -> (Range<usize>, Kind, bool) {
        let start = if flow { opening.start } else { self.source.next_mark(lead) };
        let mut items = Vec::new();
        let mut end = start;
        let mut lead = if flow { opening.end } else { self.past(start, '-') };
        while let Some(item) = self.node(lead) {
            end = item.span.end;
            lead = self.past(end, if flow { ',' } else { '-' });
            items.push(item);
        }
        (start..if flow { self.closed } else { end }, Kind::List(items), flow)
    }

    fn map(&mut self, opening: Range<usize>) -> (Range<usize>, Kind, bool) {
        let flow = !opening.is_empty() && self.source.has(opening.start, '{');
        let mut pairs = Vec::new();
        let mut end = opening.end;
        while let Some(key) = self.node(self.past(end, ','))
            && let Some(value) = self.node(self.past(key.span.end, ':'))
        {
            end = value.span.end;
            pairs.push(Pair { key, value });
        }
        (opening.start..if flow { self.closed } else { end }, Kind::Map(pairs), flow)
    }

    /// Just after `mark` if it comes next, and otherwise `at`.
    fn past(&self, at: usize, mark: char) -> usize {
        let next = self.source.next_mark(at);
        if self.source.has(next, mark) { next + 1 } else { at }
    }
}
