//! Fits a Markdown table into a width.

use console::{Style, measure_text_width as width_of, pad_str, style};
use pulldown_cmark::Alignment;

use super::text::Text;

const GUTTER: &str = "  ";
/// A word up to this long, and so any usual figure, is never split to make a table fit.
const LONGEST_WHOLE_WORD: usize = 20;

#[derive(Default)]
pub struct Table {
    pub alignments: Vec<Alignment>,
    /// The heading comes first.
    pub rows: Vec<Vec<Text>>,
}

impl Table {
    pub fn render(&self, width: usize) -> Vec<String> {
        let Some(widths) = self.fit(width) else { return self.records(width) };
        let mut lines = Vec::new();
        for (index, row) in self.rows.iter().enumerate() {
            let cells: Vec<_> = row.iter().zip(&widths).map(|(cell, width)| cell.wrap(*width)).collect();
            for line in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
                let padded = cells.iter().zip(&widths).zip(&self.alignments).map(|((cell, width), side)| {
                    let side = match side {
                        Alignment::Right => console::Alignment::Right,
                        Alignment::Center => console::Alignment::Center,
                        Alignment::Left | Alignment::None => console::Alignment::Left,
                    };
                    pad_str(cell.get(line).map_or("", String::as_str), *width, side, None)
                });
                lines.push(padded.collect::<Vec<_>>().join(GUTTER).trim_end().to_owned());
            }
            if index == 0 {
                let rules: Vec<_> = widths.iter().map(|width| "─".repeat(*width)).collect();
                lines.push(style(rules.join(GUTTER)).dim().to_string());
            }
        }
        lines
    }

    /// The width of each column, found by narrowing the widest. `None` if words would have to be split.
    fn fit(&self, width: usize) -> Option<Vec<usize>> {
        let widest = |column: usize, separators: &[char]| {
            let cells = self.rows.iter().filter_map(|row| row.get(column));
            cells.flat_map(|cell| cell.as_str().split(separators)).map(width_of).fold(1, usize::max)
        };
        let columns = 0..self.alignments.len();
        let room = width.checked_sub(GUTTER.len() * columns.len().saturating_sub(1))?;
        let least: Vec<_> =
            columns.clone().map(|c| widest(c, &['\n', ' ']).min(LONGEST_WHOLE_WORD)).collect();
        let mut widths: Vec<_> = columns.clone().map(|c| widest(c, &['\n']).min(room + 1)).collect();
        while widths.iter().sum::<usize>() > room {
            let column = columns.clone().filter(|c| widths[*c] > least[*c]).max_by_key(|c| widths[*c])?;
            widths[column] -= 1;
        }
        Some(widths)
    }

    /// Each row as a paragraph of `heading: value` lines.
    fn records(&self, width: usize) -> Vec<String> {
        let Some((headings, rows)) = self.rows.split_first() else { return Vec::new() };
        if rows.is_empty() {
            return headings.iter().flat_map(|heading| heading.wrap(width)).collect();
        }
        let field = |(heading, cell): (&Text, &Text)| match heading.as_str() {
            "" => cell.wrap(width),
            name if width_of(name) + 2 <= width / 2 => {
                cell.hang(&format!("{} ", style(format!("{}:", name.replace('\n', " "))).bold()), width)
            }
            name => {
                let label = Text::new(&format!("{name}:"), &Style::new().bold());
                [label.wrap(width), cell.hang(GUTTER, width)].concat()
            }
        };
        let records = rows.iter().map(|row| headings.iter().zip(row).flat_map(field).collect::<Vec<_>>());
        records.collect::<Vec<_>>().join(&String::new())
    }
}
