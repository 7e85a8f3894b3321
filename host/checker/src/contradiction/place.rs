//! Whether a claim puts its figure in another period, row or column than the source does.

use std::ops::RangeInclusive;

use reigner_core::finding::FindingKind;
use reigner_core::table::{Grid, is_amount};

use super::label::{Axis, Naming, Path};
use super::{Objection, Statement, describe};
use crate::backing::CitedFigure;
use crate::period::{Dating, Year, YearContext, lengths, years, years_of_heading};
use crate::support::{Place, SourceFigure, Support};
use crate::words::{Word, terms, words};

/// Words that name a calculation over one row, and so do not make its label another thing: "average inventory".
const CALCULATIONS: &str = "average mean sum combined cumulative change difference growth increase decrease decline \
    rise fall drop percentage annual yoy";

/// One cell of a cited table.
#[derive(Clone, Copy)]
pub(crate) struct Spot<'a> {
    pub grid: &'a Grid<'a>,
    pub row: usize,
    pub column: usize,
}

impl<'a> Spot<'a> {
    pub fn of(support: &'a Support<'a>, figure: &SourceFigure) -> Option<Self> {
        let Place::Cell { grid, row, column } = figure.place else { return None };
        Some(Self { grid: &support.grids[grid], row, column })
    }

    fn text(self) -> &'a str {
        self.grid.text(self.row, self.column)
    }

    fn labels(self) -> &'a [&'a str] {
        &self.grid.rows[self.row].labels
    }

    fn path(self, axis: Axis) -> Path<'a> {
        let row = &self.grid.rows[self.row];
        match axis {
            Axis::Row => row.sections.iter().chain(&row.labels).copied().collect(),
            Axis::Column => self.grid.headings(self.row, self.column),
        }
    }

    /// The pairs of paths, its own and that of `own`, by which a claim may tell the two apart. A row with several cells
    /// of words may be called by any of them, which then comes last in its path, and a person by one word of their name.
    fn path_pairs(self, own: Self, axis: Axis) -> Vec<[Path<'a>; 2]> {
        let paths = [self.path(axis), own.path(axis)];
        let mut all = vec![paths.clone()];
        let count = self.grid.rows[self.row].labels.len();
        if axis == Axis::Column || count != self.grid.rows[own.row].labels.len() {
            return all;
        }
        for column in 0..count {
            let [theirs, ours] = paths.clone().map(|mut path| {
                let label = path.remove(path.len() - count + column);
                path.push(label);
                path
            });
            if column + 1 < count {
                all.push([theirs.clone(), ours.clone()]);
            }
            let headings = self.grid.headings(self.row, column);
            if headings.iter().flat_map(|it| words(it)).any(|word| word.is_in("name employee person")) {
                let name = words(theirs[theirs.len() - 1]);
                let is_theirs_only =
                    |word: &&Word| word.is_content() && ours.iter().all(|it| !it.contains(word.written));
                let by_word =
                    |word: &Word<'a>| [[&theirs[..theirs.len() - 1], &[word.written]].concat(), ours.clone()];
                all.extend(name.iter().filter(is_theirs_only).map(by_word));
            }
        }
        all
    }

    /// The other cells of its column, or of its row.
    fn rivals(self, axis: Axis) -> Vec<Self> {
        let first = self.grid.rows[self.row].labels.len().max(1);
        let all: Vec<Self> = match axis {
            Axis::Row => (0..self.grid.rows.len()).map(|row| Self { row, ..self }).collect(),
            Axis::Column => {
                (first..self.grid.rows[self.row].cells.len()).map(|column| Self { column, ..self }).collect()
            }
        };
        all.into_iter().filter(|it| (it.row, it.column) != (self.row, self.column)).collect()
    }

    /// The years of its column, or else of its row.
    pub fn years(self) -> Vec<Year> {
        Some(years_of_heading(&self.path(Axis::Column))).filter(|it| !it.is_empty()).unwrap_or_else(|| {
            let is_dated = |part: &&str| is_only_time(part) || part.to_lowercase().contains("balance");
            years_of_heading(&Vec::from_iter(self.path(Axis::Row).into_iter().filter(is_dated)))
        })
    }

    /// The other cells of its row and its column.
    pub fn neighbours(self) -> impl Iterator<Item = Self> {
        self.rivals(Axis::Column).into_iter().chain(self.rivals(Axis::Row))
    }

    pub fn is_in_row_of(self, other: Self) -> bool {
        self.grid.table.start == other.grid.table.start && self.path(Axis::Row) == other.path(Axis::Row)
    }

    /// Whether a claim has its row's label.
    pub fn is_named_by(self, statement: &Statement) -> bool {
        let naming = Naming::of(statement, Axis::Row, "", "");
        self.grid.rows[self.row].labels.iter().any(|label| naming.has(label))
    }

    /// Whether it has the claim's figure too, so that the claim is true of it.
    fn also_backs(self, statement: &Statement) -> bool {
        CitedFigure::all_in(self.text()).iter().any(|cited| cited.backs(statement.claim))
    }

    /// "the claim names Sales · 2023, which has 52".
    fn as_named(self, statement: &Statement) -> String {
        let mut cell = self.grid.cell(self.row, self.column);
        cell.scale = None;
        match self.text() {
            _ if !statement.may_disclose => format!("the claim names {cell}"),
            "" => format!("the claim names {cell}, which is empty"),
            text => format!("the claim names {cell}, which has {text}"),
        }
    }
}

