//! The cells of one table that could answer a question, and how well each does.

use std::cmp::Reverse;

use reigner_core::table::{Cell, Grid, is_amount};

use super::FoundCell;
use super::whose::{is_of_a_part, is_of_the_whole};
use super::wording::Asked;
use crate::excerpt::{Excerpt, in_force};
use crate::language::{HEADING_WORDS, PERIOD_WORDS, SHORTER_PERIODS, is_listed};
use crate::passage;
use crate::tables::ShownTable;
use crate::words::{lower_case, years};

/// The most words in a caption that is a title. A longer one is a sentence that introduces its table.
const LONGEST_TITLE: usize = 10;

pub struct Candidate<'a> {
    pub found: FoundCell<'a>,
    /// The cell's letters and digits. Tables that agree may still differ in its sign and currency.
    pub value: String,
    pub closeness: Closeness,
    /// How likely it is to be the one that is meant, among those that are equally close.
    pub support: f64,
}

/// How closely a cell's labels fit the question. A greater one always wins, by the first field that differs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Closeness {
    /// How many of the question's words are in its own labels, and not only around its table.
    words: usize,
    /// How many are in its row's label.
    in_label: usize,
    /// How many words of its column's headings the question lacks.
    unasked: Reverse<usize>,
    /// The year that it is for. With none asked for, the latest is meant.
    year: Option<u16>,
}

/// What is said around a table.
struct Surroundings {
    /// For each required word, whether the caption or a heading has it.
    in_titles: Vec<bool>,
    /// The same, for what names the document.
    in_document: Vec<bool>,
    /// The years that the caption or the nearest heading has, or else the file's name.
    years: Vec<u16>,
    support: f64,
}

pub fn candidates<'a>(
    asked: &Asked<'_>,
    table: &ShownTable<'a>,
    opening: &str,
    rank: usize,
) -> Vec<Candidate<'a>> {
    let caption = in_force(table.described.caption.as_deref().unwrap_or_default());
    let Some(around) = Surroundings::of(asked, table, &caption, opening, rank) else { return Vec::new() };
    let grid = table.grid();
    let mut found = Vec::new();
    for row in 0..grid.rows.len() {
        let Some(named) = NamedRow::of(asked, &grid, row, opening) else { continue };
        let columns = 0..grid.rows[row].cells.len();
        let is_open = |column: &usize| !named.columns.contains(column) && !grid.text(row, *column).is_empty();
        let open: Vec<usize> = columns.filter(is_open).collect();
        for &column in &open {
            let Some((closeness, support)) = judge(asked, &around, &grid, &named, column, open.len()) else {
                continue;
            };
            let excerpt = table.row_at(grid.rows[row].cells[column].0.start);
            let Some(cell) = cell_in_force(grid.cell(row, column)) else { continue };
            found.push(Candidate {
                value: cell.text.chars().filter(|c| c.is_alphanumeric()).collect(),
                closeness,
                support,
                found: FoundCell {
                    hit: table.hit,
                    row: excerpt,
                    cell,
                    caption: caption.clone(),
                    headings: table.headings(),
                },
            });
        }
    }
    found
}

/// `None` if it is blank, or nothing of it is in force.
fn cell_in_force(mut cell: Cell) -> Option<Cell> {
    let [text] = <[String; 1]>::try_from(Excerpt::of_line(&cell.text, None).in_force).ok()?;
    cell.text = text;
    for label in [&mut cell.section, &mut cell.row, &mut cell.column] {
        *label = in_force(label);
    }
    Some(cell)
}

impl Surroundings {
    /// `None` if the table is about something other than what the question asks.
    fn of(
        asked: &Asked<'_>,
        table: &ShownTable<'_>,
        caption: &str,
        opening: &str,
        rank: usize,
    ) -> Option<Self> {
        let headings = table.headings();
        let titles: Vec<&str> =
            [caption].into_iter().chain(headings.iter().rev().map(String::as_str)).collect();
        if titles.iter().any(|title| is_of_a_part(asked, title, opening)) {
            return None;
        }
        // A heading that only gives the date names no table.
        let section =
            titles[1..].iter().copied().find(|heading| years(heading).is_empty()).unwrap_or_default();
        let is_title = |text: &&str| text.split_whitespace().count() <= LONGEST_TITLE && !text.ends_with(':');
        let mut names = [caption, section].into_iter().filter(is_title);
        if names.clone().any(|name| is_of_a_shorter_period(asked, name)) {
            return None;
        }
        let file = passage::file_name(table.hit);
        let mut in_document =
            asked.found_in(&format!("{file}\n{}", headings.first().map_or("", String::as_str)));
        asked.add_names(&mut in_document, &format!("{opening}\n{}", passage::leads(table.hit)));
        let stated = titles.iter().take(2).chain([&&*file]).map(|text| years(text)).find(|it| !it.is_empty());

        let mut support = 1.0 / (1.0 + 0.1 * rank as f64);
        if names.any(is_of_the_whole) {
            support *= 3.0;
        }
        // A table that a sentence introduces goes into some detail.
        if !is_title(&caption) {
            support *= 0.7;
        }
        if is_of_a_shorter_period(asked, &file) {
            support *= 0.3;
        }
        // A later report may restate a figure. The question most likely means the report of its year.
        if asked.question.years.iter().any(|year| years(&file).contains(year)) {
            support *= 2.0;
        }
        // For a look-up, a title completes a row's label only if the question has nearly all of it.
        let completes =
            |title: &&str| !asked.question.is_lookup || asked.fit(title, HEADING_WORDS).lacking <= 1;
        let mut in_titles =
            asked.found_in(&Vec::from_iter(titles.iter().copied().filter(completes)).join("\n"));
        asked.add_names(&mut in_titles, &titles.join("\n"));
        Some(Self { in_titles, in_document, years: stated.unwrap_or_default(), support })
    }
}

