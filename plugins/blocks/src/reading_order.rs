//! Puts a slide's shapes in the order in which a person reads them. Files store them in the order in which they were drawn.
//!
//! The shapes are cut into two groups along a strip of empty space, and then each group is cut again.

use crate::is_figure;

/// Cutting can take time in the square of the count. More shapes than this are a drawing, and are read line by line.
const MAX_SHAPES: usize = 400;

/// The sides of a shape, in any unit, from the slide's top left corner.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Frame {
    pub left: i64,
    pub top: i64,
    pub right: i64,
    pub bottom: i64,
}

#[derive(Clone, Copy)]
struct Shape<'a> {
    index: usize,
    frame: Frame,
    text: &'a str,
}

/// A cut between the shapes before an index and the rest, and the width of the strip, which is negative where they
/// overlap.
#[derive(Clone, Copy)]
struct Cut {
    at: usize,
    gap: i64,
}

/// The indices of `shapes`, each a frame and its text, in reading order.
pub fn sort<'a>(shapes: impl IntoIterator<Item = (Frame, &'a str)>) -> Vec<usize> {
    let shape = |(index, (frame, text))| Shape { index, frame, text };
    let mut shapes: Vec<Shape> = shapes.into_iter().enumerate().map(shape).collect();
    if shapes.len() > MAX_SHAPES {
        shapes.sort_by_key(|shape| (shape.frame.top, shape.frame.left));
    } else {
        order(&mut shapes);
    }
    shapes.iter().map(|shape| shape.index).collect()
}

fn order(shapes: &mut [Shape]) {
    let widest = |cuts: &[Cut]| cuts.iter().copied().rev().max_by_key(|cut| cut.gap);
    let mut by_left = shapes.to_vec();
    let Some(column) = widest(&cuts(&mut by_left, |frame| (frame.left, frame.right))) else { return };
    let rows = cuts(shapes, |frame| (frame.top, frame.bottom));
    let Some(row) = widest(&rows) else { return };

    let (left, right) = by_left.split_at(column.at);
    let stand_abreast = top(left) < bottom(right) && top(right) < bottom(left);
    let at = if (column.gap >= 0 && stand_abreast && !is_table(shapes, &rows)) || row.gap < column.gap.min(0)
    {
        shapes.copy_from_slice(&by_left);
        column.at
    } else {
        // A shape across several columns is what keeps them from being cut apart, so it is set aside first.
        let width = |at: &usize| shapes[*at].frame.right.saturating_sub(shapes[*at].frame.left);
        let across = (0..shapes.len()).max_by_key(width).unwrap_or_default();
        let beside = rows.iter().find(|cut| cut.gap >= 0 && (cut.at == across || cut.at == across + 1));
        beside.filter(|_| column.gap < 0).map_or(row.at, |cut| cut.at)
    };
    let (first, second) = shapes.split_at_mut(at);
    order(first);
    order(second);
}

/// Sorts `shapes` along one axis, and gives every cut across it.
fn cuts(shapes: &mut [Shape], extent: impl Fn(Frame) -> (i64, i64)) -> Vec<Cut> {
    // Boxes are drawn larger than their text, and neighbours often overlap a little.
    let inner = |shape: &Shape| {
        let (start, end) = extent(shape.frame);
        let margin = end.saturating_sub(start) / 20;
        (start.saturating_add(margin), end.saturating_sub(margin))
    };
    shapes.sort_by_key(|shape| (inner(shape).0, shape.index));
    let mut reach = i64::MIN;
    let cut = |at: usize| {
        reach = reach.max(inner(&shapes[at - 1]).1);
        Cut { at, gap: inner(&shapes[at]).0.saturating_sub(reach) }
    };
    (1..shapes.len()).map(cut).collect()
}

/// Whether `shapes`, from the top down, are rows that pair a label with a value. Otherwise they are read as columns.
fn is_table(shapes: &[Shape], cuts: &[Cut]) -> bool {
    let ends = cuts.iter().filter(|cut| cut.gap >= 0).map(|cut| cut.at).chain([shapes.len()]);
    let starts = [0].into_iter().chain(ends.clone());
    let mut rows: Vec<Vec<Shape>> =
        starts.zip(ends).map(|(start, end)| shapes[start..end].to_vec()).collect();
    rows.iter_mut().for_each(|row| row.sort_by_key(|shape| shape.frame.left));
    if rows.len() < 2 || rows.iter().any(|row| row.len() < 2) {
        return false;
    }
    let is_pair = |row: &Vec<Shape>| {
        let is_label = |shape: &Shape| shape.text.ends_with(':');
        (is_label(&row[0]) && !is_label(&row[1]))
            || row.iter().any(|it| is_figure(it.text) != is_figure(row[0].text))
    };
    let was_drawn_by_rows = rows.len() > 2 && rows.iter().flatten().is_sorted_by_key(|shape| shape.index);
    was_drawn_by_rows || rows.iter().filter(|row| is_pair(row)).count() * 2 > rows.len()
}

fn top(shapes: &[Shape]) -> i64 {
    shapes.iter().map(|shape| shape.frame.top).min().unwrap_or_default()
}

fn bottom(shapes: &[Shape]) -> i64 {
    shapes.iter().map(|shape| shape.frame.bottom).max().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each shape is its text, its left, its top and its width. All are 10 high.
    #[track_caller]
    fn check(shapes: &[(&str, i64, i64, i64)], expected: &str) {
        let frame = |left, top, width| Frame { left, top, right: left + width, bottom: top + 10 };
        let order = sort(shapes.iter().map(|&(text, left, top, width)| (frame(left, top, width), text)));
        assert_eq!(order.iter().map(|at| shapes[*at].0).collect::<Vec<_>>().join(" "), expected);
    }

    #[test]
    fn a_heading_is_followed_by_what_stands_under_it() {
        check(
            &[("Sown", 0, 0, 40), ("Cut", 0, 30, 40), ("rye", 5, 10, 40), ("hay", 5, 40, 40)],
            "Sown rye Cut hay",
        );
        check(
            &[
                ("End", 0, 50, 80),
                ("Sown", 0, 0, 41),
                ("Cut", 40, 0, 40),
                ("rye", 0, 25, 40),
                ("hay", 40, 25, 40),
            ],
            "Sown rye Cut hay End",
        );
        check(&[("low", 0, 30, 40), ("high", 50, 0, 40)], "high low");
    }

    #[test]
    fn a_label_is_followed_by_its_value() {
        check(&[("Rye", 0, 0, 40), ("Hay", 0, 12, 40), ("4", 60, 0, 9), ("7", 60, 12, 9)], "Rye 4 Hay 7");
        check(
            &[("Who:", 0, 0, 40), ("At:", 0, 12, 40), ("Ada", 60, 0, 9), ("Ely", 60, 12, 9)],
            "Who: Ada At: Ely",
        );
    }
}
