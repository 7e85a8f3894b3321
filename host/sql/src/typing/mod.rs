//! Decides what each column holds, and reads its cells as that.
//!
//! `1.234` and `3/4/2024` can each be read in two ways. The column's other cells say which, or else the table's.

mod date;
mod number;

use std::borrow::Cow;
use std::collections::BTreeSet;

use reigner_core::table::Measure;
use serde::{Deserialize, Serialize};

use crate::sheet::Column;

/// What people write where a number or a date is missing.
const BLANKS: [&str; 13] = ["-", "–", "—", "−", "--", "..", "...", "…", "n/a", "na", "n.a.", "null", "nan"];

/// How many cells of words a column may have before its survey stops early.
const ALWAYS_SURVEYED: usize = 1000;
/// The most characters in a cell of a row of units.
const LONGEST_UNIT: usize = 10;
/// Common units of measure, in lower case. One of them tells a row of units from a row of data that has no figures.
const UNITS: [&str; 36] = [
    "mm", "cm", "m", "km", "ft", "mi", "m2", "m²", "m3", "m³", "ha", "ml", "l", "mg", "kg", "lb", "oz",
    "tonnes", "ms", "s", "min", "h", "hours", "days", "years", "kw", "mw", "kwh", "mwh", "°c", "°f", "hz",
    "pa", "bar", "ppm", "pcs",
];

#[derive(Clone, Debug, PartialEq)]
pub enum Cell<'a> {
    Null,
    Number(f64),
    /// As `2024-03-05`, with any time after it.
    Date(String),
    Text(Cow<'a, str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub enum Kind {
    Number,
    Date,
    Text,
}

impl<'a> Cell<'a> {
    pub fn of(text: Cow<'a, str>) -> Self {
        if text.is_empty() { Self::Null } else { Self::Text(text) }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn has_letters(&self) -> bool {
        self.text().is_some_and(|text| text.contains(char::is_alphabetic))
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Number => "number",
            Self::Date => "date",
            Self::Text => "text",
        }
    }
}

/// What a cell means in an American locale (`1,234.5`, month first) and in a European one (`1.234,5`, day first).
#[derive(Clone, Copy, Debug, PartialEq)]
struct Readings<T> {
    american: Option<T>,
    european: Option<T>,
}

#[derive(Clone, Copy, PartialEq)]
enum Locale {
    American,
    European,
}

impl<T> Readings<T> {
    fn new(american: Option<T>, european: Option<T>) -> Option<Self> {
        (american.is_some() || european.is_some()).then_some(Self { american, european })
    }

    fn prefer(self, locale: Option<Locale>) -> Option<T> {
        if locale == Some(Locale::European) {
            self.european.or(self.american)
        } else {
            self.american.or(self.european)
        }
    }
}

/// How many cells could be read, and in which ways.
#[derive(Clone, Copy, Default)]
struct Votes {
    all: usize,
    only_american: usize,
    only_european: usize,
    /// Those whose meaning depends on the locale.
    ambiguous: usize,
}

impl Votes {
    fn add<T: PartialEq>(&mut self, readings: &Readings<T>) {
        self.all += 1;
        match (&readings.american, &readings.european) {
            (Some(american), Some(european)) => self.ambiguous += usize::from(american != european),
            (Some(_), None) => self.only_american += 1,
            _ => self.only_european += 1,
        }
    }

    /// `None` if no cell shows the locale, or if cells show both.
    fn locale(self) -> Option<Locale> {
        match (self.only_american, self.only_european) {
            (1.., 0) => Some(Locale::American),
            (0, 1..) => Some(Locale::European),
            _ => None,
        }
    }

    fn shows_no_locale(self) -> bool {
        self.only_american + self.only_european == 0
    }
}

/// What one column's cells look like.
#[derive(Default)]
struct Survey {
    filled: usize,
    numbers: Votes,
    dates: Votes,
    /// Those that the numbers carry.
    units: BTreeSet<String>,
    /// Some number has more than digits.
    has_formatting: bool,
    /// Some number has a point that could be for thousands.
    has_ambiguous_point: bool,
    /// Some cell is a code such as `007` or `A17`.
    has_codes: bool,
}

impl Survey {
    /// `cells` are those of `rows` that are not empty.
    fn of<'a>(cells: impl Iterator<Item = &'a str>, rows: usize) -> Self {
        let mut survey = Self::default();
        for cell in cells.filter(|cell| !is_blank(cell)) {
            // Once most of a long column has been neither a number nor a date, the rest cannot change its kind.
            if survey.filled - survey.numbers.all - survey.dates.all > ALWAYS_SURVEYED.max(rows / 2) {
                break;
            }
            survey.filled += 1;
            let cell = &*narrowed(cell);
            if let Some(number) = number::parse(cell) {
                let ambiguous = survey.numbers.ambiguous;
                survey.numbers.add(&number.readings);
                survey.has_ambiguous_point |= survey.numbers.ambiguous > ambiguous && !cell.contains(',');
                survey.has_formatting |= !cell.bytes().all(|byte| byte.is_ascii_digit());
                // A few are enough to show that they differ.
                if let Some(unit) =
                    number.unit.filter(|unit| survey.units.len() < 4 && !survey.units.contains(*unit))
                {
                    survey.units.insert(unit.to_owned());
                }
            } else if let Some(date) = date::parse(cell) {
                survey.dates.add(&date);
            } else {
                survey.has_codes |= cell.contains(|c: char| c.is_ascii_digit())
                    && cell.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
            }
        }
        survey
    }

    fn kind(&self) -> Kind {
        let is_most = |votes: Votes| votes.all > 0 && 2 * votes.all >= self.filled;
        let is_identifier = self.has_codes && !self.has_formatting;
        // As in `3 days` and `2 weeks`.
        let is_mixed =
            self.units.len() > 1 && self.units.iter().any(|unit| !number::is_money_or_percent(unit));
        if is_most(self.dates) {
            Kind::Date
        } else if is_most(self.numbers) && !is_identifier && !is_mixed {
            Kind::Number
        } else {
            Kind::Text
        }
    }

    fn votes(&self, kind: Kind) -> Votes {
        if kind == Kind::Date { self.dates } else { self.numbers }
    }
}

