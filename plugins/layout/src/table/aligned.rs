//! Finds the tables that are held together by the alignment of their text.
//!
//! A table starts at a row with several cells, and grows downwards until prose, a wide space or another header.

use std::ops::Range;

use super::body::Body;
use super::columns::{Column, columns, is_label, nearest};
use super::header::{self, Extent};
use super::phrases::{Kind, Phrase, Strip};
use super::verdict::Support;
use super::{MAX_COLUMNS, MAX_HEADER_LINES, Surroundings, Table, spans, verdict};
use crate::float::{larger, median, smaller};
use crate::page::Rect;
use crate::words::Row;

/// The most labels, such as the titles of sections, between two rows with cells.
const MAX_LABELS: usize = 7;
/// The widest space inside a table, in ems from baseline to baseline, and that between rows which line up.
const MAX_DROP: f32 = 2.9;
const MAX_ALIGNED_DROP: f32 = 4.6;
/// The widest space between two lines of one cell.
const MAX_LEADING: f32 = 1.6;

/// The tables among `rows`, from the top down, each with the rows that it takes.
pub fn find_aligned(rows: &[Row<'_>], around: &mut Surroundings<'_>) -> Vec<(Range<usize>, Table)> {
    let mut strips: Vec<Strip<'_>> = rows.iter().map(|row| Strip::new(row, around.rules)).collect();
    adopt_items(&mut strips);
    let mut found: Vec<(Range<usize>, Table)> = Vec::new();
    let mut at = 0;
    while let Some(start) = (at..strips.len()).find(|&index| strips[index].has_cells()) {
        let end = grow(&strips, start);
        let floor = found.last().map_or(0, |(taken, _)| taken.end);
        at = end;
        if let Some((taken, table)) = read(&strips, floor, start..end, around) {
            at = at.max(taken.end);
            found.push((taken, table));
        }
    }
    found
}

/// What looks like an item of a list, such as `404  Not found`, is a row if it lines up with a row of two cells above it.
fn adopt_items(strips: &mut [Strip<'_>]) {
    let mut above: Option<[Phrase<'_>; 2]> = None;
    for strip in strips {
        let slack = 0.5 * strip.size;
        let is_under = |it: &Phrase<'_>, cell: &Phrase<'_>| {
            (it.left - cell.left).abs() < slack || (it.centre() - cell.centre()).abs() < slack
        };
        above = match (&strip.phrases[..], above) {
            (&[first, second], _) if !strip.is_item => Some([first, second]),
            (&[first, second], Some([_, cell]))
                if is_under(&second, &cell)
                    && first.right < cell.left
                    && second.words[0].y - cell.words[0].y < 12.0 * strip.size =>
            {
                strip.is_item = false;
                Some([first, second])
            }
            ([only], Some([_, cell])) if only.left > cell.left - slack || only.right < cell.left => above,
            _ => None,
        };
    }
}

/// Where the run of rows with cells that begins at `start` ends.
fn grow(strips: &[Strip<'_>], start: usize) -> usize {
    let mut last = start;
    // The fullest row of figures so far.
    let mut model = Some(&strips[start]).filter(|strip| strip.is_numeric());
    while let Some(next) = (last + 1..strips.len()).find(|&index| strips[index].has_cells()) {
        if !is_same_table(&strips[start], model, &strips[last..=next], strips.get(next + 1)) {
            break;
        }
        last = next;
        if strips[next].is_numeric()
            && model.is_none_or(|model| strips[next].phrases.len() >= model.phrases.len())
        {
            model = Some(&strips[next]);
        }
    }
    last + 1
}

/// Whether the last of `stretch` belongs with its first. Only those two have cells.
fn is_same_table(
    first: &Strip<'_>,
    model: Option<&Strip<'_>>,
    stretch: &[Strip<'_>],
    after: Option<&Strip<'_>>,
) -> bool {
    let [last, between @ .., next] = stretch else { return false };
    let reference = model.unwrap_or(last);
    let lines_up = lines_up(next, reference) || lines_up(next, last);
    let widest = stretch.windows(2).map(|pair| pair[1].drop_from(&pair[0])).fold(0.0, larger);
    if widest > if lines_up && next.is_numeric() { MAX_ALIGNED_DROP } else { MAX_DROP } {
        return false;
    }
    let size = larger(last.size, next.size);
    // Where the second column starts. A header's row may have nothing in the first.
    let edge =
        larger(reference.phrases[1].right.min(reference.phrases[1].left + 2.0 * size), next.phrases[1].left);
    let labels_end = smaller(reference.phrases[0].right, next.phrases[0].right);
    let labels = || between.iter().filter(|strip| !strip.phrases.is_empty() && strip.left() < labels_end);
    let across: Vec<_> = labels().filter(|strip| strip.right() > edge + size).collect();
    let is_long_label = || {
        across.len() <= 2
            && lines_up
            && next.is_numeric()
            && !across.iter().any(|strip| strip.phrases[0].ends_with("."))
    };
    let is_title = |strip: &Strip<'_>| {
        strip.size > 1.2 * size
            || strip.phrases.first().is_some_and(Phrase::is_numbered_title) && strip.is_bold()
    };
    if labels().count() > MAX_LABELS || between.iter().any(is_title) || !across.is_empty() && !is_long_label()
    {
        return false;
    }
    match model {
        Some(model) => {
            !is_new_header(model, last, next, widest, after) && (lines_up || !straddles(next, model))
        }
        None => {
            let is_set_apart = widest > 2.0 || !between.is_empty();
            let repeats_style = first.is_bold() && next.is_bold() && !last.is_bold() && !next.has_figure();
            !(repeats_style && is_set_apart) && (lines_up || widest < 2.0 || next.phrases.len() > 2)
        }
    }
}

/// Whether most cells of the shorter row, after its first, lie under or over cells of the other.
fn lines_up(a: &Strip<'_>, b: &Strip<'_>) -> bool {
    let (fewer, more) = if a.phrases.len() <= b.phrases.len() { (a, b) } else { (b, a) };
    let slack = 0.5 * a.size;
    let is_met = |it: &&Phrase<'_>| {
        more.phrases[1..].iter().any(|other| it.left < other.right + slack && other.left < it.right + slack)
    };
    4 * fewer.phrases[1..].iter().filter(is_met).count() >= 3 * (fewer.phrases.len() - 1)
}

/// Whether a row without figures has text across the gap after the labels.
fn straddles(strip: &Strip<'_>, model: &Strip<'_>) -> bool {
    let is_across = |it: &Phrase<'_>| it.left < model.phrases[0].right && it.right > model.phrases[1].right;
    !strip.has_figure() && strip.phrases.iter().any(is_across)
}

/// Whether `next`, which comes after rows of figures like `model`, has headings where they have figures.
fn is_new_header(
    model: &Strip<'_>,
    last: &Strip<'_>,
    next: &Strip<'_>,
    drop: f32,
    after: Option<&Strip<'_>>,
) -> bool {
    let figures = || model.phrases[1..].iter().filter(|phrase| phrase.kind != Kind::Text);
    let Some(from) = figures().next().map(|phrase| phrase.left - 2.0 * model.size) else { return false };
    let is_over_figure = |it: &&Phrase<'_>| {
        it.right > from
            && !model
                .phrases
                .iter()
                .any(|own| own.kind == Kind::Text && own.left < it.right && it.left < own.right)
    };
    let cells: Vec<_> = next.phrases.iter().filter(is_over_figure).collect();
    let words = cells.iter().filter(|it| matches!(it.kind, Kind::Text | Kind::Period)).count();
    if words == 0 || cells.iter().any(|it| it.kind == Kind::Figure) || 2 * words < cells.len() {
        return false;
    }
    let lacks_label = next.left() > model.phrases[0].right;
    let are_periods =
        cells.len() > 1 && cells.iter().all(|it| it.chars().filter(|ch| ch.is_numeric()).count() >= 4);
    let usual = after.map_or(1.3, |after| after.drop_from(next)).clamp(1.3, 1.8);
    let leads_figures = after.is_some_and(|after| {
        after.drop_from(next) < MAX_DROP && after.right() < next.right() + 4.0 * next.size
    });
    leads_figures
        && (next.is_bold() && !last.is_bold()
            || drop > 1.4 * usual
            || lacks_label && (are_periods || drop > MAX_LEADING)
            || are_periods && drop > usual)
}

/// Reads the table whose rows with cells are `run`. It may take rows above them, as far as `floor`, and below.
fn read(
    strips: &[Strip<'_>],
    floor: usize,
    run: Range<usize>,
    around: &mut Surroundings<'_>,
) -> Option<(Range<usize>, Table)> {
    let may_continue = floor == 0 && run.start <= 3 && strips[run.start].has_figure();
    let open = around.open.filter(|_| may_continue);
    if run.len() == 1 && open.is_none() {
        return None;
    }
    let first_figures = run.clone().take(MAX_HEADER_LINES).find(|&index| strips[index].is_numeric());
    let leftmost = strips[run.clone()].iter().map(Strip::left).fold(f32::MAX, smaller);
    // Headings such as `1-3` are figures too, but have no label beside them.
    let is_labelled = |&index: &usize| {
        strips[index].is_numeric() && strips[index].left() < leftmost + 6.0 * strips[index].size
    };
    let sample = run.clone().take(MAX_HEADER_LINES).find(is_labelled).or(first_figures).unwrap_or(run.start);
    // Text in the first rows may be data, and may be all that some column has.
    let sample =
        if strips[run.start..sample].iter().any(|it| it.has_figure() && it.left() < leftmost + it.size) {
            run.start + 1
        } else {
            sample
        };
    let mut columns = columns(&strips[sample..run.end], &strips[run.start..sample]);
    if !(2..=MAX_COLUMNS).contains(&columns.len()) {
        return None;
    }
    let size = median(strips[sample..run.end].iter().map(|strip| strip.size))?;
    let mut top = header::top(strips, floor, run.start, &columns, around.rules);
    let mut extent = header::extent(&strips[top..run.end], &columns, around.rules);

    let turned = header::turned(&strips[top..run.end], &extent, &columns, around);
    if !turned.is_empty() {
        let highest = turned
            .iter()
            .map(|&(index, _)| around.turned[index].place().rotated(-around.angle).top)
            .fold(f32::MAX, smaller);
        let beside = strips[floor..top]
            .iter()
            .rev()
            .take_while(|strip| strip.y > highest + 0.5 * size && fits(strip, &columns));
        let own = if extent.is_guess { 0 } else { extent.lines };
        extent = Extent { lines: own + beside.clone().count(), is_guess: false, is_styled: true };
        top -= beside.count();
    } else if extent.lines == 0 {
        let wrapped = (floor..top).rev().take(2).take_while(|&at| {
            fits(&strips[at], &columns) && strips[at + 1].drop_from(&strips[at]) < MAX_LEADING
        });
        top -= wrapped.count();
    }
    let is_tail = |&at: &usize| {
        !strips[at].has_cells()
            && fits(&strips[at], &columns)
            && strips[at].drop_from(&strips[at - 1]) < MAX_LEADING
    };
    let bottom = run.end + (run.end..strips.len()).take_while(is_tail).count();

    let first_row = top + extent.lines;
    let mut headings = spans::headings(&strips[top..first_row], &mut columns, around.rules);
    let body = Body::new(
        &strips[first_row..bottom],
        &columns,
        around.rules,
        extent.lines > 0 || !turned.is_empty(),
    )?;
    let taken =
        if extent.lines == 0 { first_row + body.strips().start } else { top }..first_row + body.strips().end;

    let is_rest_of_open = open.is_some_and(|open| {
        2 * columns.len() > open.columns.len()
            && columns.iter().all(|column| {
                open.columns.iter().any(|(left, right)| *left < column.right && column.left < *right)
            })
    });
    let support = match extent {
        _ if is_rest_of_open => Support::Continuation,
        Extent { is_styled: true, .. } => Support::StyledHeader,
        Extent { lines: 1.., is_guess: false, .. } => Support::Header,
        _ => Support::None,
    };
    if !verdict::is_table(&body, &strips[top..first_row], support) {
        return None;
    }

    header::add_turned(&mut headings, &turned, &columns, around);
    let header_rows = headings.iter().map(|cell| cell.rows.end).max().unwrap_or(0);
    headings.extend(body.cells(header_rows));
    let place = Rect {
        left: columns[0].left,
        top: strips[taken.start].y - size,
        right: columns[columns.len() - 1].right,
        bottom: strips[taken.end - 1].y,
    };
    let columns = columns.iter().map(|column| (column.left, column.right)).collect();
    Some((
        taken,
        Table { place, size, columns, cells: headings, header_rows, is_header_guessed: extent.is_guess },
    ))
}

/// Whether a line of one phrase stays clear of all columns but its own.
fn fits(strip: &Strip<'_>, columns: &[Column]) -> bool {
    let [phrase] = &strip.phrases[..] else { return false };
    let own = if is_label(columns, phrase) { 0 } else { nearest(columns, phrase) };
    phrase.left > columns[0].left - 2.0 * strip.size
        && columns.iter().enumerate().all(|(index, column)| index == own || column.overlap(phrase) <= 0.0)
}
