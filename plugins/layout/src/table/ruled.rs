//! Reads the tables whose every cell has borders. A grid that leaves rows or columns unruled is left to `aligned`.

use std::ops::Range;

use super::grid::{Area, Grid, grids, part_columns, part_rows};
use super::phrases::{CURRENCIES, Kind, Phrase, SUFFIXES, Strip};
use super::{Cell, MAX_HEADER_LINES, Surroundings, Table};
use crate::float::median;
use crate::lines::{Line, spell};
use crate::page::Rect;
use crate::rules::Rules;
use crate::words::{Word, rows};

/// A box with more lines than this is a frame around a page's text.
const MAX_CELL_LINES: usize = 45;

/// The most words in a page's header, above the rest of a table from the previous page.
const MAX_WORDS_ABOVE: usize = 40;

/// A cell of a grid that has text.
struct Filled<'a> {
    area: Area,
    strips: Vec<Strip<'a>>,
    /// Places in [`Surroundings::turned`].
    turned: Vec<usize>,
}

impl Filled<'_> {
    fn phrases(&self) -> impl Iterator<Item = &Phrase<'_>> {
        self.strips.iter().flat_map(|strip| &strip.phrases)
    }

    fn is(&self, kind: Kind) -> bool {
        !self.strips.is_empty() && self.phrases().all(|phrase| phrase.kind == kind)
    }

    fn is_bold(&self) -> bool {
        self.strips.iter().any(Strip::is_bold)
    }
}

/// Takes the words of ruled tables out of `words`. Each table comes with the drawing order of its first word.
pub fn take_ruled(words: &mut Vec<Word<'_>>, around: &mut Surroundings<'_>) -> Vec<(usize, Table)> {
    grids(around.rules).iter().filter_map(|grid| take(grid, words, around)).collect()
}

fn centre(word: &Word<'_>) -> (f32, f32) {
    ((word.left + word.right) / 2.0, word.y - 0.3 * word.size)
}

fn take(grid: &Grid, words: &mut Vec<Word<'_>>, around: &mut Surroundings<'_>) -> Option<(usize, Table)> {
    let mut inside: Vec<Vec<Word<'_>>> = vec![Vec::new(); grid.cells.len()];
    for word in words.iter() {
        grid.cell_at(centre(word)).into_iter().for_each(|cell| inside[cell].push(*word));
    }
    let mut areas = Vec::new();
    let mut lines = Vec::new();
    for (area, words) in grid.cells.iter().zip(inside) {
        let parts = part_columns(area, words, &grid.xs);
        // Headings with no lines between them may each span several columns, which only their places can tell.
        if area.rows.start < 3 && parts.len() > 1 && parts[1..].iter().any(|(_, words)| words.is_empty()) {
            return None;
        }
        for (area, rows) in parts.into_iter().flat_map(|(area, words)| part_rows(area, rows(words), &grid.ys))
        {
            areas.push(area);
            lines.push(rows);
        }
    }
    let unruled = Rules::default();
    let mut cells: Vec<Filled<'_>> = areas
        .iter()
        .zip(&lines)
        .map(|(area, rows)| Filled {
            area: area.clone(),
            strips: rows.iter().map(|row| Strip::new(row, &unruled)).collect(),
            turned: Vec::new(),
        })
        .collect();
    for (index, line) in around.turned.iter().enumerate() {
        let centre = line.place().rotated(-around.angle).centre();
        if grid.place().has(centre)
            && let Some(cell) = cells.iter_mut().find(|cell| grid.place_of(&cell.area).has(centre))
        {
            cell.turned.push(index);
        }
    }
    cells.retain(|cell| !cell.strips.is_empty() || !cell.turned.is_empty());
    cells.sort_by_key(|cell| (cell.area.rows.start, cell.area.columns.start));

    // A title or a note in a box across the whole table is left on the page.
    let width = grid.xs.len() - 1;
    let is_across = |cell: &&Filled<'_>| cell.area.columns.len() == width;
    cells.truncate(cells.len() - cells.iter().rev().take_while(is_across).count());
    cells.drain(..cells.iter().take_while(is_across).count());
    let first_row = cells.first()?.area.rows.start;
    let last_row = cells.iter().map(|cell| cell.area.rows.end).max()?;
    let place = Rect { top: grid.ys[first_row], bottom: grid.ys[last_row], ..grid.place() };
    let is_as_wide = |open: &Table| {
        open.columns.len() == width
            && open
                .columns
                .iter()
                .zip(grid.xs.windows(2))
                .all(|((left, right), own)| ((right - left) - (own[1] - own[0])).abs() < 3.0)
    };
    let may_continue = around.open.is_some_and(is_as_wide)
        && words.iter().filter(|word| word.y < place.top).count() < MAX_WORDS_ABOVE;
    if !is_table(grid, &cells, may_continue) || is_partly_ruled(&cells) {
        return None;
    }

    let all = || cells.iter().flat_map(|cell| &cell.strips).flat_map(|strip| strip.words);
    let order = all().map(|word| word.order).min()?;
    let size = median(all().map(|word| word.size))?;
    let (header_end, is_header_guessed) = header_end(&cells, width);
    let spelt = cells.iter().map(|cell| {
        let upright = cell.strips.iter().filter_map(|strip| spell(strip.words));
        let lines: Vec<Line> =
            upright.chain(cell.turned.iter().map(|&at| around.turned[at].clone())).collect();
        Cell { lines, rows: cell.area.rows.clone(), columns: cell.area.columns.clone() }
    });
    let mut spelt: Vec<Cell> = spelt.filter(|cell| !cell.lines.is_empty()).collect();
    join_signs(&mut spelt);
    // Without a header, an empty column may have a heading on the previous page.
    let columns =
        if may_continue { (0..width).collect() } else { compact(&mut spelt, |cell| &mut cell.columns) };
    let header_rows = compact(&mut spelt, |cell| &mut cell.rows).partition_point(|&row| row < header_end);
    if columns.len() < 2 {
        return None;
    }
    let columns = columns.iter().map(|&at| (grid.xs[at], grid.xs[at + 1])).collect();

    let mut turned: Vec<usize> = cells.iter().flat_map(|cell| cell.turned.iter().copied()).collect();
    turned.sort_unstable();
    turned.iter().rev().for_each(|&at| _ = around.turned.remove(at));
    let mut taken: Vec<usize> = all().map(|word| word.order).collect();
    taken.sort_unstable();
    words.retain(|word| taken.binary_search(&word.order).is_err());
    Some((order, Table { place, size, columns, cells: spelt, header_rows, is_header_guessed }))
}

