//! Works out which columns each heading of an unruled table stands over.
//!
//! A heading spans columns if a line under it does, if the headings under it repeat in groups, or if it is centred on them.

use std::ops::Range;

use super::Cell;
use super::columns::{Column, is_label, nearest, under};
use super::phrases::{Kind, Phrase, Strip, without_marks};
use crate::float::{larger, smaller};
use crate::lines::spell;
use crate::rules::Rules;
use crate::words::Word;

#[derive(Clone)]
struct Heading<'a> {
    phrase: Phrase<'a>,
    columns: Range<usize>,
    /// Whether it lies across the gap between two columns.
    straddles: bool,
    /// Whether lines on the page show its columns.
    is_ruled: bool,
}

/// The header's cells. A heading over nothing adds a column, and each column is widened to its own heading.
pub fn headings(strips: &[Strip<'_>], columns: &mut Vec<Column>, rules: &Rules) -> Vec<Cell> {
    let phrases: Vec<Vec<Phrase<'_>>> =
        strips.iter().map(|strip| strip.phrases.iter().flat_map(|it| split(it, columns)).collect()).collect();
    fit_columns(&phrases, columns);
    // From the bottom up, since a heading is judged by those under it.
    let mut lines: Vec<Vec<Heading<'_>>> = Vec::new();
    for (at, phrases) in phrases.iter().enumerate().rev() {
        let mut line = place(phrases, columns);
        let floor =
            strips.get(at + 1).map_or(strips[at].y + strips[at].size, |next| next.space_from(&strips[at]).1);
        follow_rules(&mut line, columns, rules, strips[at].y..floor);
        widen(&mut line, &lines, columns);
        lines.push(line);
    }
    lines.reverse();
    stack(&lines, columns.len())
}

/// Parts headings that are only a space apart, if each part lines up with its own column.
fn split<'a>(phrase: &Phrase<'a>, columns: &[Column]) -> Vec<Phrase<'a>> {
    let column_of = |word: &Word<'_>| nearest(columns, &Phrase::new(std::slice::from_ref(word)));
    let parts: Vec<_> = phrase.words.chunk_by(|a, b| column_of(a) == column_of(b)).map(Phrase::new).collect();
    let slack = 0.35 * phrase.words[0].size;
    let lines_up = |part: &Phrase<'_>| {
        let column = columns[nearest(columns, part)];
        let is_aligned =
            (part.right - column.right).abs() < slack || (part.centre() - column.centre()).abs() < slack;
        is_aligned || part.left <= column.left + slack && part.right >= column.right - slack
    };
    let is_wide_apart = |pair: &[Phrase<'_>]| pair[1].left - pair[0].right > 1.3 * slack;
    // Where a file draws the spaces between words, it draws none between cells.
    let draws_spaces = parts.iter().flat_map(|part| &part.words[1..]).any(|word| word.spaced);
    let is_drawn_apart =
        |pair: &[Phrase<'_>]| !pair[0].is_drawn_before(&pair[1]) || draws_spaces && !pair[1].words[0].spaced;
    let with_digits = parts.iter().filter(|part| part.chars().any(char::is_numeric)).count();
    let are_alike = 2 * with_digits > parts.len()
        && (parts.len() > 2 || parts.iter().all(|part| part.kind == parts[0].kind));
    let is_clear = are_alike || parts.windows(2).all(is_wide_apart);
    if is_clear && parts.iter().all(lines_up) || parts.windows(2).all(is_drawn_apart) {
        parts
    } else {
        vec![*phrase]
    }
}

/// Widens each column to the lowest heading that is its own, and adds the columns that have only a heading.
fn fit_columns(lines: &[Vec<Phrase<'_>>], columns: &mut Vec<Column>) {
    for at in 1..columns.len() {
        columns[at].left = larger(columns[at].outer_left, columns[at - 1].right).min(columns[at].left);
    }
    let mut is_headed = vec![false; columns.len()];
    for line in lines.iter().rev() {
        for phrase in line {
            let is_taken = |at: usize| line.iter().any(|other| columns[at].is_under(other));
            let at = match under(columns, phrase) {
                Some(range) if range.len() == 1 && !is_headed[range.start] => range.start,
                Some(_) => continue,
                None => {
                    let after = columns.partition_point(|column| column.centre() < phrase.centre());
                    let neighbours = [after.wrapping_sub(1), after]
                        .into_iter()
                        .filter(|at| (1..columns.len()).contains(at));
                    let free = neighbours.clone().filter(|&at| !is_headed[at] && !is_taken(at));
                    let best = free
                        .max_by(|&a, &b| columns[a].overlap(phrase).total_cmp(&columns[b].overlap(phrase)));
                    let is_clear = columns.iter().all(|column| column.overlap(phrase) < 0.0);
                    let is_corner = after <= 1
                        && !is_taken(0)
                        && (after == 0
                            || phrase.left < columns[0].right + phrase.words[0].size
                            || is_taken(1));
                    match best {
                        _ if is_corner => 0,
                        Some(at) => at,
                        None if line.len() > 1 && is_clear && neighbours.clone().all(is_taken) => {
                            let Phrase { left, right, .. } = *phrase;
                            columns
                                .insert(after, Column { left, right, outer_left: left, is_numeric: false });
                            is_headed.insert(after, false);
                            after
                        }
                        None => continue,
                    }
                }
            };
            is_headed[at] = true;
            let low = at.checked_sub(1).map_or(f32::MIN, |before| columns[before].right);
            let high = columns.get(at + 1).map_or(f32::MAX, |after| after.left);
            columns[at].left = smaller(columns[at].left, larger(phrase.left, low));
            columns[at].right = larger(columns[at].right, smaller(phrase.right, high));
        }
    }
}

/// Gives each phrase of a line the columns that it lies over or between.
fn place<'a>(phrases: &[Phrase<'a>], columns: &[Column]) -> Vec<Heading<'a>> {
    let mut line: Vec<Heading<'a>> = Vec::new();
    for (index, phrase) in phrases.iter().enumerate() {
        let own = nearest(columns, phrase);
        let is_corner =
            index == 0 && is_label(columns, phrase) && (own == 0 || phrase.left < columns[0].centre());
        let after = columns.partition_point(|column| column.centre() < phrase.centre());
        let mut range = match under(columns, phrase) {
            _ if is_corner => 0..1,
            Some(range) => range,
            None if (2..columns.len()).contains(&after) => after - 1..after + 1,
            None => own..own + 1,
        };
        if range.len() > 1 {
            let low = line.last().map_or(1, |last| last.columns.end);
            let high = phrases.get(index + 1).map_or(columns.len(), |next| nearest(columns, next));
            range = range.start.max(low.min(own))..range.end.min(high.max(own + 1));
        }
        line.push(Heading { phrase: *phrase, straddles: range.len() > 1, columns: range, is_ruled: false });
    }
    line
}

