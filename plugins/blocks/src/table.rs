//! Writes tables as Markdown, with each row on one line and each value under its heading.

use std::collections::HashSet;
use std::ops::Range;

use reigner_sdk::{Block, Failure, Object, Result};

use crate::header::{self, MAX_HEADER_ROWS};
use crate::one_line;

/// Spans let a small file describe a vast grid.
const MAX_COLUMNS: usize = 16_384;
const MAX_GRID: usize = 10_000_000;
/// A merged cell's text is repeated in each place that it covers, unless it is longer than this.
pub(crate) const MAX_REPEATED_BYTES: usize = 200;

/// A cell as a document gives it: the places that it covers are not listed again.
pub struct Cell {
    pub text: String,
    pub columns: usize,
    pub rows: usize,
}

/// What the file itself says of a table. The host infers the rest.
#[derive(Default)]
pub struct Stated {
    /// How many of its first rows are marked as headings, or 0.
    pub header_rows: usize,
    pub caption: Option<String>,
}

impl Stated {
    /// Adds this to the locator of the table's first block.
    pub(crate) fn locate(self, block: Block) -> Block {
        let mut table = Object::new();
        if self.header_rows > 0 {
            table.insert("header_rows".into(), self.header_rows.into());
        }
        table.extend(self.caption.map(|caption| ("caption".into(), caption.into())));
        if table.is_empty() { block } else { block.at("table", table) }
    }
}

/// A cell with text, and where it lies.
struct Placed {
    text: String,
    columns: Range<usize>,
    rows: Range<usize>,
}

/// One line of a Markdown table.
pub fn table_row<'a>(cells: impl IntoIterator<Item = &'a str>) -> String {
    let mut line = "|".to_owned();
    for cell in cells {
        line.push(' ');
        for (index, word) in cell.split_whitespace().enumerate() {
            if index > 0 {
                line.push(' ');
            }
            // A bar would shift the later values, and an escape would show in quotes. The full-width bar does neither.
            line.extend(word.chars().map(|ch| if ch == '|' { '｜' } else { ch }));
        }
        line.push_str(" |");
    }
    line
}

/// A whole table, with its header rows and its caption in the locator. Rows and columns that are only spacing are left out.
///
/// A title that is merged across the top is not a column's heading, so it becomes a block of its own, and the
/// caption if none is stated. The text of a stated caption is the caller's to write.
pub fn table_block(rows: Vec<Vec<Cell>>, stated: Stated) -> Result<Vec<Block>> {
    let cells = join_affixes(place(rows)?);
    let lines = lay_out(&cells)?;
    let (titles, lines) = lines.split_at(title_rows(&lines, stated.header_rows));
    let mut blocks: Vec<Block> = titles.iter().map(|title| Block::new(title.texts[0])).collect();
    let caption = stated.caption.or_else(|| Some(titles.first()?.texts[0].to_owned()));

    // People select a whole table and mark all of it to repeat.
    let marked = lines.iter().take_while(|line| line.row < stated.header_rows).count();
    let marked = if marked == lines.len() || marked > MAX_HEADER_ROWS { 0 } else { marked };
    let texts: Vec<&[&str]> = lines.iter().take(MAX_HEADER_ROWS + 1).map(|line| &*line.texts).collect();
    let header_rows = header::depth(&texts, marked);
    if !lines.is_empty() {
        blocks.push(Stated { header_rows, caption }.locate(Block::new(markdown(lines))));
    }
    Ok(blocks)
}

/// A row in which some cell with text starts.
struct Line<'a> {
    /// Its place among all the rows that were given.
    row: usize,
    texts: Vec<&'a str>,
    /// One cell covers the whole width.
    is_banner: bool,
}

fn lay_out(cells: &[Placed]) -> Result<Vec<Line<'_>>> {
    let columns = needed_columns(cells);
    let rows = || cells.chunk_by(|a, b| a.rows.start == b.rows.start);
    if rows().count().saturating_mul(columns.len()) > MAX_GRID {
        return Err(too_large());
    }
    let covered =
        |cell: &Placed| [cell.columns.start, cell.columns.end].map(|at| columns.partition_point(|c| *c < at));
    let line = |row: &[Placed]| Line {
        row: row[0].rows.start,
        texts: vec![""; columns.len()],
        is_banner: covered(&row[0]) == [0, columns.len()],
    };
    let mut lines: Vec<Line> = rows().map(line).collect();
    for cell in cells {
        let [first, end] = covered(cell);
        let [top, bottom] =
            [cell.rows.start, cell.rows.end].map(|at| lines.partition_point(|it| it.row < at));
        lines[top].texts[first] = &cell.text;
        if cell.text.len() <= MAX_REPEATED_BYTES {
            lines[top..bottom].iter_mut().for_each(|line| line.texts[first..end].fill(&cell.text));
        }
    }
    Ok(lines)
}

