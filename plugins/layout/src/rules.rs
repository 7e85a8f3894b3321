//! A page's ruled lines, in the frame of its text.

use crate::float::larger;
use crate::page::Rect;

/// Pieces this many points apart, across their direction or along it, are one line.
const SAME_LINE: f32 = 0.7;
const BRIDGED_GAP: f32 = 1.6;

/// A straight line. For a horizontal one, `at` is its `y`, and `from` and `to` are `x`.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    pub at: f32,
    pub from: f32,
    pub to: f32,
}

impl Rule {
    pub fn covers(&self, place: f32) -> bool {
        self.from <= place && place <= self.to
    }
}

/// Lines of one direction, in order of `at`.
#[derive(Default)]
pub struct Parallel(pub Vec<Rule>);

impl Parallel {
    /// Joins the pieces in which a line was drawn, often one for each cell.
    fn joined(mut pieces: Vec<Rule>) -> Self {
        pieces.sort_unstable_by(|a, b| a.at.total_cmp(&b.at));
        let mut lines: Vec<Rule> = Vec::new();
        let mut rest = &mut pieces[..];
        while let Some(at) = rest.first().map(|piece| piece.at) {
            let count = rest.partition_point(|piece| piece.at - at < SAME_LINE).max(1);
            let (collinear, later) = rest.split_at_mut(count);
            collinear.sort_unstable_by(|a, b| a.from.total_cmp(&b.from));
            let first = lines.len();
            for piece in collinear {
                match lines[first..].last_mut() {
                    Some(line) if piece.from - line.to < BRIDGED_GAP => line.to = larger(line.to, piece.to),
                    _ => lines.push(Rule { at, ..*piece }),
                }
            }
            rest = later;
        }
        Self(lines)
    }

    /// The lines whose `at` is from `low` to `high`.
    pub fn between(&self, low: f32, high: f32) -> &[Rule] {
        let rest = &self.0[self.0.partition_point(|rule| rule.at < low)..];
        &rest[..rest.partition_point(|rule| rule.at <= high)]
    }

    /// Whether one of the lines from `low` to `high` passes `place`.
    pub fn crosses(&self, low: f32, high: f32, place: f32) -> bool {
        self.between(low, high).iter().any(|rule| rule.covers(place))
    }
}

#[derive(Default)]
pub struct Rules {
    pub horizontal: Parallel,
    pub vertical: Parallel,
    /// The tops and bottoms of shaded rectangles.
    pub shade_edges: Parallel,
}

impl Rules {
    /// For text whose baseline has this `angle`.
    pub fn new(rules: &[Rect], shades: &[Rect], angle: i16) -> Self {
        if angle % 90 != 0 {
            return Self::default();
        }
        let mut horizontal = Vec::new();
        let mut vertical = Vec::new();
        for rule in rules.iter().map(|rule| rule.rotated(-angle)) {
            let (x, y) = rule.centre();
            if rule.width() >= rule.height() {
                horizontal.push(Rule { at: y, from: rule.left, to: rule.right });
            } else {
                vertical.push(Rule { at: x, from: rule.top, to: rule.bottom });
            }
        }
        let edges = shades.iter().map(|shade| shade.rotated(-angle)).flat_map(|shade| {
            [shade.top, shade.bottom].map(|at| Rule { at, from: shade.left, to: shade.right })
        });
        let mut vertical = Parallel::joined(vertical);
        // What is left this short is the corner of a border.
        vertical.0.retain(|rule| rule.to - rule.from > 4.0);
        Self {
            horizontal: Parallel::joined(horizontal),
            vertical,
            shade_edges: Parallel::joined(edges.collect()),
        }
    }
}
