//! Cuts a search hit into the sentences and table rows that could be quoted.

use std::ops::Range;

use reigner_core::search::Hit;
use reigner_core::tool::CUT_MARK;
use reigner_core::year::is_year;

use super::clauses::{Numbering, split_number};
use super::excerpt::{Excerpt, in_force};
use super::prose::{self, Line};
use super::tables::ShownTable;

/// A sentence or a row.
#[derive(Debug, PartialEq)]
pub struct Segment {
    pub excerpt: Excerpt,
    /// The headings above it, a question that it answers, and the line that introduces its list.
    pub labels: String,
    /// For a row, the header of its table.
    pub header: Vec<Excerpt>,
    pub kind: SegmentKind,
    /// Segments of one paragraph have the same number.
    pub paragraph: usize,
    pub clause: Numbering,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SegmentKind {
    Sentence,
    /// A sentence that ends in a colon. It is no answer by itself.
    LeadIn,
    /// Of one of the hit's tables.
    TableRow,
    /// A line of plain text that ends in columns of figures.
    PrintedRow,
}

impl Segment {
    pub fn is_row(&self) -> bool {
        matches!(self.kind, SegmentKind::TableRow | SegmentKind::PrintedRow)
    }
}

/// The raw file's name and folder, which say what a document is about.
pub fn file_name(hit: &Hit) -> String {
    let stem = hit.source.rsplit_once('.').map_or(hit.source.as_str(), |(stem, _)| stem);
    stem.rsplit(['/', '\\']).take(2).collect::<Vec<_>>().join(" ")
}

/// The parts of a hit that are only there to read it by.
pub fn leads(hit: &Hit) -> String {
    let leads = hit.placed_parts().unwrap_or_default().into_iter().filter(|(part, _)| part.lead);
    Vec::from_iter(leads.map(|(_, place)| &hit.snippet[place])).join("\n")
}

pub fn segments(hit: &Hit) -> Vec<Segment> {
    let mut reader = Reader { headings: (1..).zip(hit.headings.clone()).collect(), ..Reader::default() };
    let text = hit.snippet.strip_suffix(CUT_MARK).unwrap_or(&hit.snippet);
    match hit.placed_parts() {
        Some(parts) => {
            for (part, place) in parts {
                let before = reader.segments.len();
                reader.first_line = Some(part.line);
                let text = &text[place.start..place.end.min(text.len())];
                // The hit's headings are those of its best passage. Its other parts may be in other sections.
                let known = hit.headings.iter().take(if part.offset == hit.offset { usize::MAX } else { 1 });
                let is_above =
                    |title: &&String| !text.lines().filter_map(prose::heading).any(|(_, it)| it == *title);
                reader.headings = (1..).zip(known.take_while(is_above).cloned()).collect();
                reader.read(&without_tables(hit, text, part.line));
                if part.lead {
                    reader.segments.truncate(before);
                }
                // What is left out before the next part may start other topics and clauses.
                reader.topic.clear();
                reader.lead_in.clear();
                reader.clause = Numbering::default();
            }
        }
        None => reader.read(text),
    }
    // A result that was cut to fit ends in the middle of a sentence.
    reader.segments.pop_if(|_| text.len() < hit.snippet.len());
    ShownTable::all_of(hit).iter().for_each(|table| reader.read_table(table));
    reader.segments
}

/// `text`, which starts on the artifact's line `first`, with the lines of the hit's tables blank.
fn without_tables(hit: &Hit, text: &str, first: usize) -> String {
    let is_row = |line: usize| hit.tables.iter().any(|table| (table.line..=table.last_line).contains(&line));
    Vec::from_iter((first..).zip(text.lines()).map(|(line, text)| if is_row(line) { "" } else { text }))
        .join("\n")
}

#[derive(Default)]
struct Reader {
    /// The artifact's line on which the text starts.
    first_line: Option<usize>,
    segments: Vec<Segment>,
    /// Each with its level, outermost first.
    headings: Vec<(usize, String)>,
    /// A question, or a heading that is not marked as one.
    topic: String,
    lead_in: String,
    /// The line of years above a printed table.
    years: Option<Excerpt>,
    paragraph: usize,
    clause: Numbering,
}

impl Reader {
    fn read(&mut self, text: &str) {
        let lines = prose::unwrap(text);
        let mut in_code = false;
        let mut in_list = false;
        for (at, line) in lines.iter().enumerate() {
            let text = line.text.as_str();
            let next = lines.get(at + 1).map_or("", |next| &next.text);
            // A short line among others like it is an entry, and does not head those below.
            let in_column = at > 0 && is_entry(&lines[at - 1].text) && is_entry(next);
            self.paragraph += 1;
            if prose::is_fence(text) {
                in_code = !in_code;
            } else if !text.contains(char::is_alphanumeric) {
                // A blank line, or a rule.
            } else if in_code {
                self.push(line, 0..text.len(), SegmentKind::Sentence);
            } else if let Some((level, title)) = prose::heading(text) {
                self.enter_section(level, title);
            } else if names_years(text) {
                self.years = Some(self.excerpt(line, 0..text.len()));
            } else if prose::is_row(text) {
                self.push(line, 0..text.len(), SegmentKind::PrintedRow);
            } else if let Some(item) = prose::list_item(text) {
                in_list = true;
                let unbulleted = text.strip_prefix("- ").unwrap_or(text);
                split_number(unbulleted).inspect(|(number, _)| self.clause.enter(number));
                self.sentences(line, text.len() - item.len());
            } else if prose::is_title(text)
                && !in_column
                && lines[at + 1..].iter().any(|later| !later.text.is_empty())
            {
                text.clone_into(&mut self.topic);
                self.lead_in.clear();
            } else {
                // A lead-in covers the list under it, or else one paragraph.
                if std::mem::take(&mut in_list) {
                    self.lead_in.clear();
                }
                self.sentences(line, 0);
                if self.segments.last().is_some_and(|last| last.kind != SegmentKind::LeadIn) {
                    self.lead_in.clear();
                }
            }
        }
    }