pub(super) fn against(statement: &Statement, support: &Support, figure: &SourceFigure) -> Option<Objection> {
    if statement.clause.is_operand {
        return None;
    }
    let Some(spot) = Spot::of(support, figure) else { return against_sentence(statement, support, figure) };
    let name = support.file_name();
    let (kind, instead) = other_year(statement, spot, Axis::Column, name)
        .or_else(|| other_length(statement, spot))
        .or_else(|| other_label(statement, spot, Axis::Row, name, &[]))
        .or_else(|| other_year(statement, spot, Axis::Row, name))
        .or_else(|| other_label(statement, spot, Axis::Column, name, &[]))?;
    Some(Objection::new(kind, format!("the cited cell is {}; {instead}", describe(support, figure))))
}

/// The readings of a citation that a claim can mean, the likeliest first. A row that the claim names shuts out the
/// other rows, even if the claim is not true of it.
pub(crate) fn meant_by<'a>(statement: &Statement, support: &'a Support<'a>) -> Vec<&'a Support<'a>> {
    if support.alternatives.is_empty() {
        return vec![support];
    }
    let spot_of = |reading: &'a Support<'a>| reading.values().find_map(|figure| Spot::of(reading, figure));
    let (mut rows, sentences): (Vec<_>, Vec<_>) = support.readings().partition(|it| spot_of(it).is_some());
    if keep_if_any(&mut rows, |row| spot_of(row).is_some_and(|spot| spot.is_named_by(statement))) {
        return [rows, sentences].concat();
    }
    keep_if_any(&mut rows, |row| {
        spot_of(row).and_then(|spot| other_row(statement, row, spot, &[])).is_some()
    });
    [sentences, rows].concat()
}

/// Keeps the items that pass `test`, unless none does. Returns whether any does.
pub(crate) fn keep_if_any<T>(items: &mut Vec<T>, test: impl Fn(&T) -> bool) -> bool {
    let has_any = items.iter().any(&test);
    items.retain(|item| !has_any || test(item));
    has_any
}

/// The row that a claim names in place of that of `spot`, a figure that it was calculated from.
pub(crate) fn other_row(
    statement: &Statement,
    support: &Support,
    spot: Spot,
    inputs: &[Spot],
) -> Option<String> {
    other_label(statement, spot, Axis::Row, support.file_name(), inputs).map(|(_, instead)| instead)
}

/// Whether a claim gives its figure the year of `spot`.
pub(crate) fn is_dated_as(statement: &Statement, spot: Spot) -> bool {
    let said = Dating::of(&statement.clause, "").years;
    let context = || YearContext { is_interim: is_interim(statement), is_taken: true };
    spot.years().iter().any(|own| said.iter().any(|said| own.fits(*said, context())))
}

pub(crate) fn is_interim(statement: &Statement) -> bool {
    statement.clause.everything().chain(statement.context).flat_map(lengths).any(|months| months < 12)
}

fn is_only_time(text: &str) -> bool {
    !words(text).iter().any(Word::is_content)
}

