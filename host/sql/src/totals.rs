//! Finds the rows that add up others, so that a sum does not count their figures twice.
//!
//! A word is not enough, since a customer may be called Total. Nor is arithmetic, since 30 may well follow 10 and 20.

use crate::sheet::Column;
use crate::typing::{Cell, Kind};

/// The words with which a total's label starts or ends.
const WORDS: [&str; 20] = [
    "total",
    "totals",
    "subtotal",
    "sum",
    "forward",
    "totale",
    "totaal",
    "totalt",
    "totaux",
    "gesamt",
    "summe",
    "gesamtsumme",
    "zwischensumme",
    "insgesamt",
    "übertrag",
    "итого",
    "合计",
    "合計",
    "小计",
    "小計",
];
/// The labels of other rows that sum a table up, at its foot.
const SUMMARIES: [&str; 2] = ["average", "mean"];
/// How many rows at the end of a table are its foot.
const FOOT: usize = 3;
/// How many of the latest sections a total may reach back over, short of the whole table.
const SECTIONS: usize = 16;
/// By how much of itself a labelled total may differ from the sum of rows that were each rounded.
const ROUNDING: f64 = 2e-3;
const EXACT: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Data,
    /// It has one sign of a total, and lacks another.
    Doubtful,
    Total,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Wording {
    None,
    /// As in "Total assets" or "North total".
    Part,
    /// As in "Grand total:".
    Whole,
}

/// How many rows of data there have been, and the sum of each column over them.
#[derive(Clone)]
struct Sums {
    rows: usize,
    columns: Vec<f64>,
}

pub fn roles(rows: &[Vec<Cell>], columns: &[Column]) -> Vec<Role> {
    let label_columns = columns.iter().filter(|column| column.kind != Kind::Number).count();
    let mut sums = Sums { rows: 0, columns: vec![0.0; columns.len()] };
    // The sums at the table's start, and then at the start of each recent section.
    let mut starts = vec![sums.clone()];
    let mut roles = Vec::with_capacity(rows.len());
    for (at, row) in rows.iter().enumerate() {
        let has_figures = row.iter().any(|cell| cell.number().is_some());
        let adds_up = |least_rows: usize, tolerance: f64| {
            starts
                .iter()
                .any(|start| sums.rows - start.rows >= least_rows && sums.match_since(start, row, tolerance))
        };
        let mut labels: Vec<&Cell> =
            row.iter().filter(|cell| !cell.is_null() && cell.number().is_none()).collect();
        labels.dedup();
        let is_foot = at + FOOT >= rows.len();
        let is_last = at + 1 == rows.len();
        let wording = labels.iter().filter_map(|cell| cell.text()).map(|text| wording(text, is_foot)).max();
        let is_unlabelled = labels.is_empty() && (label_columns > 0 || row[0].is_null());
        let role = match wording.unwrap_or(Wording::None) {
            _ if !has_figures => Role::Data,
            Wording::Whole if labels.len() == 1 && (at == 0 || is_foot || label_columns > 1) => Role::Total,
            Wording::Whole | Wording::Part if labels.len() <= 2 && adds_up(1, ROUNDING) => Role::Total,
            Wording::Whole | Wording::Part if adds_up(2, EXACT) => Role::Total,
            Wording::Whole | Wording::Part if labels.len() <= 2 => Role::Doubtful,
            _ if is_unlabelled && adds_up(2, EXACT) => Role::Total,
            _ if is_last && labels.len() < label_columns && adds_up(3, EXACT) => Role::Total,
            _ if is_last && adds_up(2, EXACT) => Role::Doubtful,
            _ => Role::Data,
        };
        if role != Role::Total && has_figures {
            sums.add(row);
        }
        if role != Role::Data || !has_figures {
            starts.push(sums.clone());
            if starts.len() > SECTIONS + 1 {
                starts.remove(1);
            }
        }
        roles.push(role);
    }
    // Statistical tables often have the whole first, under the name of a country or a group.
    if roles.first() == Some(&Role::Data) && sums.rows > 3 {
        let mut first = starts.swap_remove(0);
        first.add(&rows[0]);
        if sums.match_since(&first, &rows[0], ROUNDING) {
            roles[0] = Role::Doubtful;
        }
    }
    roles
}

impl Sums {
    fn add(&mut self, row: &[Cell]) {
        self.rows += 1;
        self.columns.iter_mut().zip(row).for_each(|(sum, cell)| *sum += cell.number().unwrap_or(0.0));
    }

    /// Whether at least half of the figures in `row` are the sums of their columns since `start`. The others may be
    /// rates or prices.
    fn match_since(&self, start: &Self, row: &[Cell], tolerance: f64) -> bool {
        let mut figures = 0;
        let mut matching = 0;
        for (at, cell) in row.iter().enumerate() {
            let Some(figure) = cell.number().filter(|figure| *figure != 0.0) else { continue };
            figures += 1;
            matching += usize::from(
                (self.columns[at] - start.columns[at] - figure).abs() <= tolerance * figure.abs(),
            );
        }
        matching > 0 && 2 * matching >= figures
    }
}

fn wording(label: &str, is_foot: bool) -> Wording {
    let is_among = |words: &[&str], word: &str| {
        let lower = (!word.is_ascii()).then(|| word.to_lowercase());
        words.iter().any(|known| known.eq_ignore_ascii_case(lower.as_deref().unwrap_or(word)))
    };
    let words = label.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    let mut words = words.filter(|word| !is_among(&["grand", "sub", "carried", "brought"], word));
    match (words.next(), words.next_back()) {
        (Some(only), None) if is_among(&WORDS, only) || (is_foot && is_among(&SUMMARIES, only)) => {
            Wording::Whole
        }
        (Some(first), Some(last)) if is_among(&WORDS, first) || is_among(&WORDS, last) => Wording::Part,
        _ => Wording::None,
    }
}
