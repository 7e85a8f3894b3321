//! What one citation vouches for: each figure of its value, as its source gives it.

mod unstated_scale;

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use reigner_core::event::{Citation, Grounding};
use reigner_core::evidence::Original;
use reigner_core::marks::{self, Mark};
use reigner_core::table::{Grid, Measure, is_amount};

use crate::backing::CitedFigure;
use crate::cell::{REACH, row_mark};
use crate::cited_text::CitedText;
use crate::claim::{Clause, is_range};
use crate::figure::{Figure, Spacing, figures, figures_in_either_spacing};
use crate::markers::sentences;
use crate::nominal::{Nominal, Nominals};
use crate::notation::{Sign, currency_of, sign};
use crate::quote::{find, has_words};
use crate::text::{ByteSet, pattern, widened};
use crate::wording::Wording;
use crate::{Ledger, spelled};

/// How much of a long line is read on each side of a quote, in bytes.
const CONTEXT: usize = 600;

/// One citation, read in its source.
pub(crate) struct Support<'a> {
    pub citation: &'a Citation,
    /// The cited document, if it could be opened.
    pub original: Option<&'a Original>,
    /// The document's text, or else the quote.
    pub text: &'a str,
    /// Where the quote's lines are in `text`.
    pub places: Vec<Range<usize>>,
    pub grids: Vec<Grid<'a>>,
    pub figures: Vec<SourceFigure>,
    /// Where the answer repeats its value word for word.
    pub repeats: Vec<Range<usize>>,
    /// The document's words around its value.
    pub line: Option<Wording>,
    /// The labels, headings and caption of its table.
    pub labels: Option<Wording>,
    /// The other rows that it may mean, if it has no quote and its page has its value more than once.
    pub alternatives: Vec<Self>,
}

/// A figure with all that its source says of it.
#[derive(Clone)]
pub(crate) struct SourceFigure {
    /// With the scale and the percent sign that its table gives it.
    pub cited: CitedFigure,
    /// As it is printed.
    pub written: String,
    pub sign: Sign,
    /// The currencies that it may be in. Empty if the source names none.
    pub currencies: Vec<&'static str>,
    /// It is money or has a scale, and so is no percentage.
    pub is_amount: bool,
    /// Its table does not give it its scale, and the text or the tables around it do.
    pub has_inferred_scale: bool,
    pub mark: Option<Mark>,
    pub place: Place,
    /// It is in the cited row, and not in the citation's value.
    pub is_beside: bool,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Place {
    Cell {
        grid: usize,
        row: usize,
        column: usize,
    },
    /// The line of the source, and the figure's place in that.
    Prose {
        line: Range<usize>,
        span: Range<usize>,
    },
    Unknown,
}

impl SourceFigure {
    /// A figure of which only its own writing is known.
    pub fn bare(cited: CitedFigure) -> Self {
        Self {
            written: cited.figure.numeral.canonical.clone(),
            sign: Sign::Unclear,
            currencies: Vec::new(),
            is_amount: cited.figure.scale > 0,
            has_inferred_scale: false,
            mark: None,
            place: Place::Unknown,
            is_beside: false,
            cited,
        }
    }
}

impl<'a> Support<'a> {
    /// `cited` is the text that the citation's quote was taken from, if that could be opened.
    pub fn of(
        ledger: &'a Ledger,
        citation: &'a Citation,
        cited: Option<&'a CitedText>,
        answer: &str,
    ) -> Self {
        // A tool's line may echo its arguments, and a hook's words are no evidence.
        let is_rewritten = ledger.rewritten.contains_key(&citation.number);
        let is_own = citation.grounding != Some(Grounding::Tool) && !is_rewritten;
        let digest = ledger.rewritten.get(&citation.number).and_then(Option::as_ref);
        let found = cited.and_then(|cited| Some((cited, cited.lines(citation, digest)?)));
        let passage =
            ledger.checked_value(citation).as_str().filter(|value| has_words(value) || value.contains('|'));
        let repeats =
            passage.filter(|_| citation.grounding != Some(Grounding::Tool)).map(|it| find(answer, it));
        let mut support = Self {
            citation,
            original: found.as_ref().and_then(|(cited, _)| cited.original),
            text: found.as_ref().map_or(&citation.quote, |(cited, _)| &cited.text),
            places: found.map_or_else(
                || Vec::from_iter((!is_rewritten).then_some(0..citation.quote.len())),
                |(_, places)| places,
            ),
            grids: Vec::new(),
            figures: Vec::new(),
            repeats: repeats.unwrap_or_default(),
            line: is_own.then(|| wording(&citation.quote)),
            labels: None,
            alternatives: Vec::new(),
        };
        let in_source: Vec<SourceFigure> =
            support.places.clone().into_iter().flat_map(|it| support.read(it)).collect();
        let values = ledger.cited_figures(citation);
        support.figures.extend(values.iter().flat_map(|value| as_in_source(value, &in_source)));
        // The result of a query is kept only as the citation's own cell.
        if let Some(cell) = citation.cell.as_ref().filter(|_| citation.query.is_some()) {
            for figure in support.figures.iter_mut().map(|figure| &mut figure.cited.figure) {
                figure.percent |= cell.unit.as_deref() == Some("%");
                figure.scale = cell.scale.map_or(figure.scale, |scale| scale.exponent());
            }
        }
        if is_own {
            let is_other_cell = |own: &SourceFigure| {
                matches!(own.place, Place::Cell { .. })
                    && !values.iter().any(|value| own.cited.has_digits_of(value))
            };
            let beside = in_source.into_iter().filter(is_other_cell);
            support.figures.extend(beside.map(|own| SourceFigure { is_beside: true, ..own }));
        }
        support.labels = (!support.grids.is_empty()).then(|| wording(&support.table_words()));
        support
    }