/// A chart has a grid too, but its words are few and lie across the lines.
fn is_table(grid: &Grid, cells: &[Filled<'_>], may_continue: bool) -> bool {
    let by_row = || cells.chunk_by(|a, b| a.area.rows.start == b.area.rows.start);
    let full_rows = by_row().filter(|row| row.len() > 1).count();
    let first_row = by_row().next().map_or(0, <[_]>::len);
    let mut words = 0;
    let mut crossing = 0;
    for cell in cells {
        for word in cell.strips.iter().flat_map(|strip| strip.words) {
            let slack = 0.4 * word.size;
            words += 1;
            crossing += usize::from(
                word.left < grid.xs[cell.area.columns.start] - slack
                    || word.right > grid.xs[cell.area.columns.end] + slack
                    || word.y - 0.3 * word.size - slack / 2.0 < grid.ys[cell.area.rows.start]
                    || word.y - slack / 4.0 > grid.ys[cell.area.rows.end],
            );
        }
    }
    let is_headed = first_row + 2 >= grid.xs.len() && first_row > 1;
    full_rows >= if may_continue { 1 } else { 2 }
        && (is_headed || 3 * cells.len() >= grid.cells.len())
        && 8 * crossing <= words
        && cells.iter().all(|cell| cell.strips.len() <= MAX_CELL_LINES)
}

/// Whether some boxes hold several rows or several columns.
fn is_partly_ruled(cells: &[Filled<'_>]) -> bool {
    let by_row: Vec<_> = cells.chunk_by(|a, b| a.area.rows.start == b.area.rows.start).collect();
    let figure_lines = |cell: &Filled<'_>| {
        cell.strips
            .iter()
            .filter(|strip| strip.phrases.iter().all(|phrase| phrase.kind == Kind::Figure))
            .count()
    };
    let has_rows = |row: &&[Filled<'_>]| {
        let stacked = row[1..].iter().map(figure_lines).max().unwrap_or(0);
        let labels =
            row.iter().filter(|cell| figure_lines(cell) < cell.strips.len()).map(|cell| &cell.strips);
        let starts = |strips: &Vec<Strip<'_>>| {
            strips.iter().filter(|strip| !strip.words[0].glyphs[0].ch.is_lowercase()).count()
        };
        stacked > 3 || stacked > 1 && labels.map(starts).max().is_none_or(|starts| starts >= stacked)
    };
    let is_list = |row: &[Filled<'_>]| row.len() > 1 && row.iter().all(|cell| cell.strips.len() > 3);
    let is_two_cells = |strip: &&Strip<'_>| {
        strip.has_cells()
            && (strip.has_figure()
                || strip.phrases.windows(2).any(|pair| pair[1].left - pair[0].right > 3.0 * strip.size))
    };
    let strips = || cells.iter().flat_map(|cell| &cell.strips);
    let split = strips().filter(is_two_cells).count();
    let stacked = by_row.iter().skip(1).filter(|row| has_rows(row)).count();
    5 * stacked >= by_row.len()
        || by_row.iter().any(|row| row[1..].iter().any(|cell| figure_lines(cell) > 3))
        || by_row.len() <= 3
            && by_row.iter().any(|row| is_list(row))
            && by_row.iter().filter(|row| is_list(row)).count() == 1
        || split > 1 && 2 * split >= by_row.len()
}

