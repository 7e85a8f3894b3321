//! What a figure's place in Markdown says of it: the headings of its cell, and the lines that lead up to its list.

use std::ops::Range;

use reigner_core::table::Row;

use crate::markers::sentences;

/// How many lines above a figure its header or its lead-in is looked for.
const REACH: usize = 200;

/// Where one figure stands.
pub(super) struct Layout<'a> {
    /// Its cell, if it is in a table.
    pub cell: Option<Range<usize>>,
    /// The heading of its column, and the cells that name its row.
    pub headings: Vec<&'a str>,
    /// The list items, the lead-in and the heading that it is under, nearest first.
    pub parents: Vec<&'a str>,
}

impl<'a> Layout<'a> {
    /// `amounts` are the places of the text's figures, in order.
    pub fn of(text: &'a str, offset: usize, amounts: &[Range<usize>]) -> Self {
        let start = text[..offset].rfind('\n').map_or(0, |at| at + 1);
        let line = text[start..].lines().next().unwrap_or_default();
        let above: Vec<&str> = text[..start].lines().rev().take(REACH).collect();
        let mut layout = Self { cell: None, headings: Vec::new(), parents: parents(line, &above) };
        if !is_row(line) {
            return layout;
        }
        let cells: Vec<_> = Row { start, line }.cells().collect();
        let Some(column) = cells.iter().position(|(place, _)| place.contains(&offset)) else { return layout };
        layout.cell = Some(cells[column].0.clone());
        let has_amount = |place: &Range<usize>| {
            amounts
                .get(amounts.partition_point(|it| it.end <= place.start))
                .is_some_and(|it| it.start < place.end)
        };
        // A long cell to the right is a remark, and does not name the row.
        let names = cells.iter().enumerate().filter(|(at, (place, words))| {
            !has_amount(place) && (*at < column || words.split(' ').count() <= 3)
        });
        layout.headings.extend(names.map(|(_, (_, words))| *words));
        let table = &above[..above.iter().take_while(|line| is_row(line)).count()];
        if let [.., rule, header] = table
            && rule.contains("-")
        {
            let header = Row { start: 0, line: header }.texts();
            layout.headings.extend(header.get(column));
            layout.parents.splice(..0, header.first().copied().filter(|_| column > 0));
        }
        layout
    }
}

/// `above` has the nearest line first.
fn parents<'a>(line: &str, above: &[&'a str]) -> Vec<&'a str> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut parents = Vec::new();
    let mut depth = indent(line);
    let mut needs_lead_in = is_item(line) || is_row(line);
    for line in above.iter().filter(|line| !line.trim().is_empty()) {
        if line.starts_with('#') {
            parents.push(*line);
            break;
        }
        if is_item(line) || is_row(line) {
            if needs_lead_in && indent(line) < depth {
                depth = indent(line);
                parents.push(*line);
            }
        } else if std::mem::take(&mut needs_lead_in) {
            // A sentence that ends in a full stop is complete, and need not be about the list.
            let last = sentences(line, &[]).pop().map(|place| line[place].trim());
            parents.extend(last.filter(|last| !last.ends_with('.')));
        }
    }
    parents
}

fn is_row(line: &str) -> bool {
    line.trim_start().starts_with('|')
}

fn is_item(line: &str) -> bool {
    let line = line.trim_start();
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[char] = if after_number.len() < line.len() { &['.', ')'] } else { &['-', '*', '+', '•'] };
    after_number.strip_prefix(marks).is_some_and(|rest| rest.starts_with(' '))
}
