//! Finds the grids among a page's ruled lines, and the cells that each encloses.

use std::ops::Range;

use super::MAX_COLUMNS;
use crate::float::{larger, smaller};
use crate::page::Rect;
use crate::rules::{Rule, Rules};
use crate::words::{Row, Word};

/// Lines that come this many points near each other meet.
const REACH: f32 = 2.5;
/// Parallel lines nearer than this are one double border.
const DOUBLE: f32 = 4.0;
/// A page with more lines than this in one direction is a drawing.
const MAX_RULES: usize = 2_000;

pub struct Grid {
    /// The borders of its columns and of its rows, in order, with the outer ones.
    pub xs: Vec<f32>,
    pub ys: Vec<f32>,
    /// From the top left, row by row. Where a border is missing, a cell covers several places.
    pub cells: Vec<Area>,
    /// For each place, row by row, which of `cells` covers it.
    owners: Vec<usize>,
}

#[derive(Clone)]
pub struct Area {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

/// The smallest first, so that a table is found before the frame around it.
pub fn grids(rules: &Rules) -> Vec<Grid> {
    let horizontal = &rules.horizontal.0;
    let vertical = &rules.vertical.0;
    if vertical.is_empty() || horizontal.len().max(vertical.len()) > MAX_RULES {
        return Vec::new();
    }
    // Each line points towards the first line that it is connected with. The horizontal ones are numbered first.
    let mut parents: Vec<usize> = (0..horizontal.len() + vertical.len()).collect();
    for (index, rule) in vertical.iter().enumerate() {
        let first = horizontal.partition_point(|other| other.at < rule.from - REACH);
        for (other, across) in (first..).zip(rules.horizontal.between(rule.from - REACH, rule.to + REACH)) {
            if across.from - REACH <= rule.at && rule.at <= across.to + REACH {
                let roots = [other, horizontal.len() + index].map(|line| root(&mut parents, line));
                parents[roots[0].max(roots[1])] = roots[0].min(roots[1]);
            }
        }
    }
    let mut lines: Vec<(usize, usize)> =
        (0..parents.len()).map(|line| (root(&mut parents, line), line)).collect();
    lines.sort_unstable();
    let connected = lines.chunk_by(|a, b| a.0 == b.0).filter(|lines| lines.len() > 2);
    let mut grids: Vec<Grid> = connected
        .filter_map(|lines| {
            let (across, down) = lines.split_at(lines.partition_point(|(_, line)| *line < horizontal.len()));
            let across: Vec<Rule> = across.iter().map(|(_, line)| horizontal[*line]).collect();
            let down: Vec<Rule> = down.iter().map(|(_, line)| vertical[line - horizontal.len()]).collect();
            let xs = borders(&down, &across);
            // Shading may part rows that have no line between them.
            let ys = borders(&across, &down);
            let is_wide = |edge: &&Rule| {
                edge.to.min(xs[xs.len() - 1]) - edge.from.max(xs[0]) > 0.6 * (xs[xs.len() - 1] - xs[0])
            };
            let shaded = rules.shade_edges.between(ys[0], ys[ys.len() - 1]).iter().filter(is_wide);
            let across: Vec<Rule> = across.iter().chain(shaded).copied().collect();
            Grid::new(xs, borders(&across, &down), rules)
        })
        .collect();
    grids.sort_by(|a, b| {
        (a.place().width() * a.place().height()).total_cmp(&(b.place().width() * b.place().height()))
    });
    grids
}

fn root(parents: &mut [usize], mut line: usize) -> usize {
    while parents[line] != line {
        parents[line] = parents[parents[line]];
        line = parents[line];
    }
    line
}

/// The places of `lines`, and the ends of the `crossing` lines, which close a table that has no frame.
fn borders(lines: &[Rule], crossing: &[Rule]) -> Vec<f32> {
    let from = crossing.iter().map(|rule| rule.from).fold(f32::MAX, smaller);
    let to = crossing.iter().map(|rule| rule.to).fold(f32::MIN, larger);
    let mut places: Vec<f32> = lines.iter().map(|rule| rule.at).chain([from, to]).collect();
    places.sort_by(f32::total_cmp);
    places.dedup_by(|later, kept| *later - *kept < DOUBLE);
    places
}

impl Grid {
    fn new(xs: Vec<f32>, ys: Vec<f32>, rules: &Rules) -> Option<Self> {
        let width = xs.len() - 1;
        let height = ys.len() - 1;
        if !(2..=MAX_COLUMNS).contains(&width) || height == 0 {
            return None;
        }
        let middle = |borders: &[f32], at: usize| (borders[at] + borders[at + 1]) / 2.0;
        let has_left = |row: usize, column: usize| {
            rules.vertical.crosses(xs[column] - 0.1, xs[column] + DOUBLE, middle(&ys, row))
        };
        let has_top = |row: usize, column: usize| {
            // A merged cell may be shaded a row at a time, so shading counts only where there is no line.
            let is_ruled = rules
                .horizontal
                .between(ys[row] - 0.1, ys[row] + DOUBLE)
                .iter()
                .any(|it| it.from < xs[width] && xs[0] < it.to);
            let lines = if is_ruled { &rules.horizontal } else { &rules.shade_edges };
            lines.crosses(ys[row] - 0.1, ys[row] + DOUBLE, middle(&xs, column))
        };
        let mut owners = vec![usize::MAX; width * height];
        let mut cells = Vec::new();
        for place in 0..owners.len() {
            if owners[place] != usize::MAX {
                continue;
            }
            let row = place / width;
            let column = place % width;
            let is_open = |&next: &usize| owners[row * width + next] == usize::MAX && !has_left(row, next);
            let columns = column..column + 1 + (column + 1..width).take_while(is_open).count();
            let is_open = |&next: &usize| {
                columns.clone().all(|at| !has_top(next, at) && (at == column || !has_left(next, at)))
            };
            let rows = row..row + 1 + (row + 1..height).take_while(is_open).count();
            rows.clone().for_each(|row| owners[row * width..][columns.clone()].fill(cells.len()));
            cells.push(Area { rows, columns });
        }
        Some(Self { xs, ys, cells, owners })
    }