/// Types the cells of `rows`, which are all text, and describes their columns. `stated` is the table's measure.
pub fn convert(rows: &mut [Vec<Cell>], names: Vec<String>, stated: &Measure) -> Vec<Column> {
    let survey = |at: usize| Survey::of(rows.iter().filter_map(|row| row[at].text()), rows.len());
    let surveys: Vec<Survey> = (0..names.len()).map(survey).collect();
    let locale_of_table = |kind: Kind| {
        let mut all = Votes::default();
        for votes in surveys.iter().filter(|survey| survey.kind() == kind).map(|survey| survey.votes(kind)) {
            all.only_american += votes.only_american;
            all.only_european += votes.only_european;
        }
        all.locale()
    };
    let mut columns = Vec::new();
    for (at, (name, survey)) in names.into_iter().zip(&surveys).enumerate() {
        let kind = survey.kind();
        let votes = survey.votes(kind);
        let locale = if votes.shows_no_locale() { locale_of_table(kind) } else { votes.locale() };
        let column = describe(name, survey, locale, stated);
        for cell in rows.iter_mut().map(|row| &mut row[at]).filter(|_| column.kind != Kind::Text) {
            let typed = cell.text().map(narrowed).and_then(|text| match column.kind {
                _ if is_blank(&text) => Some(Cell::Null),
                Kind::Date => date::parse(&text)?.prefer(locale).map(|date| Cell::Date(date.to_string())),
                _ => number::parse(&text)?.readings.prefer(locale).map(Cell::Number),
            });
            if let Some(typed) = typed {
                *cell = typed;
            }
        }
        columns.push(column);
    }
    columns
}

fn describe(name: String, survey: &Survey, locale: Option<Locale>, stated: &Measure) -> Column {
    let mut kind = survey.kind();
    let mut notes = Vec::new();
    let mut measure = Measure::default();
    let is_unsettled = locale.is_none() && survey.votes(kind).ambiguous > 0;
    match kind {
        Kind::Date if is_unsettled => {
            kind = Kind::Text;
            notes.push(format!(
                "\"{name}\" is left as text: its dates are ambiguous, since nothing shows whether the day or the month \
                 comes first."
            ));
        }
        Kind::Number => {
            if is_unsettled && (survey.has_ambiguous_point || !survey.numbers.shows_no_locale()) {
                notes.push(format!(
                    "\"{name}\" is ambiguous: a point was taken for the decimal mark, not a comma."
                ));
            }
            let units = Vec::from_iter(survey.units.iter().cloned());
            if units.len() > 1 {
                notes.push(format!("\"{name}\" mixes units, which were dropped: {}.", units.join(", ")));
            }
            let unit = units.first().filter(|_| units.len() == 1).cloned();
            measure = Measure { scale: None, unit }.or(Measure::stated_in(&name)).or(stated.clone());
            measure.scale = measure.scale.filter(|_| !measure.is_percent());
        }
        Kind::Text if survey.numbers.all > 0 => {
            notes.push(format!(
                "\"{name}\" is text, though some cells are figures. It sorts and compares as text."
            ));
        }
        _ => {}
    }
    Column { name, kind, measure, notes }
}

/// Whether `row` gives the units of the figures in the rows `below` it, as `| | USD | kg |` does, and has no data.
pub fn is_row_of_units(row: &[&str], below: &[Vec<&str>]) -> bool {
    let is_measure = |cell: &str| Measure::stated_in(cell) != Measure::default();
    let is_unit = |cell: &str| {
        let name = cell.trim_matches(['(', ')', '[', ']']).to_lowercase();
        is_measure(cell) || name.split('/').any(|part| UNITS.contains(&part))
    };
    let mut has_unit = false;
    for (at, cell) in row.iter().copied().enumerate() {
        let is_label = ["unit", "units"].iter().any(|label| label.eq_ignore_ascii_case(cell));
        if is_label || (is_blank(cell) && !is_measure(cell)) {
            continue;
        }
        let could_be_unit = cell.chars().count() <= LONGEST_UNIT
            && !cell.starts_with(char::is_numeric)
            && number::parse(&narrowed(cell)).is_none();
        let column = below.iter().filter_map(|row| row.get(at).copied());
        if !could_be_unit || Survey::of(column, below.len()).kind() != Kind::Number {
            return false;
        }
        has_unit |= is_unit(cell);
    }
    has_unit
}

/// With the full-width digits and signs of East Asian keyboards as their ASCII forms.
fn narrowed(cell: &str) -> Cow<'_, str> {
    const OFFSET: u32 = '！' as u32 - '!' as u32;
    let is_wide = |c: char| matches!(c, '！'..='～');
    let narrow = |c: char| if is_wide(c) { char::from_u32(c as u32 - OFFSET).unwrap_or(c) } else { c };
    if cell.contains(is_wide) { cell.chars().map(narrow).collect() } else { cell.into() }
}

fn is_blank(cell: &str) -> bool {
    let cell = cell.trim_matches(['$', '€', '£', '%', '#', ' ']);
    cell.is_empty() || BLANKS.iter().any(|blank| blank.eq_ignore_ascii_case(cell))
}
