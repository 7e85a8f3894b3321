//! Cuts a search hit into the sentences and table rows that could be quoted.

use reigner_core::search::Hit;
use reigner_core::tool::CUT_MARK;

use super::prose::{self, Line};

/// Some of a document's words, with runs of white space closed up.
#[derive(Clone, Debug, PartialEq)]
pub struct Excerpt {
    pub text: String,
    /// The artifact's line on which they start, if that is known.
    pub line: Option<usize>,
}

/// A sentence or a row.
#[derive(Debug, PartialEq)]
pub struct Unit {
    pub excerpt: Excerpt,
    /// The headings above it, a question that it answers, and the line that introduces its list.
    pub labels: String,
    /// For a row, the header of its table.
    pub header: Option<Excerpt>,
    pub is_row: bool,
    /// Units of one paragraph have the same number.
    pub paragraph: usize,
}

/// The raw file's name and folder, which say what a document is about.
pub fn file_name(hit: &Hit) -> String {
    let stem = hit.source.rsplit_once('.').map_or(hit.source.as_str(), |(stem, _)| stem);
    stem.rsplit(['/', '\\']).take(2).collect::<Vec<_>>().join(" ")
}

pub fn units(hit: &Hit) -> Vec<Unit> {
    let (lead, passage) = hit.parts();
    let mut reader = Reader {
        first_line: (hit.line > 0).then_some(hit.line),
        header: header_before(hit, lead),
        headings: hit.headings.clone(),
        ..Reader::default()
    };
    let uncut = passage.strip_suffix(CUT_MARK);
    reader.read(uncut.unwrap_or(passage));
    // A result that was cut to fit ends in the middle of a sentence.
    reader.units.pop_if(|_| uncut.is_some());
    reader.units
}

/// The header of the table that the passage starts inside, from the text that the search put before it.
fn header_before(hit: &Hit, lead: &str) -> Option<Excerpt> {
    let mut reader = Reader::default();
    reader.read(lead);
    let header = reader.header?;
    match hit.header_line {
        // Years may head the columns from a row below the table's first, whose line is not known.
        Some(line) => Some(Excerpt { line: (!reader.header_is_years).then_some(line), ..header }),
        // The passage starts in no Markdown table, so one that opens the page is another table.
        None => (!is_markdown(&header)).then_some(header),
    }
}

fn is_markdown(header: &Excerpt) -> bool {
    header.text.starts_with('|')
}

#[derive(Default)]
struct Reader {
    /// The artifact's line on which the text starts.
    first_line: Option<usize>,
    units: Vec<Unit>,
    headings: Vec<String>,
    /// A question, or a heading that is not marked as one.
    topic: String,
    lead_in: String,
    header: Option<Excerpt>,
    header_is_years: bool,
    paragraph: usize,
}

impl Reader {
    fn read(&mut self, text: &str) {
        let lines = prose::unwrap(text);
        let mut in_code = false;
        let mut in_list = false;
        for (at, line) in lines.iter().enumerate() {
            let text = line.text.as_str();
            let next = lines.get(at + 1).map_or("", |next| &next.text);
            let has_words = text.contains(char::is_alphanumeric);
            // A short line among others like it is an entry, and does not head those below.
            let in_column = at > 0 && is_entry(&lines[at - 1].text) && is_entry(next);
            self.paragraph += 1;
            // A Markdown table ends at the first line of prose. A printed one has such lines among its rows.
            self.header.take_if(|header| is_markdown(header) && has_words && !text.contains('|'));
            if prose::is_fence(text) {
                in_code = !in_code;
            } else if !in_code && text.contains('|') && prose::is_rule(next) {
                self.header = has_words.then(|| self.excerpt(line, text));
                self.header_is_years = false;
            } else if !has_words {
                // A blank line, or a rule.
            } else if in_code {
                self.push(line, text, false);
            } else if let Some((level, title)) = prose::heading(text) {
                if !self.headings.iter().any(|known| known == title) {
                    self.headings.truncate(level - 1);
                    self.headings.push(title.to_owned());
                }
                self.topic.clear();
                self.lead_in.clear();
                self.header = None;
            } else if names_years(text) {
                self.header = Some(self.excerpt(line, text));
                self.header_is_years = true;
            } else if prose::is_row(text) {
                self.push(line, text, true);
            } else if let Some(item) = prose::list_item(text) {
                in_list = true;
                self.sentences(line, item);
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
                let introduced = self.units.len();
                self.sentences(line, text);
                if self.units.len() > introduced && !text.ends_with([':', '：']) {
                    self.lead_in.clear();
                }
            }
        }
    }

    fn sentences(&mut self, line: &Line, paragraph: &str) {
        for sentence in prose::sentences(paragraph) {
            match sentence.trim_end_matches(['*', '_']).chars().next_back() {
                Some('?' | '？' | '؟') => sentence.clone_into(&mut self.topic),
                Some(':' | '：') => sentence.clone_into(&mut self.lead_in),
                _ => self.push(line, sentence, false),
            }
        }
    }

    /// `text` is a part of `line`.
    fn excerpt(&self, line: &Line, text: &str) -> Excerpt {
        Excerpt { text: text.to_owned(), line: self.first_line.map(|first| first + line.index_of(text)) }
    }

    fn push(&mut self, line: &Line, text: &str, is_row: bool) {
        // A bare number, such as a page's, says nothing.
        if text.contains(char::is_alphabetic) || text.starts_with('|') {
            self.units.push(Unit {
                excerpt: self.excerpt(line, text),
                labels: format!("{}\n{}\n{}", self.headings.join("\n"), self.topic, self.lead_in),
                header: self.header.clone().filter(|_| is_row),
                is_row,
                paragraph: self.paragraph,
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
    let is_year = |cell: &&str| cell.parse::<u16>().is_ok_and(|year| (1900..2100).contains(&year));
    let cells = line.split([' ', '|']).filter(|cell| !cell.is_empty());
    cells.rev().take_while(is_year).count() >= 2
}