    /// The name of the cited document's raw file, without its folders. Empty if the document was not opened.
    pub fn file_name(&self) -> &'a str {
        self.original.and_then(|original| original.file.rsplit(['/', '\\']).next()).unwrap_or_default()
    }

    /// Itself and its alternatives.
    pub fn readings(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.alternatives)
    }

    /// The figures of its value.
    pub fn values(&self) -> impl Iterator<Item = &SourceFigure> {
        self.figures.iter().filter(|figure| !figure.is_beside)
    }

    /// The clause of a figure in a sentence of the source, and those of the sentence's other figures.
    pub fn clauses(&self, figure: &SourceFigure) -> Option<(Clause<'a>, Vec<(&'a str, Clause<'a>)>)> {
        let Place::Prose { line, span } = &figure.place else { return None };
        let line = &self.text[line.clone()];
        let nominals = Nominals::of(line);
        let amounts = figures(line, Spacing::Tight).into_iter().filter(|it| nominals.kind_of(it).is_none());
        let amounts: Vec<Range<usize>> = amounts.map(|it| it.span).collect();
        let sentences = sentences(line, &[]);
        let own = amounts.iter().position(|amount| amount == span)?;
        let sentence = sentences.iter().find(|sentence| sentence.contains(&span.start))?;
        let others = (0..amounts.len()).filter(|at| *at != own && sentence.contains(&amounts[*at].start));
        let clause = |at: usize| Clause::of(line, &amounts, at, &sentences);
        Some((clause(own), others.map(|at| (&line[amounts[at].clone()], clause(at))).collect()))
    }

    /// Every figure in one line of the quote.
    fn read(&mut self, place: Range<usize>) -> Vec<SourceFigure> {
        let text = self.text;
        let Some(original) = self.original else { return self.read_prose(place) };
        let Some(table) = original.map.table_at(place.start) else { return self.read_prose(place) };
        let known = self.grids.iter().position(|grid| grid.position(place.start).is_some());
        let index = known.unwrap_or_else(|| {
            self.grids.push(table.grid(text, place.start, REACH));
            self.grids.len() - 1
        });
        let grid = &self.grids[index];
        let Some((row, _)) = grid.position(place.start) else { return self.read_prose(place) };
        let mut found = Vec::new();
        let cells = grid.rows[row].cells.iter().enumerate();
        for (column, (at, cell)) in cells.filter(|(_, (at, _))| at.start < place.end && place.start < at.end)
        {
            let mut own = self.read_prose(at.clone());
            let is_one_figure =
                own.iter().filter(|it| it.mark.is_none()).count() <= 1 && cell.split(' ').count() <= 3;
            if column > 0 && (is_one_figure || is_amount(cell)) {
                own.iter_mut().for_each(|figure| read_as_cell(figure, grid, index, row, column));
            }
            found.extend(own);
        }
        let row_mark = row_mark(original, place.start);
        found.iter_mut().for_each(|figure| figure.mark = figure.mark.or(row_mark));
        unstated_scale::infer(&mut found, grid, original);
        found
    }

    fn read_prose(&self, place: Range<usize>) -> Vec<SourceFigure> {
        let text = self.text;
        let is_edge = |c: char| c == '\n' || c == '|';
        let Range { start: from, end: to } = widened(text, &place, CONTEXT);
        let start = text[from..place.start].rfind(is_edge).map_or(from, |at| from + at + 1);
        let end = text[place.end..to].find(is_edge).map_or(to, |at| place.end + at);
        let line = &text[start..end];
        let nominals = Nominals::of(line);
        let mut all = figures_in_either_spacing(line);
        all.extend(spelled::figures(line));
        let read = |figure: &Figure| {
            let span = start + figure.span.start..start + figure.span.end;
            let nominal = nominals.kind_of(figure);
            if span.end <= place.start || place.end <= span.start || nominal == Some(Nominal::Date) {
                return None;
            }
            let currency = currency_of(line, figure);
            let opens_range = all.iter().any(|next| is_range(line, figure, next));
            let is_plain_money = || currency.is_some() && self.original.is_some() && !states_a_scale(text);
            let is_unscaled =
                figure.scale == 0 && !opens_range && (figure.is_spelled(line) || is_plain_money());
            Some(SourceFigure {
                cited: CitedFigure { figure: figure.clone(), is_nominal: nominal.is_some(), is_unscaled },
                written: text[span.clone()].to_owned(),
                sign: sign(line, figure),
                currencies: Vec::from_iter(currency),
                is_amount: currency.is_some() || figure.scale > 0,
                has_inferred_scale: false,
                mark: marks::over(text, span),
                place: Place::Prose { line: start..end, span: figure.span.clone() },
                is_beside: false,
            })
        };
        all.iter().filter_map(read).collect()
    }

    /// The words that an answer may take from its table without citing them.
    fn table_words(&self) -> String {
        let mut parts: Vec<&str> = Vec::new();
        for grid in &self.grids {
            parts.extend(grid.table.caption.iter().chain(&grid.table.note).map(String::as_str));
            parts.push(&self.text[grid.table.header(self.text)]);
            parts.extend(grid.rows.iter().flat_map(|row| row.sections.iter().chain(&row.labels)));
        }
        // `ǀ` is a letter, so it counts as a word and keeps the end of one label apart from the start of the next.
        parts.join(" ǀ ")
    }
}

