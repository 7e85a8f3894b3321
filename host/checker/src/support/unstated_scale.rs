//! The scale of a cell whose table states none, from the sentences and the other tables around it.

use std::collections::BTreeSet;

use reigner_core::evidence::Original;
use reigner_core::table::{Grid, Table, is_amount};

use super::{Place, SourceFigure};
use crate::backing::rounds_to;
use crate::figure::{Figure, Spacing, figures};
use crate::text::{following, preceding};

/// How much text on each side of a table is read, in bytes.
const NEAR: usize = 2000;
/// One figure may agree with a cell by chance.
const MIN_AGREEING: usize = 2;
/// How many of the nearest tables must state one scale for a table with none to be given it.
const MIN_TABLES: usize = 4;

/// Gives `figures`, which are from `grid`, the scales that their document implies.
pub(super) fn infer(figures: &mut Vec<SourceFigure>, grid: &Grid, original: &Original) {
    let lacks_scale = |SourceFigure { cited, place, .. }: &SourceFigure| {
        let Figure { scale, percent, numeral, .. } = &cited.figure;
        // A figure with cents is mostly an amount per share, which no scale applies to.
        let is_whole_amount = !percent && !cited.is_nominal && numeral.decimals < 2;
        matches!(place, Place::Cell { .. }) && *scale == 0 && !cited.is_unscaled && is_whole_amount
    };
    if !figures.iter().any(lacks_scale) {
        return;
    }
    let restated = restated_scale(&original.text, grid);
    let Some(scale) = restated.or_else(|| usual_scale(grid.table, &original.map.tables)) else { return };
    let mut unscaled = Vec::new();
    for figure in
        figures.iter_mut().filter(|it| lacks_scale(it) && (restated.is_some() || !it.currencies.is_empty()))
    {
        // A table among others in millions may still be in plain dollars, so both readings stand.
        if restated.is_none() {
            let mut plain = figure.clone();
            plain.cited.is_unscaled = true;
            unscaled.push(plain);
        }
        figure.cited.figure.scale = scale;
        figure.has_inferred_scale = true;
    }
    figures.extend(unscaled);
}

/// The power of ten that `table` states for its other cells, or else that all the tables nearest to it state.
fn usual_scale(table: &Table, all: &[Table]) -> Option<i32> {
    let mut others: Vec<&Table> = all.iter().filter(|other| other.measure.scale.is_some()).collect();
    others.sort_by_key(|other| other.start.abs_diff(table.start));
    let shared = others
        .get(..MIN_TABLES)
        .filter(|nearest| nearest.iter().all(|it| it.measure.scale == nearest[0].measure.scale));
    table.measure.scale.or_else(|| shared?[0].measure.scale).map(|scale| scale.exponent())
}

/// The power of ten that `grid` is counted in, if `text` repeats its figures at that scale and at no other:
/// "$3.6 billion" beside a cell of 3,604 means millions.
fn restated_scale(text: &str, grid: &Grid) -> Option<i32> {
    let table = grid.table;
    if table.measure.scale.is_some() {
        return None;
    }
    let above = preceding(text, table.start, NEAR);
    let below = following(text, table.end, NEAR);
    let sentences = above.lines().chain(below.lines()).filter(|line| !line.contains('|'));
    let is_telling = |it: &Figure| {
        it.scale >= 3 && !it.percent && it.numeral.canonical.replace('.', "").trim_matches('0').len() > 1
    };
    let said: Vec<Figure> =
        sentences.flat_map(|line| figures(line, Spacing::Tight)).filter(is_telling).collect();
    if said.is_empty() {
        return None;
    }
    let cells = grid.rows.iter().flat_map(|row| row.cells.iter().skip(1)).filter(|(_, cell)| is_amount(cell));
    let mut amounts: Vec<Figure> = cells.flat_map(|(_, cell)| figures(cell, Spacing::Tight)).collect();
    amounts.retain(|amount| amount.scale == 0 && !amount.percent);
    let agreeing = |scale: i32| {
        let is_in_table = |figure: &&Figure| {
            let shift = 10f64.powi(scale - figure.scale);
            amounts
                .iter()
                .any(|amount| rounds_to(amount.value * shift, figure, figure.numeral.decimals as i32))
        };
        said.iter().filter(is_in_table).map(|figure| &figure.numeral.canonical).collect::<BTreeSet<_>>().len()
    };
    let counts = [0, 3, 6, 9].map(|scale| (scale, agreeing(scale)));
    let mut found = counts.into_iter().filter(|(_, count)| *count > 0);
    let (scale, count) = found.next()?;
    (scale > 0 && count >= MIN_AGREEING && found.next().is_none()).then_some(scale)
}
