//! Recognises headings by size, weight and position.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use crate::lines::Line;
use crate::paragraphs::wraps;
use crate::sheet::Sheet;
use crate::table::Table;

pub const MAX_LINES: usize = 3;
const MAX_CHARS: usize = 160;
/// The most lines above a table that are its title, with the page's header, the owner, the period and the scale.
const MAX_TITLE_LINES: usize = 7;
/// Type this many times the size of the body is a heading even when it is not bold.
const LARGER: f32 = 1.15;

/// What is usual in one document.
pub struct Typography {
    body_size: f32,
    body_is_bold: bool,
    /// On how many pages each line occurs at the top or the foot.
    repeats: HashMap<(String, i32), usize>,
    /// On how many pages each size of type occurs.
    size_pages: BTreeMap<u32, usize>,
    pages: usize,
}

/// Orders headings: a greater one encloses a lesser one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// Whether it stands outside any table. A label that divides a table must not displace the table's title.
    pub standalone: bool,
    pub size: u32,
    pub centred: bool,
    pub capitals: bool,
    pub bold: bool,
}

/// Where lines are, which decides how much it takes to be a heading.
#[derive(Clone, Copy, PartialEq)]
enum Setting {
    Text,
    /// Alone above a table, at the top of a page.
    OverTable,
    /// As `OverTable`, where no line is larger or bolder than the others.
    PlainOverTable,
}

/// Whether a line could be a title or a label, and not part of a paragraph.
pub fn is_short(line: &Line) -> bool {
    line.text.len() <= 100 && !(line.text.ends_with('.') && line.text.len() > 50)
        || line.text.starts_with('(')
}

fn is_title_case(line: &Line) -> bool {
    let mut words = line.text.split(' ').filter(|word| word.len() > 4);
    line.text.contains(' ')
        && !line.text.ends_with([':', '.'])
        && !words.any(|word| word.starts_with(char::is_lowercase))
}

fn half_points(line: &Line) -> u32 {
    (2.0 * line.size).round() as u32
}

fn is_capitals(line: &Line) -> bool {
    line.text.contains(char::is_uppercase) && !line.text.contains(char::is_lowercase)
}

impl Typography {
    pub fn of(pages: &[Sheet]) -> Self {
        let mut amounts: BTreeMap<u32, usize> = BTreeMap::new();
        let mut size_pages = BTreeMap::new();
        let mut bold = 0;
        let mut all = 0;
        for Sheet { lines, tables, .. } in pages {
            let mut sizes: Vec<u32> = lines.iter().map(half_points).collect();
            sizes.sort_unstable();
            sizes.dedup();
            sizes.into_iter().for_each(|size| *size_pages.entry(size).or_default() += 1);
            let cells = tables.iter().flat_map(|(_, table)| table.lines()).map(|line| (line, true));
            for (line, is_cell) in lines.iter().map(|line| (line, line.is_row())).chain(cells) {
                // Tables are often set smaller than the prose, and may outweigh it.
                let amount = if is_cell { line.text.len().div_ceil(4) } else { line.text.len() };
                *amounts.entry(half_points(line)).or_default() += amount;
                all += line.text.len();
                bold += if line.bold { line.text.len() } else { 0 };
            }
        }
        let body_size = amounts.into_iter().max_by_key(|&(_, amount)| amount).map_or(0, |(size, _)| size);
        let mut found = Self {
            body_size: body_size as f32 / 2.0,
            body_is_bold: 4 * bold > 3 * all,
            repeats: HashMap::new(),
            size_pages,
            pages: pages.len(),
        };
        for Sheet { lines, .. } in pages {
            let mut by_height: Vec<&Line> = lines.iter().filter(|line| !line.aside).collect();
            by_height.sort_by(|a, b| a.y.total_cmp(&b.y));
            for (index, line) in by_height.iter().enumerate() {
                if index < 3 || index + 2 >= by_height.len() {
                    *found.repeats.entry(found.running_key(line)).or_default() += 1;
                }
            }
        }
        found
    }

    /// A page number may differ from page to page; the number of a chapter, in large type, tells it apart.
    fn running_key(&self, line: &Line) -> (String, i32) {
        let large = line.size > LARGER * self.body_size;
        (line.text.chars().filter(|ch| large || !ch.is_numeric()).collect(), (line.y / 4.0).round() as i32)
    }

    /// Whether a line is a header or footer that many pages have.
    pub fn is_running(&self, line: &Line) -> bool {
        self.repeats(line) >= self.pages.clamp(2, 3)
    }

