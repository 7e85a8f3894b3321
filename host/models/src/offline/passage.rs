//! Cuts a search hit into the sentences and table rows that could be quoted.

use serde::Deserialize;

use super::prose;

const CUT_MARK: &str = "... [truncated]";

/// A hit of `bm25_search`.
#[derive(Deserialize)]
pub struct Hit {
    pub path: String,
    pub snippet: String,
    /// The raw file.
    #[serde(default)]
    pub source: Option<String>,
    #[serde(default)]
    pub headings: Vec<String>,
    #[serde(default)]
    pub page: Option<u64>,
}

/// A sentence or a row.
#[derive(Debug, PartialEq)]
pub struct Unit {
    /// The document's words, with runs of white space closed up.
    pub text: String,
    /// The headings above it, a question that it answers, and the line that introduces its list.
    pub labels: String,
    /// For a row, the header of its table.
    pub header: Option<String>,
    pub is_row: bool,
    /// Units of one paragraph have the same number.
    pub paragraph: usize,
}

impl Hit {
    /// The page's opening or table header that the search put first, and the passage itself.
    pub fn parts(&self) -> (&str, &str) {
        self.snippet.rsplit_once("\n…\n").unwrap_or(("", &self.snippet))
    }

    /// The raw file's name and folder, which say what a document is about.
    pub fn file_name(&self) -> String {
        let source = self.source.as_deref().unwrap_or_default();
        let stem = source.rsplit_once('.').map_or(source, |(stem, _)| stem);
        stem.rsplit(['/', '\\']).take(2).collect::<Vec<_>>().join(" ")
    }

    pub fn units(&self) -> Vec<Unit> {
        let (opening, passage) = self.parts();
        let mut reader = Reader::default();
        reader.read(opening);
        let mut reader =
            Reader { header: reader.header, headings: self.headings.clone(), ..Reader::default() };
        let uncut = passage.strip_suffix(CUT_MARK);
        reader.read(uncut.unwrap_or(passage));
        // A result that was cut to fit ends in the middle of a sentence.
        reader.units.pop_if(|_| uncut.is_some());
        reader.units
    }
}

#[derive(Default)]
struct Reader {
    units: Vec<Unit>,
    headings: Vec<String>,
    /// A question, or a heading that is not marked as one.
    topic: String,
    lead_in: String,
    header: Option<String>,
    paragraph: usize,
}

impl Reader {
    fn read(&mut self, text: &str) {
        let lines = prose::unwrap(text);
        let (mut in_code, mut in_list) = (false, false);
        for (at, line) in lines.iter().enumerate() {
            let next = lines.get(at + 1).map_or("", String::as_str);
            // A short line among others like it is an entry, and does not head those below.
            let in_column = at > 0 && is_entry(&lines[at - 1]) && is_entry(next);
            self.paragraph += 1;
            if prose::is_fence(line) {
                in_code = !in_code;
            } else if !line.contains(char::is_alphanumeric) {
                // A blank line, or a rule.
            } else if in_code {
                self.push(line, false);
            } else if let Some((level, title)) = prose::heading(line) {
                if !self.headings.iter().any(|known| known == title) {
                    self.headings.truncate(level - 1);
                    self.headings.push(title.to_owned());
                }
                (self.topic, self.lead_in, self.header) = Default::default();
            } else if (line.contains('|') && prose::is_rule(next)) || names_years(line) {
                self.header = Some(line.clone());
            } else if prose::is_row(line) {
                self.push(line, true);
            } else if let Some(item) = prose::list_item(line) {
                in_list = true;
                self.sentences(item);
            } else if prose::is_title(line)
                && !in_column
                && lines[at + 1..].iter().any(|later| !later.is_empty())
            {
                (self.topic, self.lead_in) = (line.clone(), String::new());
            } else {
                // A lead-in covers the list under it, or else one paragraph.
                if std::mem::take(&mut in_list) {
                    self.lead_in.clear();
                }
                let introduced = self.units.len();
                self.sentences(line);
                if self.units.len() > introduced && !line.ends_with([':', '：']) {
                    self.lead_in.clear();
                }
            }
        }
    }

    fn sentences(&mut self, paragraph: &str) {
        for sentence in prose::sentences(paragraph) {
            match sentence.trim_end_matches(['*', '_']).chars().next_back() {
                Some('?' | '？' | '؟') => sentence.clone_into(&mut self.topic),
                Some(':' | '：') => sentence.clone_into(&mut self.lead_in),
                _ => self.push(sentence, false),
            }
        }
    }

    fn push(&mut self, text: &str, is_row: bool) {
        // A bare number, such as a page's, says nothing.
        if text.contains(char::is_alphabetic) || text.starts_with('|') {
            self.units.push(Unit {
                text: text.to_owned(),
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
