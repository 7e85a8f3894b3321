//! Tables whose file gives each cell's edges, and not the columns that it spans.

use std::collections::HashMap;

use crate::{Item, TableCell, table};

/// Edges that people line up by eye differ by up to this many twips, which are twentieths of a point.
const MAX_MISALIGNMENT: i64 = 120;

#[derive(Clone, Default)]
pub struct RowShape {
    pub left: i32,
    pub cells: Vec<CellShape>,
    pub is_header: bool,
}

#[derive(Clone, Copy, Default)]
pub struct CellShape {
    pub right: i32,
    pub joins_left: bool,
    pub joins_above: bool,
}

pub struct Row {
    pub shape: RowShape,
    pub cells: Vec<Vec<Item>>,
}

impl Row {
    /// One more than there are cells, rising even if the file's do not.
    fn edges(&self) -> Vec<i64> {
        let mut edges = vec![i64::from(self.shape.left)];
        for index in 0..self.cells.len() {
            let right = self.shape.cells.get(index).map_or(i64::MIN, |cell| cell.right.into());
            edges.push(right.max(edges[index] + 1));
        }
        edges
    }
}

/// The table that `rows` make, then its notes.
pub fn aligned_table(rows: Vec<Row>) -> Vec<Item> {
    let edges: Vec<Vec<i64>> = rows.iter().map(Row::edges).collect();
    let narrowest = edges.iter().flat_map(|row| row.windows(2)).map(|cell| cell[1] - cell[0]).min();
    let column_at = snap(edges.concat(), MAX_MISALIGNMENT.min(narrowest.unwrap_or(0) / 2));
    let header_rows = rows.iter().take_while(|row| row.shape.is_header).count();

    let mut grid: Vec<Vec<TableCell>> = Vec::new();
    // By first column and width, where in `grid` each cell that reaches the row above is.
    let mut above: HashMap<(usize, usize), (usize, usize)> = HashMap::new();
    for (row, edges) in rows.into_iter().zip(&edges) {
        let mut column = column_at(edges[0]);
        let mut line = Vec::new();
        if column > 0 {
            line.push(TableCell { items: Vec::new(), columns: column, rows: 1 });
        }
        let mut reaching = HashMap::new();
        let shape = |index: usize| row.shape.cells.get(index).copied().unwrap_or_default();
        let mut cells = row.cells.into_iter().enumerate().peekable();
        while let Some((first, mut items)) = cells.next() {
            let mut last = first;
            while let Some((index, more)) = cells.next_if(|(index, _)| shape(*index).joins_left) {
                items.extend(more);
                last = index;
            }
            let columns = column_at(edges[last + 1]) - column;
            let is_continuation = shape(first).joins_above && items.is_empty();
            if let Some(&(y, x)) = above.get(&(column, columns)).filter(|_| is_continuation) {
                grid[y][x].rows += 1;
                reaching.insert((column, columns), (y, x));
            } else {
                reaching.insert((column, columns), (grid.len(), line.len()));
                line.push(TableCell { items, columns, rows: 1 });
            }
            column += columns;
        }
        grid.push(line);
        above = reaching;
    }
    table(grid, header_rows)
}

/// Takes `edges` within `tolerance` of one another for one line of a grid. The result gives an edge's line, from 0.
pub fn snap(mut edges: Vec<i64>, tolerance: i64) -> impl Fn(i64) -> usize {
    edges.sort_unstable();
    edges.dedup_by(|next, kept| *next - *kept <= tolerance);
    move |edge| edges.partition_point(|line| *line <= edge).saturating_sub(1)
}
