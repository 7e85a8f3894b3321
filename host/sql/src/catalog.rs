//! The tables of a document as its reader would count them: one that goes on over pages is one table.

use std::collections::HashMap;
use std::ops::Range;

use reigner_core::evidence::Original;
use reigner_core::query::TablePlace;
use reigner_core::table::{Measure, Row, Table, is_figure};
use reigner_core::{Failure, Input};
use serde::Deserialize;

use crate::sheet::column_names;
use crate::typing::is_row_of_units;

/// How many tables an error describes.
const LISTED: usize = 20;
/// How many lines of running headers and footers may stand between two parts of a table.
const MAX_FURNITURE: usize = 8;
/// How many of a table's first rows are read to tell what its columns hold.
const SAMPLED_ROWS: usize = 20;

/// How a query names a table.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
pub enum Wanted {
    Number(usize),
    Name(String),
}

/// One table, in all its parts.
pub struct Located {
    /// From 1.
    pub number: usize,
    pub place: TablePlace,
    pub measure: Measure,
    /// The other tables that have the same headings.
    pub lookalikes: Vec<usize>,
    /// The first has the header. A later one that does not repeat it has no header rows.
    parts: Vec<Table>,
    /// Its sheet, its caption and the heading above it.
    titles: Vec<String>,
}

impl Located {
    pub fn header<'a>(&self, text: &'a str) -> Vec<Row<'a>> {
        self.parts[0].rows(text).take(self.parts[0].header_rows).collect()
    }

    pub fn body<'a>(&self, text: &'a str) -> impl Iterator<Item = Row<'a>> {
        self.parts.iter().flat_map(|part| part.body(text))
    }

    /// In bytes, with whatever lies between its parts.
    pub fn extent(&self) -> Range<usize> {
        self.parts[0].start..self.last().end
    }

    fn last(&self) -> &Table {
        &self.parts[self.parts.len() - 1]
    }

    fn describe(&self, text: &str) -> String {
        let header: Vec<_> = self.header(text).into_iter().map(Row::texts).collect();
        let title = self.titles.first().map(|title| format!(" `{title}`")).unwrap_or_default();
        let page = self.place.page.map(|page| format!(" on page {page}")).unwrap_or_default();
        let columns = column_names(&header, 0).join("\", \"");
        format!("{}{title}{page}, {} rows: \"{columns}\"", self.number, self.body(text).count())
    }
}

/// The table that `wanted` names. If that is not exactly one, the error lists those that it could be.
pub fn choose(path: &str, original: &Original, wanted: Option<&Wanted>) -> Result<Located, Failure> {
    let text = &original.text;
    let mut tables = find(path, original);
    if tables.is_empty() {
        return Err(Failure::InvalidInput(format!(
            "`{path}` has no tables. Read it with read_artifact_file."
        )));
    }
    let matching = match wanted {
        None => tables.iter().collect(),
        Some(Wanted::Number(number)) => tables.iter().filter(|table| table.number == *number).collect(),
        Some(Wanted::Name(name)) => named(&tables, name),
    };
    if let [table] = matching[..] {
        let mut table = tables.remove(table.number - 1);
        let headings = table.parts[0].columns(text);
        let alike = tables.iter().filter(|other| other.parts[0].columns(text) == headings);
        table.lookalikes = alike.map(|other| other.number).collect();
        return Ok(table);
    }
    let problem = match (wanted, matching.len()) {
        (None, count) => format!("`{path}` has {count} tables"),
        (_, 0) => format!("`{path}` has no such table"),
        (_, count) => format!("{count} tables of `{path}` match"),
    };
    let listed = if matching.is_empty() { tables.iter().collect() } else { matching };
    let mut lines: Vec<String> = listed.iter().take(LISTED).map(|table| table.describe(text)).collect();
    if listed.len() > LISTED {
        let more = listed.len() - LISTED;
        lines.push(format!(
            "There are {more} more. To list those on one page, give `table` as in \"page 7\"."
        ));
    }
    let message = format!("{problem}. Give one of these numbers as `table`:\n{}", lines.join("\n"));
    Err(Failure::Wrong(Input::Argument(Some("table".into())), message))
}