/// The row of the grid at which the header ends, and whether that is only a guess.
fn header_end(cells: &[Filled<'_>], width: usize) -> (usize, bool) {
    let by_row: Vec<_> = cells.chunk_by(|a, b| a.area.rows.start == b.area.rows.start).collect();
    let first = by_row[0];
    let start = first[0].area.rows.start;
    let has_figure =
        |row: &[Filled<'_>]| row.iter().any(|cell| cell.area.columns.start > 0 && cell.is(Kind::Figure));
    let is_bold = |row: &[Filled<'_>]| {
        row.iter().all(|cell| {
            cell.is_bold()
                || cell.is(Kind::Figure)
                || cell.is(Kind::Period)
                || cell.is(Kind::Nil)
                || cell.strips.is_empty()
        }) && row.iter().any(Filled::is_bold)
    };
    let is_styled = is_bold(first)
        && by_row.iter().skip(1).any(|row| !row[0].is_bold() || !has_figure(first) && !is_bold(row));
    let has_corner = first[0].area.columns.start == 0;
    let is_form = width == 2 && first[0].phrases().any(|phrase| phrase.ends_with(":"))
        || width == 2 && first[0].is_bold() && !is_bold(first);
    let is_data = has_figure(first)
        && has_corner
        && first.iter().all(|cell| cell.area.rows.len() == 1 || cell.area.columns.start == 0);
    if !is_styled && (is_data || is_form) || by_row.len() == 1 {
        return (start, false);
    }
    let mut end = start + 1;
    for (above, row) in by_row.iter().zip(&by_row[1..by_row.len() - 1]).take(MAX_HEADER_LINES / 2) {
        let at = row[0].area.rows.start;
        let is_spanned = cells.iter().any(|cell| cell.area.rows.start == start && cell.area.rows.end > at);
        let divides = |heading: &Filled<'_>| {
            row.iter().filter(|cell| heading.area.columns.contains(&cell.area.columns.start)).count() > 1
        };
        let is_unlabelled =
            row[0].area.columns.start > 0 && !has_figure(row) && by_row.iter().any(|row| has_figure(row));
        let is_labelled_data = has_figure(row) && row[0].area.columns.start == 0 && !is_bold(row);
        let is_divided = above
            .iter()
            .any(|heading| divides(heading) && (heading.area.columns.start > 0 || !has_figure(row)));
        if !(is_spanned && (is_divided || !has_figure(row))
            || is_divided && !is_labelled_data
            || is_unlabelled)
        {
            break;
        }
        end = at + 1;
    }
    let heads_figures = by_row.iter().skip(1).any(|row| has_figure(row));
    (end, end == start + 1 && has_corner && !is_styled && !heads_figures)
}

/// Moves `$`, `)` and `%` to their figures, from columns that hold nothing else.
fn join_signs(cells: &mut Vec<Cell>) {
    let is_only = |cell: &Cell, signs: &str| {
        cell.lines.iter().all(|line| line.text.chars().all(|ch| signs.contains(ch)))
    };
    let mut at = 0;
    while at < cells.len() {
        let neighbour =
            [(CURRENCIES, at + 1), (SUFFIXES, at.wrapping_sub(1))].into_iter().find(|(signs, other)| {
                is_only(&cells[at], signs)
                    && cells.get(*other).is_some_and(|it| {
                        it.rows == cells[at].rows && !it.lines[0].text.contains(char::is_alphabetic)
                    })
                    && cells.iter().filter(|it| it.columns == cells[at].columns).all(|it| is_only(it, signs))
            });
        match neighbour {
            Some((_, other)) if other > at => {
                let sign = cells.remove(at);
                cells[at].lines.splice(..0, sign.lines);
            }
            Some((_, other)) => {
                let sign = cells.remove(at);
                cells[other].lines.extend(sign.lines);
            }
            None => at += 1,
        }
    }
}

/// Renumbers rows or columns so that only the fewest are left that give every cell a place. Returns their old numbers.
fn compact(cells: &mut [Cell], axis: fn(&mut Cell) -> &mut Range<usize>) -> Vec<usize> {
    let mut ranges: Vec<Range<usize>> = cells.iter_mut().map(|cell| axis(cell).clone()).collect();
    ranges.sort_unstable_by_key(|range| range.end);
    let mut kept: Vec<usize> = Vec::new();
    for range in ranges {
        if kept.last().is_none_or(|&last| last < range.start) {
            kept.push(range.end - 1);
        }
    }
    for range in cells.iter_mut().map(axis) {
        *range = kept.partition_point(|&at| at < range.start)..kept.partition_point(|&at| at < range.end);
    }
    kept
}