/// Takes out of a claim's years those that name the cell's other axis: the year in "Notes due 2025" is part of the
/// row's name, and says nothing of the column. A claim's only year stays if it is also in `own`, this axis's years.
fn without_crossing(mut dating: Dating, crossing: &[Year], own: &RangeInclusive<u32>) -> Dating {
    let lenient = YearContext { is_interim: true, is_taken: false };
    for year in crossing {
        if let Some(at) = dating.years.iter().position(|said| year.fits(*said, lenient))
            && (dating.years.len() > 1 || !own.contains(&year.number))
        {
            dating.years.remove(at);
        }
    }
    dating.tail.retain(|year| dating.years.contains(year));
    dating
}

/// Objects if the claim gives its figure another year than `spot` has along `axis`. `name` is that of the cited file.
fn other_year(statement: &Statement, spot: Spot, axis: Axis, name: &str) -> Option<(FindingKind, String)> {
    let caption = spot.grid.table.caption.as_deref().unwrap_or_default();
    let rivals: Vec<(Spot, Vec<Year>)> =
        spot.rivals(axis).into_iter().map(|rival| (rival, years_of_heading(&rival.path(axis)))).collect();
    let crossing = years_of_heading(&spot.path(axis.across()));
    let mut own = years_of_heading(&spot.path(axis));
    let is_undated =
        own.is_empty() && crossing.is_empty() && rivals.iter().all(|(_, years)| years.is_empty());
    if is_undated && axis == Axis::Column {
        own = Some(years_of_heading(&[caption])).filter(|years| years.len() == 1).unwrap_or_default();
    }
    let numbers = own.iter().map(|year| year.number);
    let span = numbers.clone().min()?..=numbers.max()?;

    let dating = Dating::of(&statement.clause, &spot.path(Axis::Row).join(" "));
    let Dating { tail, years: said, .. } = without_crossing(dating, &crossing, &span);
    let is_interim = is_interim(statement);
    let rival_of = |said: &Year| {
        rivals.iter().filter(|(_, years)| years.iter().any(|it| it.number == said.number)).collect::<Vec<_>>()
    };
    let fits = |said: &Year| {
        span.contains(&said.number)
            || own
                .iter()
                .any(|own| own.fits(*said, YearContext { is_interim, is_taken: !rival_of(said).is_empty() }))
    };
    // In "In 2022 it rose from 5 in 2021 to 6", the year after the figure outranks the one before.
    let is_tail_decisive = !statement.clause.is_alone
        && !tail.is_empty()
        && tail.iter().all(|it| !it.is_aside && !rival_of(it).is_empty());
    let said = if is_tail_decisive { tail } else { said };
    if said
        .iter()
        .any(|year| fits(year) && (!year.is_aside || said.iter().all(|it| it.is_aside) || said.len() > 1))
    {
        return None;
    }
    let is_period = axis == Axis::Column || spot.path(axis).iter().any(|part| is_only_time(part));
    let kind = if is_period { FindingKind::Column } else { FindingKind::Row };
    let mut named = said.iter().filter(|year| !year.is_aside);
    if let Some(alike) = named.clone().map(rival_of).find(|alike| !alike.is_empty()) {
        // Of several columns of that year, the one that is otherwise like the cited one.
        let own_terms = terms(&spot.path(axis).join(" "));
        let like = alike.iter().find(|(rival, _)| terms(&rival.path(axis).join(" ")) == own_terms);
        let (rival, _) = like.unwrap_or(&alike[0]);
        return (!rival.also_backs(statement)).then(|| (kind, rival.as_named(statement)));
    }
    let is_elsewhere =
        |year: &&Year| [caption, name].iter().all(|text| !text.contains(&year.number.to_string()));
    let has_own_year = statement.clause.everything().flat_map(years).any(|year| fits(&year));
    let year = named
        .find(is_elsewhere)
        .filter(|_| is_period && !has_own_year && (axis == Axis::Column || crossing.is_empty()))?;
    Some((kind, format!("the claim names {}", year.number)))
}

/// Objects if the claim names another length of time than the cell's column has, such as a quarter for a half year.
fn other_length(statement: &Statement, spot: Spot) -> Option<(FindingKind, String)> {
    let length = |spot: Spot| lengths(&spot.path(Axis::Column).join(" ")).pop();
    let own = length(spot)?;
    let clause = &statement.clause;
    let said: Vec<u32> = clause.own().flat_map(lengths).collect();
    let is_named =
        |rival: &Spot| length(*rival).is_some_and(|it| said.contains(&it)) && rival.years() == spot.years();
    let rival = spot.rivals(Axis::Column).into_iter().find(is_named).filter(|_| !said.contains(&own))?;
    (!rival.also_backs(statement)).then(|| (FindingKind::Column, rival.as_named(statement)))
}

