//! Recognises headings by size, weight and position, and tracks which ones enclose the text.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use crate::lines::Line;
use crate::paragraphs::wraps;
use crate::sheet::Sheet;
use crate::table::Table;

const MAX_LINES: usize = 3;
const MAX_CHARS: usize = 160;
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
    /// False for a label that divides a table, which must not displace the table's title.
    free: bool,
    size: u32,
    centred: bool,
    capitals: bool,
    bold: bool,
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
        let (mut bold, mut all) = (0, 0);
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
        let (text, y) = self.running_key(line);
        let pages: usize = (y.saturating_sub(1)..=y.saturating_add(1))
            .filter_map(|y| self.repeats.get(&(text.clone(), y)))
            .sum();
        pages >= self.pages.clamp(2, 3)
    }

    fn stands_out(&self, line: &Line) -> bool {
        let bold = line.bold && !self.body_is_bold;
        let distinct = line.size >= LARGER * self.body_size
            || line.size >= 0.78 * self.body_size && (bold || is_capitals(line) && line.is_centred());
        distinct && !line.aside && !line.is_row() && !self.is_running(line)
    }

    /// The headings among `lines`, which have no table between them. `table` follows them, if they open their page.
    pub fn headings(&self, lines: &[Line], table: Option<&Table>) -> Vec<(Range<usize>, Rank)> {
        let mut found = Vec::new();
        let mut at = 0;
        while at < lines.len() {
            let heading = self.heading(lines, at);
            let count = heading.map_or(1, |(count, _)| count);
            found.extend(heading.map(|(_, rank)| (at..at + count, rank)));
            at += count;
        }
        let _ = table;
        found
    }

    /// If a heading starts at line `at`, how many lines it takes, and its rank.
    fn heading(&self, page: &[Line], at: usize) -> Option<(usize, Rank)> {
        let first = page.get(at).filter(|line| self.stands_out(line))?;
        let close = |above: &Line, line: &Line| (0.0..1.6).contains(&line.drop_from(above));
        let alike =
            |line: &Line| line.is_sized_like(first) && line.bold == first.bold && self.stands_out(line);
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
        let (last, below) = (lines.last()?, page.get(at + lines.len()));

        let chars = || lines.iter().flat_map(|line| line.text.chars());
        let (length, letters) = (chars().count(), chars().filter(|ch| ch.is_alphabetic()).count());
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
        // A bold label among rows, or over one column of them, is part of the table.
        let near_row = |line: Option<&Line>, reach: f32| {
            line.is_some_and(|line| line.is_row() && line.drop_from(first).abs() < reach)
        };
        let off_centre =
            first.left > (first.margins.0 + first.margins.1) / 2.0 - 4.0 * first.size && !first.rtl;
        let in_table = near_row(above, 1.6)
            || near_row(below, 1.7) && near_row(above, 2.7) && !first.is_centred()
            || near_row(below, 3.0) && off_centre && !first.is_centred();
        let mut before = page[..at].iter().rev().take(3);
        let among_rows = before.any(|line| near_row(Some(line), 5.0))
            && page[at..].iter().take(4).any(|line| near_row(Some(line), 4.0));
        let free = large || first.is_centred() || !among_rows;
        let rank = Rank {
            free,
            size: half_points(first),
            centred: first.is_centred(),
            capitals: is_capitals(first),
            bold: first.bold,
        };
        (is_title && !opens_sentence && (large || !in_table)).then_some((lines.len(), rank))
    }

    /// Type used on very few pages of a long document is a cover's or a figure's, not a chapter's.
    fn is_local(&self, rank: Rank) -> bool {
        self.pages > 10 && self.size_pages.get(&rank.size).is_none_or(|&pages| pages < 2)
    }
}

/// The headings that enclose the current place, outermost first.
#[derive(Default)]
pub struct Path {
    open: Vec<(Rank, String)>,
    /// How many of the last headings have had no text under them yet.
    stacked: usize,
    /// How many paragraphs and tables the page has had.
    passed: usize,
}

impl Path {
    /// Lines stacked into one title, such as an owner, a subject and a period, all stay in the path.
    pub fn enter(&mut self, rank: Rank, title: String) {
        let stacks = (1..=MAX_LINES).contains(&self.stacked)
            && self.open.last().is_some_and(|(open, _)| open.size >= rank.size);
        if !stacks {
            self.stacked = 0;
            // At the top of a page, a heading also ends a centred one of its own size.
            let bar = Rank { centred: rank.centred || self.passed < 3, ..rank };
            let enclosing = self.open.iter().take_while(|(open, _)| *open > bar).count();
            self.open.truncate(enclosing);
        }
        self.open.push((rank, title));
        self.stacked += 1;
    }

    pub fn pass_table(&mut self) {
        self.pass_text("");
    }

    pub fn pass_text(&mut self, _text: &str) {
        self.passed += 1;
        self.stacked = 0;
    }

    pub fn turn_page(&mut self, typography: &Typography) {
        self.open.retain(|&(rank, _)| !typography.is_local(rank));
        self.passed = 0;
        self.stacked = 0;
    }

    pub fn titles(&self) -> Vec<String> {
        self.open.iter().map(|(_, title)| title.clone()).collect()
    }
}