    fn repeats(&self, line: &Line) -> usize {
        let (text, y) = self.running_key(line);
        (y.saturating_sub(1)..=y.saturating_add(1)).filter_map(|y| self.repeats.get(&(text.clone(), y))).sum()
    }

    fn stands_out(&self, line: &Line, setting: Setting) -> bool {
        let bold = line.bold && !self.body_is_bold;
        let distinct = line.size >= LARGER * self.body_size
            || line.size >= 0.78 * self.body_size && (bold || is_capitals(line) && line.is_centred());
        let is_running = || match setting {
            Setting::Text => self.is_running(line),
            // A statement of several pages has its title on each.
            Setting::OverTable | Setting::PlainOverTable => {
                self.repeats(line) >= self.pages.clamp(2, 3).max(self.pages / 8)
            }
        };
        (distinct || setting == Setting::PlainOverTable && is_title_case(line))
            && !line.aside
            && !line.is_row()
            && !is_running()
    }

    /// The headings among `lines`, which `table` or the page's end follows. `is_at_top` if they open their page.
    pub fn headings(
        &self,
        lines: &[Line],
        table: Option<&Table>,
        is_at_top: bool,
    ) -> Vec<(Range<usize>, Rank)> {
        let find = |setting: Setting| {
            let mut found = Vec::new();
            let mut at = 0;
            while at < lines.len() {
                let heading = self.heading(lines, at, setting);
                let count = heading.map_or(1, |(count, _)| count);
                found.extend(heading.map(|(_, rank)| (at..at + count, rank)));
                at += count;
            }
            found
        };
        let is_title_block = is_at_top
            && table.is_some_and(Table::has_header)
            && lines.len() <= MAX_TITLE_LINES
            && lines.iter().all(is_short);
        let mut found = find(if is_title_block { Setting::OverTable } else { Setting::Text });
        if found.is_empty() && is_title_block {
            found = find(Setting::PlainOverTable);
        }
        if let Some((taken, rank)) = found.last_mut() {
            rank.standalone = is_at_top || taken.end < lines.len() || table.is_none_or(Table::has_header);
        }
        found
    }

    /// If a heading starts at line `at`, how many lines it takes, and its rank.
    fn heading(&self, page: &[Line], at: usize, setting: Setting) -> Option<(usize, Rank)> {
        let first = page.get(at).filter(|line| self.stands_out(line, setting))?;
        let close = |above: &Line, line: &Line| (0.0..1.6).contains(&line.drop_from(above));
        let alike = |line: &Line| {
            line.is_sized_like(first) && line.bold == first.bold && self.stands_out(line, setting)
        };
        let runs_on = |above: &Line, line: &Line| close(above, line) && wraps(above, line);
        let large = first.size >= LARGER * self.body_size;
        let above = at.checked_sub(1).map(|index| &page[index]);
        if above.is_some_and(|above| runs_on(above, first) && (alike(above) || !above.text.ends_with('.'))) {
            return None;
        }
        let more = page[at..].windows(2).take(MAX_LINES).take_while(|pair| {
            let [above, line] = pair else { return false };
            let unfinished =
                large && line.unlabelled() == line.text || line.text.starts_with(char::is_lowercase);
            alike(line) && close(above, line) && (unfinished || wraps(above, line))
        });
        let lines = &page[at..=at + more.count()];
        let last = lines.last()?;
        let below = page.get(at + lines.len());

        let chars = || lines.iter().flat_map(|line| line.text.chars());
        let length = chars().count();
        let letters = chars().filter(|ch| ch.is_alphabetic()).count();
        let is_title = lines.len() <= MAX_LINES
            && length <= MAX_CHARS
            && letters >= 2
            && 3 * letters >= length
            && !first.text.starts_with(['(', '•'])
            && (large || !first.text.starts_with(char::is_lowercase))
            && !last.text.ends_with([',', ';'])
            && !(last.text.ends_with(['.', '。']) && length > 90);
        let opens_sentence =
            below.is_some_and(|below| runs_on(last, below) && below.text.starts_with(char::is_lowercase));
        let rank = Rank {
            standalone: true,
            size: half_points(first),
            centred: first.is_centred(),
            capitals: is_capitals(first),
            bold: first.bold,
        };
        (is_title && !opens_sentence).then_some((lines.len(), rank))
    }

    /// Type used on very few pages of a long document is a cover's or a figure's, not a chapter's.
    pub fn is_local(&self, rank: Rank) -> bool {
        self.pages > 10 && self.size_pages.get(&rank.size).is_none_or(|&pages| pages < 2)
    }
}