/// The columns that the heading `at` may take without meeting its neighbours.
fn room(line: &[Heading<'_>], at: usize, width: usize) -> Range<usize> {
    let own = &line[at].columns;
    let low = at.checked_sub(1).map_or(1, |before| line[before].columns.end);
    let high = line.get(at + 1).map_or(width, |after| after.columns.start);
    low.min(own.start)..high.max(own.end)
}

/// `space` is from the line's baseline down to the top of the next.
fn follow_rules(line: &mut [Heading<'_>], columns: &[Column], rules: &Rules, space: Range<f32>) {
    for at in 0..line.len() {
        let phrase = line[at].phrase;
        let size = phrase.words[0].size;
        let others = || line.iter().enumerate().filter(|(index, it)| *index != at && it.columns.start > 0);
        let is_own = |from: f32, to: f32| others().all(|(_, it)| !(from..to).contains(&it.phrase.centre()));
        let underline = rules.horizontal.between(space.start, space.end).iter().rev().find(|rule| {
            rule.covers(phrase.centre())
                && rule.to - rule.from > phrase.right - phrase.left + 0.6 * size
                && is_own(rule.from, rule.to)
        });
        // Borders at its sides tell only if one that is lower down stops short of it.
        let y = space.start - 0.3 * size;
        let sides = || rules.vertical.0.iter().filter(|rule| rule.covers(y)).map(|rule| rule.at);
        let boxed = sides()
            .rfind(|&x| x < phrase.centre())
            .map(|from| (from, sides().find(|&x| x > phrase.centre()).unwrap_or(f32::MAX)));
        let boxed = boxed.filter(|&(from, to)| {
            is_own(from, to)
                && rules.vertical.crosses(
                    from + size,
                    to.min(columns[columns.len() - 1].right) - size,
                    space.end + size,
                )
        });
        let Some((from, to)) = boxed.or(underline.map(|rule| (rule.from, rule.to))) else { continue };
        let room = room(line, at, columns.len());
        let is_covered = |index: &usize| (from..to).contains(&columns[*index].centre());
        if let (Some(first), Some(last)) = (room.clone().find(is_covered), room.clone().rfind(is_covered))
            && line[at].columns.start > 0
        {
            line[at].columns = first..last + 1;
            line[at].is_ruled = true;
        }
    }
}

/// Widens the headings that no rule explains. `lower` are the lines under this one, from the bottom up.
fn widen(line: &mut [Heading<'_>], lower: &[Vec<Heading<'_>>], columns: &[Column]) {
    let below = |column: usize| lower.iter().rev().flatten().find(|it| it.columns.contains(&column));
    let first = line.iter().take_while(|heading| heading.columns.start == 0).count();
    if line.len() == first {
        return;
    }
    if let Some(groups) = repeated_groups(&line[first..], lower, columns) {
        for heading in line.iter_mut().filter(|heading| !heading.is_ruled || heading.columns.len() == 1) {
            let own = nearest(columns, &heading.phrase);
            heading.columns =
                groups.iter().find(|group| group.contains(&own)).unwrap_or(&heading.columns).clone();
        }
        return;
    }
    let is_wrapped = |heading: &Heading<'_>| {
        below(heading.columns.start).is_some_and(|it| {
            heading.phrase.is_drawn_before(&it.phrase)
                && it.columns.start <= heading.columns.start
                && heading.columns.end <= it.columns.end
        })
    };
    let mut centred = line.to_vec();
    for at in first..line.len() {
        let heading = &line[at];
        let phrase = heading.phrase;
        let size = phrase.words[0].size;
        let room = room(&centred, at, columns.len());
        let under_it = below(nearest(columns, &phrase));
        let is_on_it = |it: &&Heading<'_>| {
            it.columns.len() > 1
                && room.start <= it.columns.start
                && it.columns.end <= room.end
                && (is_wrapped(heading)
                    || (it.phrase.centre() - phrase.centre()).abs() < size
                        && it.phrase.words[0].y - phrase.words[0].y < 1.35 * size)
        };
        if heading.is_ruled {
            continue;
        }
        if let Some(wrapped) = under_it.filter(is_on_it) {
            line[at].columns = wrapped.columns.clone();
            centred[at].columns = wrapped.columns.clone();
            continue;
        }
        let is_period = |column: usize| below(column).is_some_and(|it| it.phrase.kind == Kind::Period);
        let over_periods = line.len() == first + 1 && room.clone().all(is_period);
        let widest = centred_on(heading, room.clone(), columns);
        centred[at].columns = if over_periods && heading.straddles { room } else { widest };
        let is_note = phrase.starts_with(|ch| ch == '(') && phrase.words.len() > 1 && lower.is_empty();
        let stands_clear = under_it.is_some_and(|it| it.phrase.words[0].y - phrase.words[0].y > 1.3 * size);
        let is_alone_over_all =
            centred[at].columns == (1..columns.len()) && (over_periods || stands_clear || is_note);
        if heading.straddles && (under_it.is_some() || is_note) || is_alone_over_all && !is_wrapped(heading) {
            line[at].columns = centred[at].columns.clone();
        }
    }
    // Short headings that are each centred on a group, and between them cover the groups with none left over.
    let groups = &centred[first..];
    let tile = groups.len() > 1
        && groups.iter().all(|it| it.columns.len() > 1 && below(it.columns.start).is_some())
        && groups.windows(2).all(|pair| pair[0].columns.end == pair[1].columns.start);
    let is_stacked = |heading: &Heading<'_>| {
        let is_tight = |it: &Heading<'_>| {
            it.phrase.kind == Kind::Text
                && it.phrase.words[0].y - heading.phrase.words[0].y < 1.3 * it.phrase.words[0].size
        };
        is_wrapped(heading) || !heading.straddles && below(heading.columns.start).is_some_and(is_tight)
    };
    if tile && !line[first..].iter().any(is_stacked) {
        line.clone_from_slice(&centred);
    }
}

