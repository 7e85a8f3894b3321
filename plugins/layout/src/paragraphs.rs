//! Gathers lines into paragraphs, and re-flows wrapped prose.

use crate::glyph::is_unspaced;
use crate::hyphens::Spelling;
use crate::lines::{CELL_BREAK, Line, SOFT_HYPHEN};
use crate::located::Located;

/// The paragraphs among `lines`, which hold no heading.
pub fn paragraphs(lines: &[Line], spelling: &Spelling) -> Vec<Located> {
    let leading = leading(lines);
    let together = |above: &Line, line: &Line| {
        let drop = line.drop_from(above);
        if above.aside != line.aside {
            false
        } else if above.is_row() || line.is_row() {
            (0.0..3.0).contains(&drop)
        } else if drop < 0.0 {
            // A sentence may run on into the next column.
            line.is_sized_like(above) && line.text.starts_with(char::is_lowercase) && !line.aside
        } else {
            line.is_sized_like(above) && drop < 1.25 * leading
        }
    };
    lines.chunk_by(together).map(|lines| flow(lines, spelling)).collect()
}

/// The usual distance between the lines of a paragraph, in ems.
fn leading(lines: &[Line]) -> f32 {
    let within =
        lines.windows(2).filter(|pair| !pair[1].is_row() && !pair[1].text.starts_with(char::is_uppercase));
    let mut drops: Vec<f32> =
        within.map(|pair| pair[1].drop_from(&pair[0])).filter(|drop| (0.9..2.5).contains(drop)).collect();
    drops.sort_by(f32::total_cmp);
    drops.get(drops.len() / 3).copied().unwrap_or(1.3)
}

fn flow(lines: &[Line], spelling: &Spelling) -> Located {
    let mut paragraph = Located::default();
    let mut above: Option<&Line> = None;
    for line in lines {
        if above.is_some_and(|above| wraps(above, line)) {
            paragraph.join(line, spelling);
        } else {
            paragraph.end_line();
            paragraph.text.extend(above.map(|_| '\n'));
            // The document's own `# ` or `|` must not be taken for a Markdown heading or table.
            let is_heading = line.text.starts_with('#') && line.text.trim_start_matches('#').starts_with(' ');
            if is_heading || line.text.starts_with('|') {
                paragraph.text.push('\\');
            }
            paragraph.push(line);
        }
        above = Some(line);
    }
    paragraph
}

/// Whether `line` is on a line of its own only because `above` had no more room.
pub fn wraps(above: &Line, line: &Line) -> bool {
    if above.is_row() || !line.is_sized_like(above) {
        return false;
    }
    let first = line.bare().split(' ').next().unwrap_or_default();
    let is_item = line.unlabelled().len() < line.text.len()
        || first.chars().all(|ch| {
            matches!(ch, '•' | '·' | '●' | '▪' | '⚫' | '◼' | '⮚' | '☐' | '☑' | '☒' | '◦' | '-' | '–' | '*')
        })
        || first.len() <= 4
            && first.ends_with(['.', ')'])
            && first.starts_with(|ch: char| ch == '(' || ch.is_numeric());
    let carries_on = first.starts_with(char::is_lowercase) && !above.bare().ends_with([':', ';', '.']);
    if line.is_row() {
        // The end of a wrapped label, with the row's figures.
        let label = line.text.split(CELL_BREAK).next().unwrap_or_default();
        return carries_on
            && above.right < line.right - 4.0 * line.size
            && 2 * above.text.len() > label.len();
    }
    // Rows set with single spaces show themselves only by their figures.
    let ends_in_figure = |line: &Line| {
        let last = line.text.rsplit(' ').next().unwrap_or_default();
        last.contains(char::is_numeric) && !last.contains(char::is_alphabetic) && !last.ends_with(['.', ','])
    };
    if is_item || (ends_in_figure(above) || above.text.ends_with('.')) && ends_in_figure(line) {
        return false;
    }
    let room = if above.rtl { above.left - above.margins.0 } else { above.margins.1 - above.right };
    let needed = if first.starts_with(is_unspaced) { 2.0 } else { 0.6 * (first.chars().count() + 2) as f32 };
    let width = (above.right - above.left) / above.size;
    let broken = above.text.ends_with(['-', SOFT_HYPHEN]);
    let full = room < needed * line.size && width > 12.0;
    // After a full stop, only a long line is likely to have ended for want of room.
    full && (width > 20.0 || !above.text.ends_with('.')) || carries_on && (broken || width > 12.0)
}