/// A figure of a citation's value as the quoted lines give it, once for each place that has its digits.
fn as_in_source(value: &CitedFigure, in_source: &[SourceFigure]) -> Vec<SourceFigure> {
    let mut alike: Vec<SourceFigure> =
        in_source.iter().filter(|own| own.cited.has_digits_of(value)).cloned().collect();
    if alike.is_empty() {
        return vec![SourceFigure::bare(value.clone())];
    }
    if alike.iter().any(|own| !own.cited.is_nominal) {
        alike.retain(|own| !own.cited.is_nominal);
    }
    // A value that is only a number says that the number is a quantity, whatever it looks like.
    alike.iter_mut().for_each(|own| own.cited.is_nominal &= value.is_nominal);
    alike
}

/// Gives a figure what its table says of its cell.
fn read_as_cell(figure: &mut SourceFigure, grid: &Grid, index: usize, row: usize, column: usize) {
    let reading = grid.reading(row, column);
    let cell = grid.text(row, column);
    let own = &mut figure.cited.figure;
    if own.scale == 0 && !own.percent {
        own.percent = reading.measure.is_percent();
        own.scale = reading.measure.scale.map_or(0, |scale| scale.exponent());
    }
    figure.cited.is_unscaled = reading.is_unscaled;
    figure.cited.is_nominal &= own.scale == 0;
    let label = grid.rows[row].labels.join(" ") + " " + &grid.headings(row, column).join(" ");
    let is_rate = crate::words::words(&label).iter().any(|word| word.is_in("rate margin ratio growth yield"));
    let has_own_sign = !figure.currencies.is_empty();
    figure.is_amount |= !own.percent && !is_rate && (own.scale > 0 || reading.measure.currency().is_some());
    if !has_own_sign && !own.percent {
        let cells = grid.rows.iter().flat_map(|row| row.cells.iter().skip(1));
        let signed = cells
            .filter(|(_, cell)| is_amount(cell))
            .filter_map(|(_, cell)| Measure::of_figure(cell).currency());
        figure.currencies.extend(reading.measure.currency().into_iter().chain(grid.table.measure.currency()));
        if figure.currencies.is_empty() {
            figure.currencies.extend(signed.take(REACH));
            figure.currencies.dedup();
        }
    } else if let Some(stated) = grid
        .table
        .measure
        .currency()
        .filter(|it| figure.currencies == ["$"] && it.len() == 3 && it.is_ascii())
    {
        figure.currencies = vec![stated];
    }
    if figure.sign == Sign::Unclear || cell.ends_with('-') {
        figure.sign = Sign::Minus;
    }
    cell.clone_into(&mut figure.written);
    figure.place = Place::Cell { grid: index, row, column };
}

/// Whether a document says anywhere that its figures are in thousands or the like, so that its `$500` may be too.
fn states_a_scale(text: &str) -> bool {
    static NOTE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i-u)thousands|[mb]illions|lakhs|crores|in [mb]illion|['$]000"));
    NOTE.is_match(text)
}

fn wording(text: &str) -> Wording {
    Wording::of(text, &ByteSet::default())
}
