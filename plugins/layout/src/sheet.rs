//! Lays out one page as lines and tables, in reading order.

use std::collections::BTreeMap;

use crate::columns::columns;
use crate::float::{larger, smaller};
use crate::glyph::{Glyph, Mark};
use crate::lines::{Line, spell};
use crate::page::{Comment, Page, View};
use crate::rules::Rules;
use crate::table::{self, Surroundings, Table};
use crate::words::{Row, Word, close_leaders, join_staggered, rows, words};
use crate::{line_numbers, marks};

/// Stands for a ruled table while the text around it is cut into columns.
const TABLE: &[Glyph] =
    &[Glyph { ch: '\u{fffc}', x: 0.0, y: 0.0, width: 0.0, size: 1.0, angle: 0, bold: None, mark: None }];
/// The most lines of notes and footer below a table that may go on overleaf.
const MAX_FOOTER_LINES: usize = 8;

pub struct Sheet {
    pub number: u32,
    pub label: Option<String>,
    pub view: View,
    pub lines: Vec<Line>,
    /// Each with the number of lines that come before it.
    pub tables: Vec<(usize, Table)>,
    pub comments: Vec<Comment>,
}

/// Glyphs that are laid out together, apart from the page's others.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Layer {
    kind: Kind,
    angle: i16,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Text,
    Watermark,
    Hidden,
}

impl Sheet {
    /// `open` is the table that the previous page ends with.
    pub fn of(mut page: Page, open: Option<&Table>) -> Self {
        let mut sheet = Self {
            number: page.number,
            label: page.label.take(),
            view: View::of(&page),
            lines: Vec::new(),
            tables: Vec::new(),
            comments: std::mem::take(&mut page.comments),
        };
        let mut layers = layers(page.glyphs).into_iter();
        let Some((main, mut glyphs)) = layers.next() else { return sheet };
        let others: Vec<_> = layers.collect();
        let is_turned = |layer: &Layer| layer.kind == Kind::Text;
        let mut turned: Vec<Line> = others
            .iter()
            .filter(|(layer, _)| is_turned(layer))
            .flat_map(|(_, it)| table::turned(it))
            .collect();
        let all_turned: Vec<i16> = turned.iter().map(|line| line.angle).collect();

        let rules = Rules::new(&page.rules, &page.shades, main.angle);
        let around = Surroundings { rules: &rules, angle: main.angle, open, turned: &mut turned };
        sheet.add(main, &mut glyphs, around);
        let first_aside = if main.kind == Kind::Text { sheet.lines.len() } else { 0 };
        for (layer, mut glyphs) in others {
            let left = || turned.iter().filter(|line| line.angle == layer.angle);
            if is_turned(&layer)
                && left().count() < all_turned.iter().filter(|&&it| it == layer.angle).count()
            {
                // Tables have taken some of this layer as their headings.
                sheet.lines.extend(left().cloned());
            } else {
                let rules = Rules::new(&page.rules, &page.shades, layer.angle);
                let around =
                    Surroundings { rules: &rules, angle: layer.angle, open, turned: &mut Vec::new() };
                sheet.add(layer, &mut glyphs, around);
            }
        }
        sheet.lines[first_aside..].iter_mut().for_each(|line| line.aside = true);
        sheet
    }

    /// The last table, if little comes after it.
    pub fn last_table(&self) -> Option<&Table> {
        let (before, table) = self.tables.last()?;
        (self.lines[*before..].iter().filter(|line| !line.aside).count() <= MAX_FOOTER_LINES).then_some(table)
    }

    fn add(&mut self, layer: Layer, glyphs: &mut [Glyph], mut around: Surroundings<'_>) {
        if layer.kind != Kind::Text {
            let rows = rows(words(glyphs));
            return self.add_lines(&rows, margins(&rows));
        }
        marks::strike(glyphs, around.rules);
        let mut words = words(glyphs);
        let mut ruled = Vec::new();
        for (order, table) in table::take_ruled(&mut words, &mut around) {
            let Table { place, size, .. } = table;
            let mut word = Word::new(TABLE, order);
            word.left = place.left;
            word.right = place.right;
            word.y = place.top + size;
            word.size = size;
            words.push(word);
            ruled.push((order, table));
        }
        let mut rows = rows(words);
        line_numbers::remove(&mut rows);
        for mut column in columns(rows) {
            let margins = margins(&column);
            let mut tables = Vec::new();
            for row in &mut column {
                for word in row.extract_if(.., |word| word.glyphs[0].ch == TABLE[0].ch) {
                    tables.extend(
                        ruled.extract_if(.., |(order, _)| *order == word.order).map(|(_, table)| table),
                    );
                }
            }
            column.retain(|row| !row.is_empty());
            for table in tables {
                let above = column.partition_point(|row| row[0].y < table.place.bottom);
                self.add_column(column.drain(..above).collect(), margins, &mut around);
                self.tables.push((self.lines.len(), table));
            }
            self.add_column(column, margins, &mut around);
        }
    }

    fn add_column(&mut self, column: Vec<Row<'_>>, margins: (f32, f32), around: &mut Surroundings<'_>) {
        let rows = join_staggered(column);
        let mut at = 0;
        for (taken, table) in table::find_aligned(&rows, around) {
            self.add_lines(&rows[at..taken.start], margins);
            self.tables.push((self.lines.len(), table));
            at = taken.end;
        }
        self.add_lines(&rows[at..], margins);
    }

    fn add_lines(&mut self, rows: &[Row<'_>], margins: (f32, f32)) {
        self.lines.extend(rows.iter().filter_map(|row| Some(Line { margins, ..spell(row)? })));
    }
}

fn margins(rows: &[Row<'_>]) -> (f32, f32) {
    let words = rows.iter().flatten();
    words.fold((f32::MAX, f32::MIN), |(left, right), word| {
        (smaller(left, word.left), larger(right, word.right))
    })
}

/// The page's layers, with the main one first.
fn layers(mut glyphs: Vec<Glyph>) -> Vec<(Layer, Vec<Glyph>)> {
    marks::watermark(&mut glyphs);
    close_leaders(&mut glyphs);
    let layer = |glyph: &Glyph| {
        let kind = match glyph.mark {
            Some(Mark::Watermark) => Kind::Watermark,
            Some(Mark::Hidden) => Kind::Hidden,
            _ => Kind::Text,
        };
        Layer { kind, angle: glyph.angle }
    };
    if let Some(only) = glyphs.first().map(layer).filter(|first| glyphs.iter().all(|it| layer(it) == *first))
    {
        return vec![(only, glyphs)];
    }
    let mut layers: BTreeMap<Layer, Vec<Glyph>> = BTreeMap::new();
    for run in glyphs.chunk_by(|a, b| layer(a) == layer(b)) {
        layers.entry(layer(&run[0])).or_default().extend(run);
    }
    let mut layers: Vec<_> = layers.into_iter().collect();
    // A small table may have more letters in its turned headings than in its rows.
    let weight = |layer: &Layer| if layer.angle == 0 { 4 } else { 1 };
    layers.sort_by_key(|(layer, glyphs)| (layer.kind, std::cmp::Reverse(weight(layer) * glyphs.len())));
    if let [(_, visible), others @ ..] = &mut layers[..] {
        for (_, hidden) in others.iter_mut().filter(|(layer, _)| layer.kind == Kind::Hidden) {
            marks::drop_copies(hidden, visible);
        }
    }
    layers
}