    pub fn place(&self) -> Rect {
        Rect {
            left: self.xs[0],
            top: self.ys[0],
            right: self.xs[self.xs.len() - 1],
            bottom: self.ys[self.ys.len() - 1],
        }
    }

    pub fn place_of(&self, Area { rows, columns }: &Area) -> Rect {
        Rect {
            left: self.xs[columns.start],
            top: self.ys[rows.start],
            right: self.xs[columns.end],
            bottom: self.ys[rows.end],
        }
    }

    /// Which of its cells has this point.
    pub fn cell_at(&self, (x, y): (f32, f32)) -> Option<usize> {
        let index = |borders: &[f32], at: f32| {
            borders
                .partition_point(|&border| border < at)
                .checked_sub(1)
                .filter(|index| index + 1 < borders.len())
        };
        Some(self.owners[index(&self.ys, y)? * (self.xs.len() - 1) + index(&self.xs, x)?])
    }
}

/// Parts a box that spans columns, if it has a wide gap in its text where a column's border would be. A shaded header
/// often has no lines between its headings.
pub fn part_columns<'g>(area: &Area, mut words: Vec<Word<'g>>, xs: &[f32]) -> Vec<(Area, Vec<Word<'g>>)> {
    let gap = |words: &[Word<'_>], x: f32| {
        let before =
            words.iter().filter(|word| word.left < x).map(|word| word.right + 0.4 * word.size).reduce(larger);
        let after = words
            .iter()
            .filter(|word| word.left >= x)
            .map(|word| word.left - 0.4 * word.size)
            .reduce(smaller);
        before.zip(after).map(|(before, after)| before < after && before < x + 5.0)
    };
    let inner = area.columns.start + 1..area.columns.end;
    let is_parted = inner.clone().any(|border| gap(&words, xs[border]) == Some(true));
    let mut parts = Vec::new();
    let mut start = area.columns.start;
    for border in inner.filter(|_| is_parted) {
        let x = xs[border];
        if gap(&words, x).unwrap_or_else(|| words.iter().all(|word| word.right < x || word.left > x)) {
            parts.push((
                Area { columns: start..border, ..area.clone() },
                words.extract_if(.., |word| word.left < x).collect(),
            ));
            start = border;
        }
    }
    parts.push((Area { columns: start..area.columns.end, ..area.clone() }, words));
    parts
}

/// Parts a box that spans rows wherever its text starts again, after blank lines, in a later row.
pub fn part_rows<'g>(mut area: Area, lines: Vec<Row<'g>>, ys: &[f32]) -> Vec<(Area, Vec<Row<'g>>)> {
    let mut parts = Vec::new();
    let mut part: Vec<Row<'g>> = Vec::new();
    for line in lines {
        let row_of =
            |line: &Row<'_>| ys.partition_point(|&y| y < line[0].y - 0.3 * line[0].size).saturating_sub(1);
        let row = row_of(&line);
        if part.last().is_some_and(|above| line[0].y - above[0].y > 2.4 * line[0].size && row_of(above) < row)
            && area.rows.contains(&row)
        {
            parts.push((Area { rows: area.rows.start..row, ..area.clone() }, std::mem::take(&mut part)));
            area.rows.start = row;
        }
        part.push(line);
    }
    parts.push((area, part));
    parts
}