/// How many banners lie above a row of headings. Above figures, or above pairs of a label and a value, a banner is the
/// only heading there is.
fn title_rows(lines: &[Line], marked: usize) -> usize {
    let banners = lines.iter().take_while(|line| line.is_banner).count();
    match &lines[banners..] {
        [next, _, ..] if next.row < marked || (next.texts.len() > 2 && !header::has_amount(&next.texts)) => {
            banners
        }
        _ => 0,
    }
}

fn markdown(lines: &[Line]) -> String {
    let mut rows: Vec<String> = lines.iter().map(|line| table_row(line.texts.iter().copied())).collect();
    if let Some(first) = lines.first() {
        rows.insert(1, table_row(first.texts.iter().map(|_| "---")));
    }
    rows.join("\n")
}

fn too_large() -> Failure {
    Failure::InvalidInput(format!(
        "it has a table of more than {MAX_COLUMNS} columns or {MAX_GRID} cells. Split the table."
    ))
}

/// Gives each cell the next place in its row that no cell from above covers.
fn place(rows: Vec<Vec<Cell>>) -> Result<Vec<Placed>> {
    let height = rows.len();
    let mut placed = Vec::new();
    let mut free_from_row: Vec<usize> = Vec::new();
    for (row, cells) in rows.into_iter().enumerate() {
        let mut column = 0;
        for cell in cells {
            while free_from_row.get(column).is_some_and(|free| *free > row) {
                column += 1;
            }
            let columns = column..column.saturating_add(cell.columns.max(1));
            if columns.end > MAX_COLUMNS {
                return Err(too_large());
            }
            let rows = row..row.saturating_add(cell.rows.max(1)).min(height);
            free_from_row.resize(free_from_row.len().max(columns.end), 0);
            free_from_row[columns.clone()].fill(rows.end);
            column = columns.end;
            if !cell.text.trim().is_empty() {
                placed.push(Placed { text: one_line(&cell.text), columns, rows });
            }
        }
    }
    Ok(placed)
}

/// Financial statements align figures by giving `$`, `)` and `%` cells of their own. This puts each back on
/// its figure, unless its column also holds other text, as a column of units does.
fn join_affixes(cells: Vec<Placed>) -> Vec<Placed> {
    let only = |cell: &Placed, signs: &str| cell.text.chars().all(|c| c == ' ' || signs.contains(c));
    let before = "$€£¥₹(";
    let after = ")%";
    let is_figure = |cell: &Placed| cell.text.contains(|c: char| c.is_ascii_digit()) || only(cell, "-–—");
    let with_text: HashSet<Range<usize>> = cells
        .iter()
        .filter(|cell| !only(cell, before) && !only(cell, after))
        .map(|cell| cell.columns.clone())
        .collect();
    let is_affix = |cell: &Placed, signs| only(cell, signs) && !with_text.contains(&cell.columns);
    let mut joined: Vec<Placed> = Vec::with_capacity(cells.len());
    for cell in cells {
        match joined.last_mut().filter(|last| last.rows == cell.rows) {
            Some(last) if is_affix(last, before) && is_figure(&cell) => {
                last.text.push_str(&cell.text);
                last.columns = cell.columns;
            }
            Some(last) if is_affix(&cell, after) && is_figure(last) => last.text.push_str(&cell.text),
            _ => joined.push(cell),
        }
    }
    joined
}

/// The fewest columns such that every cell covers one, in order.
fn needed_columns(cells: &[Placed]) -> Vec<usize> {
    let mut spans: Vec<&Range<usize>> = cells.iter().map(|cell| &cell.columns).collect();
    spans.sort_unstable_by_key(|span| span.end);
    let mut columns: Vec<usize> = Vec::new();
    for span in spans {
        if columns.last().is_none_or(|last| *last < span.start) {
            columns.push(span.end - 1);
        }
    }
    columns
}