/// The tables that fit the closest reading of `name` that any table fits. A sheet may be called `2024`.
fn named<'a>(tables: &'a [Located], name: &str) -> Vec<&'a Located> {
    let name = name.trim().to_lowercase();
    let page = name.strip_prefix("page ").and_then(|page| page.trim().parse::<u32>().ok());
    let number = name.trim_start_matches("table ").parse::<usize>().ok();
    let titles = |table: &Located| table.titles.iter().map(|title| title.to_lowercase()).collect::<Vec<_>>();
    let readings: [&dyn Fn(&Located) -> bool; 5] = [
        &|table| titles(table).contains(&name),
        &|table| Some(table.number) == number,
        &|table| page.is_some() && table.place.page == page,
        // The name that the table has in the query says nothing of which it is.
        &|_| name.is_empty() || name == "t",
        &|table| titles(table).iter().any(|title| title.contains(&name)),
    ];
    let fitting = readings.iter().map(|fits| tables.iter().filter(|table| fits(table)).collect::<Vec<_>>());
    fitting.into_iter().find(|found| !found.is_empty()).unwrap_or_default()
}

fn find(path: &str, original: &Original) -> Vec<Located> {
    let Original { text, map, .. } = original;
    let furniture = Furniture::of(original);
    let mut found: Vec<Located> = Vec::new();
    for (index, table) in map.tables.iter().enumerate() {
        let next = map.tables.get(index + 1).map_or(text.len(), |next| next.start);
        let mut part = Table { end: end_of_rows(text, table.end..next), ..table.clone() };
        part.header_rows = header_rows(&part, text);
        let position = map.position(text, table.start);
        let sheet = position.locator.get("sheet").and_then(|sheet| sheet.as_str()).map(str::to_owned);
        if let Some(before) = found.last_mut().filter(|before| before.place.sheet == sheet)
            && furniture.fills(before.last().end..part.start)
            && let Some(header_rows) = continuation(&before.parts[0], &part, text)
        {
            part.header_rows = header_rows;
            before.parts.push(part);
            continue;
        }
        let titles = [sheet.clone(), table.caption.clone(), position.headings.last().cloned()];
        found.push(Located {
            number: found.len() + 1,
            place: TablePlace {
                path: path.to_owned(),
                source: original.file.clone(),
                sha256: original.sha256.clone(),
                page: position.page,
                sheet,
            },
            measure: table.measure.clone(),
            lookalikes: Vec::new(),
            parts: vec![part],
            titles: titles.into_iter().flatten().collect(),
        });
    }
    // This comes last because a later part is known by its headings, and need not repeat the units.
    for table in &mut found {
        let rows: Vec<Vec<&str>> = table.parts[0].body(text).take(SAMPLED_ROWS).map(Row::texts).collect();
        let Some((units, _)) = rows.split_first().filter(|(top, below)| is_row_of_units(top, below)) else {
            continue;
        };
        for part in &mut table.parts {
            if part.body(text).next().map(Row::texts).as_ref() == Some(units) {
                part.header_rows += 1;
            }
        }
    }
    found
}

/// A first row of data that has only names and years looks like more of the header, and would be missing from every
/// result. It is told by its label, since a header of several rows has just one above its first column.
fn header_rows(table: &Table, text: &str) -> usize {
    let rows: Vec<Vec<&str>> = table.rows(text).take(table.header_rows).map(Row::texts).collect();
    let is_label = |cell: &str| !cell.is_empty() && Measure::stated_in(cell) == Measure::default();
    let starts_data = |pair: &[Vec<&str>]| match (&pair[0][..], pair[1].first()) {
        ([corner, others @ ..], Some(label)) => {
            let is_title = others.iter().all(|cell| cell.is_empty() || cell == corner);
            is_label(corner) && is_label(label) && corner != label && !is_title
        }
        _ => false,
    };
    rows.windows(2).position(starts_data).map_or(table.header_rows, |at| at + 1)
}