    fn enter_section(&mut self, level: usize, title: &str) {
        self.headings.retain(|(outer, _)| *outer < level);
        self.headings.push((level, title.to_owned()));
        self.topic.clear();
        self.lead_in.clear();
        self.years = None;
        self.clause = Numbering::default();
        if let Some(number) = title.split(' ').take(2).find(|word| word.starts_with(char::is_numeric)) {
            self.clause.enter(number);
        }
    }

    /// Reads `line` from its byte `start`.
    fn sentences(&mut self, line: &Line, mut start: usize) {
        for sentence in prose::sentences(&line.text[start..]) {
            start += line.text[start..].find(sentence).unwrap_or_default();
            let place = start..start + sentence.len();
            start = place.end;
            match sentence.trim_end_matches(['*', '_']).chars().next_back() {
                Some('?' | '？' | '؟') => self.topic = self.excerpt(line, place).words(),
                Some(':' | '：') => {
                    self.push(line, place.clone(), SegmentKind::LeadIn);
                    self.lead_in = self.excerpt(line, place).words();
                }
                _ => self.push(line, place, SegmentKind::Sentence),
            }
        }
    }

    fn excerpt(&self, line: &Line, place: Range<usize>) -> Excerpt {
        let number = self.first_line.map(|first| first + line.index_at(place.start));
        Excerpt::of(&line.text, place, number)
    }

    fn push(&mut self, line: &Line, place: Range<usize>, kind: SegmentKind) {
        let excerpt = self.excerpt(line, place);
        // A bare number, such as a page's, says nothing.
        if excerpt.words().contains(char::is_alphabetic) {
            self.segments.push(Segment {
                excerpt,
                labels: Vec::from_iter(
                    self.headings
                        .iter()
                        .map(|(_, title)| title)
                        .chain([&self.topic, &self.lead_in])
                        .map(|it| in_force(it)),
                )
                .join("\n"),
                header: self.years.iter().filter(|_| kind == SegmentKind::PrintedRow).cloned().collect(),
                kind,
                paragraph: self.paragraph,
                clause: self.clause.clone(),
            });
        }
    }

    fn read_table(&mut self, table: &ShownTable<'_>) {
        let caption = table.described.caption.as_deref().unwrap_or_default();
        let labels = in_force(&format!("{}\n{caption}", table.headings().join("\n")));
        let header = table.header();
        for excerpt in table.body().filter(|row| !row.in_force.is_empty()) {
            self.paragraph += 1;
            self.segments.push(Segment {
                excerpt,
                labels: labels.clone(),
                header: header.clone(),
                kind: SegmentKind::TableRow,
                paragraph: self.paragraph,
                clause: Numbering::default(),
            });
        }
    }
}

/// Whether the line is a bare one, such as a name in a list with no bullets.
fn is_entry(line: &str) -> bool {
    line.starts_with(char::is_alphanumeric)
        && line.ends_with(char::is_alphabetic)
        && prose::list_item(line).is_none()
}

/// Whether the line heads columns with years, as a printed table does with no rule under it.
fn names_years(line: &str) -> bool {
    line.split(' ').rev().take_while(|word| is_year(word)).count() >= 2
}
