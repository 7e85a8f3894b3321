//! The smallest change to the text that makes each edit. Nothing here checks its result.

use std::ops::Range;

use reigner_core::yaml;

use super::render::{self, Indents, NewEntry};
use super::source::{Source, Splice};
use super::tree::{self, Kind, Node, Pair};

const SHARED: &str = "it comes from an alias or a merge key";

pub struct Document<'a> {
    source: Source<'a>,
    root: Node,
}

/// How far a path of keys leads.
struct Place<'a> {
    /// The last key that is there, and the mapping that has it.
    under: Option<(&'a Node, &'a Pair)>,
    node: &'a Node,
    missing: &'a [&'a str],
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Result<Self, String> {
        Ok(Self { source: Source(text), root: tree::parse(Source(text))? })
    }

    pub fn write(&self, keys: &[&str], written: &NewEntry) -> Result<String, String> {
        let source = self.source;
        let indents = self.indents();
        let Place { under, node, missing } = self.find(keys);
        let Range { start, end } = node.span;
        let empty = node.flow && source.after_spaces(start + 1) + 1 == end;
        let in_block = under.filter(|(map, _)| !map.flow).map(|(_, pair)| pair);
        let replace = || match in_block {
            Some(pair) => self.replace(pair, written, missing),
            None if start == end => vec![(start..end, self.after_key(start) + &written.flow(missing))],
            None => {
                let old = under.filter(|_| !node.pairs().is_empty());
                let kept =
                    old.map(|(_, pair)| self.commented_out(pair.key.span.start..end)).unwrap_or_default();
                vec![(start..end, written.flow(missing)), source.below(self.root.span.end, 0, &kept)]
            }
        };
        Ok(source.with(match (&node.kind, missing, written) {
            (Kind::Alias, ..) => return Err(SHARED.to_owned()),
            (Kind::Null, [key, rest @ ..], _) if under.is_none() => {
                self.begin(&written.pair(key, rest, indents))
            }
            (Kind::Null, ..) | (_, [], NewEntry::Only(_)) => replace(),
            (Kind::Map(_), [_, ..], _) | (Kind::List(_), [], _) if empty => replace(),
            (Kind::Map(pairs), [key, rest @ ..], _) if node.flow => {
                let last = pairs.last().map(|pair| pair.key.span.start..pair.value.span.end);
                self.push_flow(node, last, &format!("{key}: {}", written.flow(rest)))
            }
            (Kind::Map(_), [key, rest @ ..], _) => {
                let column = source.column(start);
                vec![source.below(source.block_end(end, column), column, &written.pair(key, rest, indents))]
            }
            (Kind::List(items), [], _) if node.flow => self.push_flow(
                node,
                items.last().map(|item| item.span.clone()),
                &render::flow(written.entry()),
            ),
            (Kind::List(_), [], _) => {
                let column = source.column(start);
                let first = source.after_spaces(start + 1);
                let width = if source.ends_line(first) { 2 } else { source.column(first) - column };
                let lines = render::item(written.entry(), width, indents);
                vec![source.below(source.block_end(end, column), column, &lines)]
            }
            (_, [], _) => return Err("it is not a list".to_owned()),
            _ => return Err("it is not under a mapping".to_owned()),
        }))
    }

    /// Removes an item of the list at `keys` or, with no `index`, the last key itself.
    pub fn remove(&self, keys: &[&str], index: Option<usize>) -> Result<String, String> {
        let source = self.source;
        let Place { under: Some((map, pair)), node, missing: [] } = self.find(keys) else {
            return Err(SHARED.to_owned());
        };
        let lines = |range| (source.whole_lines(range), String::new());
        let Some(index) = index else {
            let range = pair.key.span.start..node.span.end;
            return Ok(source.with(if map.flow {
                self.pull_flow(pair.key.lead, range)
            } else {
                vec![lines(range)]
            }));
        };
        let item = node.items().get(index).ok_or(SHARED)?;
        if node.flow {
            return Ok(source.with(self.pull_flow(item.lead, item.span.clone())));
        }
        let mut splices = vec![lines(item.lead..item.span.end)];
        if node.items().len() == 1 {
            let at = source.after_properties(node.lead);
            splices.push((at..at, " []".to_owned()));
        }
        Ok(source.with(splices))
    }

    /// Changes an entry's reference, in the quotes that it had.
    pub fn rename(&self, keys: &[&str], index: Option<usize>, to: &str) -> Result<String, String> {
        let Place { node, missing: [], .. } = self.find(keys) else { return Err(SHARED.to_owned()) };
        let entry = index.map_or(Some(node), |index| node.items().get(index)).ok_or(SHARED)?;
        let Node { span, kind: Kind::Text(_), .. } = entry.pair("use").map_or(entry, |pair| &pair.value)
        else {
            return Err(SHARED.to_owned());
        };
        let new = match yaml::scalar(to) {
            plain if plain == to && self.source.has(span.start, '\'') => format!("'{plain}'"),
            _ if self.source.has(span.start, '"') => yaml::quoted(to),
            scalar => scalar,
        };
        Ok(self.source.with(vec![(span.clone(), new)]))
    }

    fn find<'b>(&'b self, keys: &'b [&'b str]) -> Place<'b> {
        let mut place = Place { under: None, node: &self.root, missing: keys };
        while let [key, missing @ ..] = place.missing
            && let Some(pair) = place.node.pair(key)
        {
            place = Place { under: Some((place.node, pair)), node: &pair.value, missing };
        }
        place
    }

    /// The indents of the first nested mapping and the first list near the top.
    fn indents(&self) -> Indents {
        let top = self.root.pairs();
        let pairs = top.iter().chain(top.iter().flat_map(|pair| pair.value.pairs()));
        let first = |wanted: fn(&Kind) -> bool| {
            let Pair { key, value } =
                pairs.clone().find(|pair| !pair.value.flow && wanted(&pair.value.kind))?;
            self.source.column(value.span.start).checked_sub(self.source.column(key.span.start))
        };
        let key = first(|kind| matches!(kind, Kind::Map(_))).unwrap_or(Indents::default().key);
        Indents { key, dash: first(|kind| matches!(kind, Kind::List(_))).unwrap_or(key) }
    }

    /// Writes the first lines of a file that has none, below its comments.
    fn begin(&self, lines: &[String]) -> Vec<Splice> {
        let source = self.source;
        let end = self.source.0.len();
        let lead = if source.line_start(end) == end { "" } else { source.newline(end) };
        let text = [lead, &lines.join(source.newline(end)), source.newline(end)].concat();
        vec![(self.root.span.clone(), String::new()), (end..end, text)]
    }

    /// Gives a key of a block mapping another value. A comment beside the key stays there.
    fn replace(&self, pair: &Pair, written: &NewEntry, missing: &[&str]) -> Vec<Splice> {
        let source = self.source;
        let Range { start, end } = pair.value.span;
        let colon = source.after_properties(pair.value.lead);
        let column = source.column(pair.key.span.start);
        let (beside, mut below) = written.block(missing, self.indents());
        let long = !pair.value.pairs().is_empty();
        let old = if source.starts_line(start) {
            source.line_start(start)..source.line_end(end)
        } else {
            start..if long { source.line_end(end) } else { end }
        };
        if long {
            below.extend(self.commented_out(pair.key.span.start..old.end));
        }
        if source.starts_line(start) {
            let gone = (source.whole_lines(old), String::new());
            return vec![(colon..colon, beside), source.below(colon, column, &below), gone];
        }
        vec![(colon..old.end, beside), source.below(old.end, column, &below)]
    }

    /// A key and its value as comments, from which they can be put back.
    fn commented_out(&self, pair: Range<usize>) -> Vec<String> {
        let text = self.source.0[pair].replace("\r\n", "\n");
        let lines = ["Replaced:"].into_iter().chain(text.split(['\n', '\r']));
        lines.map(|line| format!("# {line}").trim_end().to_owned()).collect()
    }

    /// What must come between a key in brackets and the value that it did not have.
    fn after_key(&self, at: usize) -> String {
        if self.source.0[..at].ends_with(':') { " " } else { ": " }.to_owned()
    }

    /// Adds `text` to a collection in brackets: on a line of its own if the `last` member has one.
    fn push_flow(&self, node: &Node, last: Option<Range<usize>>, text: &str) -> Vec<Splice> {
        let source = self.source;
        let insert = |at: usize, text: String| (at..at, text);
        let Some(Range { start, end }) = last else {
            return vec![insert(node.span.start + 1, text.to_owned())];
        };
        let next = source.next_mark(end);
        let (stop, comma) = if source.has(next, ',') { (next + 1, ",") } else { (end, "") };
        // Without a space, the comma would be read as part of a key that has no value.
        let gap = if source.0[..end].ends_with(':') { " " } else { "" };
        if !source.starts_line(start) || !source.ends_line(stop) {
            return vec![insert(end, format!("{gap}, {text}"))];
        }
        let separator = if comma.is_empty() { format!("{gap},") } else { String::new() };
        vec![insert(end, separator), source.below(stop, source.column(start), &[format!("{text}{comma}")])]
    }

    /// Takes a member and one comma out of a collection in brackets.
    fn pull_flow(&self, lead: usize, member: Range<usize>) -> Vec<Splice> {
        let source = self.source;
        let Range { mut start, mut end } = member;
        let next = source.next_mark(end);
        let mut ranges = Vec::new();
        if source.has(next, ',') {
            if source.after_spaces(end) == next {
                end = next + 1
            } else {
                ranges.push(next..next + 1)
            }
            if !source.ends_line(end) {
                end = source.after_spaces(end);
            }
        } else if source.0[..lead].ends_with(',') {
            if source.before_spaces(start) == lead { start = lead - 1 } else { ranges.push(lead - 1..lead) }
        }
        let alone = source.starts_line(start) && source.ends_line(end);
        ranges.push(if alone { source.whole_lines(start..end) } else { start..end });
        ranges.into_iter().map(|range| (range, String::new())).collect()
    }
}