/// Whether `text` names a quarter or a half, where the question asks for a year.
fn is_of_a_shorter_period(asked: &Asked<'_>, text: &str) -> bool {
    let names_one = |text: &str| {
        let words = lower_case(text);
        let counts_months =
            words.windows(2).any(|two| two[1] == "months" && !is_listed("twelve 12", &two[0]));
        counts_months || words.iter().any(|word| is_listed(SHORTER_PERIODS, word))
    };
    !asked.question.years.is_empty() && names_one(text) && !names_one(&asked.question.text)
}

/// A row that the question names.
struct NamedRow {
    row: usize,
    /// The cells whose words the question has.
    columns: Vec<usize>,
    /// For each required word, whether those cells, their headings or the row's section have it.
    found: Vec<bool>,
    /// How many of the question's words those cells have.
    in_label: usize,
    years: Vec<u16>,
    support: f64,
}

impl NamedRow {
    fn of(asked: &Asked<'_>, grid: &Grid<'_>, row: usize, opening: &str) -> Option<Self> {
        let own = &grid.rows[row];
        let is_named = |column: &usize| {
            let text = grid.text(row, *column);
            let fit = asked.fit(text, "");
            (*column == 0 || !is_amount(text)) && fit.lacking == 0 && fit.shared > 0
        };
        let columns: Vec<usize> = (0..own.cells.len()).filter(is_named).collect();
        let first = *columns.first()?;
        let mut labels: Vec<&str> = columns.iter().map(|column| grid.text(row, *column)).collect();
        let fit = asked.fit(&labels.join(" "), "");
        // "Total assets" says what it is the total of, whatever section it follows.
        let stands_alone = is_of_the_whole(labels[0]) && labels[0].contains(' ');
        let mut support = 0.8_f64.powi(fit.optional.min(2) as i32);
        let mut years = years(&labels.join(" "));
        for section in &own.sections {
            if is_of_a_part(asked, section, opening) {
                return None;
            }
            years.extend(crate::words::years(section));
            if asked.fit(section, HEADING_WORDS).lacking == 0 {
                labels.extend((!stands_alone).then_some(section));
            } else {
                support *= 0.7;
            }
        }
        labels.extend(grid.headings(row, first).into_iter().filter(|it| asked.fit(it, "").lacking == 0));
        Some(Self {
            row,
            found: asked.found_in(&labels.join("\n")),
            in_label: fit.shared,
            columns,
            years,
            support,
        })
    }
}

/// `None` if the row's cell in `column` cannot be the answer. The row has `choices` cells that could be.
fn judge(
    asked: &Asked<'_>,
    around: &Surroundings,
    grid: &Grid<'_>,
    named: &NamedRow,
    column: usize,
    choices: usize,
) -> Option<(Closeness, f64)> {
    let heading = in_force(&grid.headings(named.row, column).join(" "));
    let fit = asked.fit(&heading, &format!("{HEADING_WORDS} {PERIOD_WORDS}"));
    let own_years = years(&heading);
    if choices > 1 && fit.shared == 0 && own_years.is_empty() && !is_of_the_whole(&heading) {
        return None;
    }

    let is_dated = |column: usize| grid.headings(named.row, column).iter().any(|it| !years(it).is_empty());
    let has_dated_rows = grid.rows.iter().any(|row| row.labels.iter().any(|label| !years(label).is_empty()));
    let is_table_dated = has_dated_rows || (1..grid.rows[named.row].cells.len()).any(is_dated);
    let stated = [&own_years, &named.years].into_iter().find(|years| !years.is_empty());
    let year = match stated.or((!is_table_dated).then_some(&around.years)).map(Vec::as_slice) {
        Some([only]) => Some(*only),
        _ => None,
    };
    if asked.question.years.iter().any(|wanted| year != Some(*wanted))
        || is_of_a_shorter_period(asked, &heading)
    {
        return None;
    }

    // "What does it cost?" asks what holds now, and a year's figure is no answer to that.
    if asked.question.years.is_empty()
        && stated.is_some()
        && ["do", "does", "can"].iter().any(|it| asked.has(it))
    {
        return None;
    }

    let in_heading = asked.found_in(&heading);
    let mut words = 0;
    for (at, required) in asked.required.iter().enumerate() {
        let is_own = named.found[at] || in_heading[at];
        if !(is_own || around.in_titles[at] || around.in_document[at]) {
            return None;
        }
        // A name in a table's title tells it from the tables of others. The document's own name does not.
        let counts = if required.is_name {
            !around.in_document[at] && (is_own || around.in_titles[at])
        } else {
            is_own
        };
        words += usize::from(counts);
    }
    let is_asked_at_all = named.found.iter().chain(&in_heading).any(|found| *found);
    let unasked = Reverse(if choices > 1 { fit.lacking } else { 0 });
    let closeness =
        Closeness { words, in_label: named.in_label, unasked, year: year.filter(|_| stated.is_some()) };
    // A second column under one heading has the first's share or change, and so has a percentage among amounts.
    let is_second = column > 1 && grid.headings(named.row, column - 1) == grid.headings(named.row, column);
    let is_share = grid.reading(named.row, column).measure.is_percent();
    let support = around.support * named.support * if is_second || is_share { 0.4 } else { 1.0 };
    is_asked_at_all.then_some((closeness, support))
}