/// Groups of columns that have the same headings, as in `Amount, %, Amount, %`, and one of `line` over each.
/// With no lower headings, they are equal groups of figures.
fn repeated_groups(
    line: &[Heading<'_>],
    lower: &[Vec<Heading<'_>>],
    columns: &[Column],
) -> Option<Vec<Range<usize>>> {
    let name = |column: usize| {
        let stack = lower.iter().flatten().filter(|it| it.columns.contains(&column));
        stack.flat_map(|it| without_marks(it.phrase.words)).flat_map(Word::chars).collect::<String>()
    };
    let owns: Vec<usize> = line.iter().map(|heading| nearest(columns, &heading.phrase)).collect();
    let is_distinct =
        line.windows(2).all(|pair| pair[0].straddles || !pair[0].phrase.chars().eq(pair[1].phrase.chars()));
    if line.len() < 2 || 2 * line.len() > columns.len() + 1 || !is_distinct {
        return None;
    }
    let names: Vec<String> = (0..columns.len()).map(name).collect();
    (1..=owns[0]).find_map(|start| {
        let starts: Vec<usize> = if lower.is_empty() {
            let width = columns.len() - start;
            let is_even =
                width.is_multiple_of(line.len()) && columns[start..].iter().all(|column| column.is_numeric);
            (start..columns.len())
                .step_by(Some(width / line.len()).filter(|_| is_even && start == 1)?.max(1))
                .collect()
        } else {
            (start..columns.len()).filter(|&at| !names[at].is_empty() && names[at] == names[start]).collect()
        };
        let width = starts.get(1)? - start;
        let ends = starts[1..].iter().copied().chain([columns.len().min(starts[starts.len() - 1] + width)]);
        let groups: Vec<_> = starts.iter().zip(ends).map(|(&from, to)| from..to).collect();
        let has_one = |group: &Range<usize>| owns.iter().filter(|own| group.contains(own)).count() == 1;
        let repeats = |group: &Range<usize>| group.len() > 1 && names[group.start + 1] == names[start + 1];
        groups.iter().all(|group| repeats(group) && has_one(group)).then_some(groups)
    })
}

/// The most columns within `room` on which a heading is centred.
fn centred_on(heading: &Heading<'_>, room: Range<usize>, columns: &[Column]) -> Range<usize> {
    let own = &heading.columns;
    let centre = heading.phrase.centre();
    let is_centred = |range: &Range<usize>| {
        let first = columns[range.start];
        let last = columns[range.end - 1];
        // Cells reach beyond their text, by up to the gap between two columns.
        let gap = if range.len() > 1 { columns[range.start + 1].left - first.right } else { 0.0 };
        let slack = 0.6 * heading.phrase.words[0].size;
        let middle = (first.left + last.right) / 2.0;
        (middle - 0.5 * gap - slack..middle + 0.25 * gap + slack).contains(&centre)
    };
    let ranges = (room.start..=own.start).flat_map(|start| (own.end..=room.end).map(move |end| start..end));
    ranges.filter(is_centred).max_by_key(Range::len).unwrap_or(own.clone())
}

/// Joins the lines of each heading, and gives it the rows of the header down to the next heading under it.
fn stack(lines: &[Vec<Heading<'_>>], width: usize) -> Vec<Cell> {
    let mut cells: Vec<Cell> = Vec::new();
    let mut lowest: Vec<Option<usize>> = vec![None; width];
    for heading in lines.iter().flatten() {
        let Some(line) = spell(heading.phrase.words) else { continue };
        let above = &lowest[heading.columns.clone()];
        match above[0]
            .filter(|&at| cells[at].columns == heading.columns && above.iter().all(|it| *it == Some(at)))
        {
            Some(at) => cells[at].lines.push(line),
            None => {
                let row = above.iter().flatten().map(|&at| cells[at].rows.end).max().unwrap_or(0);
                lowest[heading.columns.clone()].fill(Some(cells.len()));
                cells.push(Cell { lines: vec![line], rows: row..row + 1, columns: heading.columns.clone() });
            }
        }
    }
    let depth = cells.iter().map(|cell| cell.rows.end).max().unwrap_or(0);
    for (at, cell) in cells.iter_mut().enumerate() {
        if lowest[cell.columns.clone()].iter().all(|it| *it == Some(at)) {
            cell.rows.end = depth;
        }
    }
    cells
}