/// Objects if the claim names another row or column than that of `spot`. For a calculated figure, `inputs` are the
/// cells that it was made from, and the claim may name any of their rows.
fn other_label(
    statement: &Statement,
    spot: Spot,
    axis: Axis,
    name: &str,
    inputs: &[Spot],
) -> Option<(FindingKind, String)> {
    let own = spot.path(axis);
    let is_of_one_row = !inputs.is_empty() && inputs.iter().all(|input| input.is_in_row_of(spot));
    let known = [
        Vec::from_iter(is_of_one_row.then_some(CALCULATIONS)),
        spot.path(Axis::Row),
        spot.path(Axis::Column),
        spot.grid.headings(spot.row, 0),
        Vec::from_iter(spot.grid.table.caption.as_deref()),
    ];
    let naming = Naming::of(statement, axis, &known.concat().join(" "), name);
    let crossing = terms(&spot.path(axis.across()).join(" "));
    let mut named = Vec::new();
    for rival in spot.rivals(axis) {
        let mut path_pairs = rival.path_pairs(spot, axis).into_iter();
        let Some(found) = path_pairs.find_map(|[theirs, ours]| naming.names(&theirs, &ours, &crossing))
        else {
            continue;
        };
        // In "Profit was 5, or 12%", the percentage is not the profit.
        let is_alike = rival.grid.reading(rival.row, rival.column).measure.is_percent()
            == spot.grid.reading(spot.row, spot.column).measure.is_percent();
        // A label that another section of the table repeats is taken to mean the input that has it.
        let is_input = |input: &Spot| {
            input.is_in_row_of(rival) || input.labels() == rival.labels() && input.labels() != spot.labels()
        };
        if (found.is_direct || is_alike && is_amount(rival.text())) && !inputs.iter().any(is_input) {
            named.push((rival, found));
        }
    }
    let longest = named.iter().map(|(_, found)| found.length).max()?;
    named.retain(|(_, found)| found.length == longest);
    if named.iter().any(|(rival, _)| rival.also_backs(statement) || rival.text() == spot.text()) {
        return None;
    }
    // Of several with that name, the one that shares most with the cited one.
    let shared = |rival: &Spot| rival.path(axis).iter().filter(|part| own.contains(part)).count();
    let (rival, found) = named.iter().rev().max_by_key(|(rival, _)| shared(rival))?;
    let kind = if axis == Axis::Row { FindingKind::Row } else { FindingKind::Column };
    (!found.is_excused).then(|| (kind, rival.as_named(statement)))
}

/// Objects if the source's sentence gives the figure one year, and the claim gives it another.
fn against_sentence(statement: &Statement, support: &Support, figure: &SourceFigure) -> Option<Objection> {
    let year_of = |clause| {
        let dating = Dating::of(clause, "");
        let years = if dating.tail.is_empty() { dating.years } else { dating.tail };
        Some(*years.first()?).filter(|year| years.len() == 1 && !year.is_aside && !dating.is_inherited)
    };
    let (clause, others) = support.clauses(figure)?;
    let own = year_of(&clause)?;
    let dating = Dating::of(&statement.clause, "");
    let is_tail_decisive = !statement.clause.is_alone && !dating.tail.is_empty();
    let said = if is_tail_decisive { dating.tail } else { dating.years };
    if said.iter().any(|said| own.fits(*said, YearContext { is_interim: true, is_taken: true })) {
        return None;
    }
    let year = said.iter().find(|year| !year.is_aside)?.number;
    let rival = others.iter().find(|(_, clause)| year_of(clause).is_some_and(|it| it.number == year));
    let is_mentioned = [clause.before, clause.after, support.file_name()]
        .iter()
        .any(|text| text.contains(&year.to_string()));
    let instead = match rival {
        Some((written, _)) if CitedFigure::all_in(written).iter().any(|it| it.backs(statement.claim)) => {
            return None;
        }
        Some((written, _)) if statement.may_disclose => format!("and {written} for {year}"),
        None if is_mentioned
            || statement.clause.everything().flat_map(years).any(|it| it.number == own.number) =>
        {
            return None;
        }
        _ => format!("not for {year}"),
    };
    Some(Objection::new(
        FindingKind::Column,
        format!("the source gives {} for {}, {instead}", figure.written, own.number),
    ))
}
