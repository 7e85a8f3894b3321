//! Tracks which headings enclose the text.

use crate::headings::{MAX_LINES, Rank, Typography};

/// A paragraph of more bytes than this is prose, and not a line of a title.
const MIN_PROSE: usize = 200;

/// The headings that enclose the current place, outermost first.
#[derive(Default)]
pub struct Path {
    open: Vec<(Rank, String)>,
    /// How many of the last headings have had no text under them yet.
    stacked: usize,
    /// Where in `open` the title of a full-page table is. It is the title of that table alone, so the first heading on
    /// a later page ends it, whatever their ranks.
    table_title: Option<usize>,
    page: Passed,
}

/// What the current page has had so far.
#[derive(Default)]
struct Passed {
    blocks: usize,
    /// In bytes.
    prose: usize,
    tables: usize,
    /// Where in `open` the page's first heading is.
    first_heading: Option<usize>,
    /// Where in `open` the title is of a table that the page starts with.
    table_title: Option<usize>,
}

impl Path {
    /// Lines stacked into one title, such as an owner, a subject and a period, all stay in the path.
    pub fn enter(&mut self, rank: Rank, title: String) {
        if rank.standalone
            && let Some(start) = self.table_title.take()
        {
            self.open.truncate(start);
        }
        let stacks = (1..=MAX_LINES).contains(&self.stacked)
            && self.open.last().is_some_and(|(open, _)| open.size >= rank.size);
        if !stacks {
            self.stacked = 0;
            // At the top of a page, a heading also ends a centred one of its own size.
            let bar = Rank { centred: rank.centred || self.page.blocks < 3, ..rank };
            let enclosing = self.open.iter().take_while(|(open, _)| *open > bar).count();
            self.open.truncate(enclosing);
        }
        self.page.first_heading = Some(self.page.first_heading.unwrap_or(usize::MAX).min(self.open.len()));
        self.open.push((rank, title));
        self.stacked += 1;
    }

    /// Whether the page has had nothing yet.
    pub fn is_at_top(&self) -> bool {
        self.page.blocks == 0 && self.page.first_heading.is_none()
    }

    pub fn pass_text(&mut self, bytes: usize) {
        self.page.blocks += 1;
        self.page.prose += if bytes > MIN_PROSE { bytes } else { 0 };
        self.stacked = 0;
    }

    pub fn pass_table(&mut self, bytes: usize) {
        if self.page.prose + self.page.tables == 0
            && let Some(first) = self.page.first_heading
        {
            // A numbered heading above the title, such as that of a part, has more under it than this table.
            let is_numbered = |(_, title): &&(Rank, String)| is_numbered(title);
            self.page.table_title = Some(first + self.open[first..].iter().take_while(is_numbered).count());
        }
        self.page.blocks += 1;
        self.page.tables += bytes;
        self.stacked = 0;
    }

    pub fn turn_page(&mut self, typography: &Typography) {
        let page = std::mem::take(&mut self.page);
        if page.tables > page.prose {
            self.table_title = page.table_title.or(self.table_title);
        }
        // The title of a table stays for the rest of that table, however rare its type is.
        let title = self.table_title.map(|start| self.open.split_off(start.min(self.open.len())));
        self.open.retain(|&(rank, _)| !typography.is_local(rank));
        self.table_title = title.is_some().then_some(self.open.len());
        self.open.extend(title.into_iter().flatten());
        self.stacked = 0;
    }

    pub fn titles(&self) -> Vec<String> {
        self.open.iter().map(|(_, title)| title.clone()).collect()
    }
}

/// Whether a title starts as `3.1`, `Item 8.` or `PART II` does.
fn is_numbered(title: &str) -> bool {
    let is_number = |word: &str| {
        word.len() <= 5
            && (word.chars().all(|ch| ch.is_numeric() || ch == '.') && !word.starts_with("20")
                || word.chars().all(|ch| "IVX.".contains(ch)))
    };
    title.split(' ').take(2).any(is_number)
}