/// Markdown ends a table at a blank line. People do not, so the rows that open the text `after` one are its own.
fn end_of_rows(text: &str, after: Range<usize>) -> usize {
    let mut end = after.start;
    let mut at = after.start;
    for line in text[after].split_inclusive('\n') {
        at += line.len();
        if line.starts_with('|') {
            end = at - usize::from(line.ends_with('\n'));
        } else if !line.trim().is_empty() {
            break;
        }
    }
    end
}

/// How many of `part`'s first rows are headings, if its columns are those of `first`.
fn continuation(first: &Table, part: &Table, text: &str) -> Option<usize> {
    let headings = part.columns(text);
    let own = first.columns(text);
    if headings == own || (headings.len() == own.len() && headings.iter().all(Vec::is_empty)) {
        return Some(part.header_rows);
    }
    // Markdown needs a header, so a part that has none starts with a row of data in its place.
    let figures = |row: Row<'_>| row.cells().map(|(_, cell)| is_figure(cell)).collect::<Vec<_>>();
    let top = figures(part.rows(text).next()?);
    let is_like_data = first.body(text).take(SAMPLED_ROWS).any(|row| figures(row) == top);
    (top.contains(&true) && is_like_data && figures(first.rows(text).next()?) != top).then_some(0)
}

/// Tells the lines that every page has from those that introduce a new table.
struct Furniture<'a> {
    original: &'a Original,
    /// How often each line outside the tables occurs, without its page's number.
    counts: HashMap<String, usize>,
}

impl<'a> Furniture<'a> {
    fn of(original: &'a Original) -> Self {
        let mut counts = HashMap::new();
        let has_pages = original.map.spans.iter().any(|span| span.page.is_some());
        for (_, line) in lines(original, 0..if has_pages { original.text.len() } else { 0 }) {
            *counts.entry(line).or_default() += 1;
        }
        Self { original, counts }
    }

    /// Whether `gap` holds nothing but what a page break brings.
    fn fills(&self, gap: Range<usize>) -> bool {
        let page = |at| self.original.map.span_at(at).and_then(|span| span.page);
        let is_page_break = page(gap.start) != page(gap.end);
        let between: Vec<_> = lines(self.original, gap).take(MAX_FURNITURE + 1).collect();
        let is_furniture = |(written, line): &(&str, String)| {
            let lower = written.to_lowercase();
            !line.contains(char::is_alphabetic)
                || ["continued", "cont'd", "cont’d", "(cont"].iter().any(|word| lower.contains(word))
                // The numbers of tables may run in step with those of pages.
                || (self.counts.get(line) > Some(&1) && !lower.trim_start_matches(['#', '*', ' ']).starts_with("table"))
        };
        between.is_empty()
            || (is_page_break && between.len() <= MAX_FURNITURE && between.iter().all(is_furniture))
    }
}

/// The lines of `range` that are neither blank nor rows: as written, and without the number of their page.
fn lines(original: &Original, range: Range<usize>) -> impl Iterator<Item = (&str, String)> {
    let mut at = range.start;
    original.text[range].split_inclusive('\n').filter_map(move |line| {
        let span = original.map.span_at(at);
        at += line.len();
        let line = Some(line.trim()).filter(|line| !line.is_empty() && !line.starts_with('|'))?;
        let page = span.and_then(|span| span.page_label.clone().or(span.page.map(|page| page.to_string())));
        let mut words: Vec<&str> = line.split(|c: char| !c.is_alphanumeric()).collect();
        if let Some(number) = words.iter().position(|word| Some(*word) == page.as_deref()) {
            words.remove(number);
        }
        Some((line, words.join(" ")))
    })
}
