//! Tables, trees and wrapped text that fit the terminal. What is given to them is made inert here.

use std::collections::BTreeMap;
use std::io;

use console::{Term, style};
use textwrap::core::display_width;
use textwrap::{Options, WordSplitter};

use crate::output::{self, one_line};

const GAP: &str = "  ";
/// A column is not wrapped to less than this. The table becomes a list instead.
const NARROWEST_COLUMN: usize = 16;

/// `$COLUMNS`, or else the terminal's width. A pipe has no limit, so that each row stays on one line.
pub fn width() -> usize {
    let set = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let measured = || Term::stdout().size_checked().map(|(_, columns)| usize::from(columns));
    set.or_else(measured).filter(|columns| *columns > 0).unwrap_or(usize::from(u16::MAX))
}

fn wrap(text: &str, width: usize, (first, rest): (&str, &str)) -> Vec<String> {
    let options = Options::new(width)
        .initial_indent(first)
        .subsequent_indent(rest)
        .word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(text, options).into_iter().map(String::from).collect()
}

/// Prints `text` as one paragraph, with its later lines indented.
pub fn paragraph(text: &str) -> io::Result<()> {
    output::line(wrap(&one_line(text), width(), ("", GAP)).join("\n"))
}

/// Prints `rows` under `headers`. Only the column `flexible` is wrapped.
pub fn table<const N: usize>(headers: [&str; N], flexible: usize, rows: &[[String; N]]) -> io::Result<()> {
    let rows: Vec<_> = rows.iter().map(|row| row.each_ref().map(|cell| one_line(cell))).collect();
    let mut widths = headers.map(display_width);
    for row in &rows {
        widths.iter_mut().zip(row).for_each(|(width, cell)| *width = display_width(cell).max(*width));
    }
    let fixed = widths.iter().sum::<usize>() - widths[flexible] + GAP.len() * (N - 1);
    let room = width().saturating_sub(fixed);
    if room < widths[flexible].min(NARROWEST_COLUMN) {
        return rows.iter().try_for_each(|row| record(&headers, row));
    }
    widths[flexible] = widths[flexible].min(room);

    let line = |cells: [&str; N]| {
        let padded = cells
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell}{}", " ".repeat(width.saturating_sub(display_width(cell)))));
        padded.collect::<Vec<_>>().join(GAP).trim_end().to_owned()
    };
    output::line(style(line(headers)).bold())?;
    for row in &rows {
        let mut cells = row.each_ref().map(String::as_str);
        let parts = wrap(&row[flexible], widths[flexible], ("", ""));
        for part in &parts {
            cells[flexible] = part;
            output::line(line(cells))?;
            cells = [""; N];
        }
    }
    Ok(())
}

/// One row of a table that is too wide: its first cell, then the others by name.
fn record(headers: &[&str], row: &[String]) -> io::Result<()> {
    let named = headers.iter().zip(row).skip(1).filter(|(_, cell)| !cell.is_empty());
    let details: Vec<_> = named.map(|(header, cell)| format!("{header}: {cell}")).collect();
    output::line(style(wrap(&row[0], width(), ("", "")).join("\n")).bold())?;
    output::line(wrap(&details.join(", "), width(), (GAP, GAP)).join("\n"))
}

/// Files and folders, drawn with folders first.
#[derive(Default)]
pub struct Tree {
    folders: BTreeMap<String, Tree>,
    files: Vec<String>,
}

impl Tree {
    /// Adds `path`, which is a folder if it ends in `/`. A `note` follows a file's name.
    pub fn add(&mut self, path: &str, note: &str) {
        match path.split_once('/') {
            Some((folder, rest)) => self.folders.entry(folder.to_owned()).or_default().add(rest, note),
            None if path.is_empty() => {}
            None => self.files.push(format!("{path} {note}")),
        }
    }

    pub fn print(&self, root: &str) -> io::Result<()> {
        paragraph(&format!("{}/", root.trim_end_matches(['/', '\\'])))?;
        self.branches("", width())
    }

    fn branches(&self, indent: &str, width: usize) -> io::Result<()> {
        let folders = self.folders.iter().map(|(name, tree)| (format!("{name}/"), Some(tree)));
        let mut children = folders.chain(self.files.iter().map(|file| (file.clone(), None))).peekable();
        while let Some((label, tree)) = children.next() {
            let (branch, below) =
                if children.peek().is_some() { ("├── ", "│   ") } else { ("└── ", "    ") };
            let first = format!("{indent}{branch}");
            let rest = format!("{indent}{below}");
            output::line(wrap(&one_line(&label), width, (&first, &rest)).join("\n"))?;
            tree.map_or(Ok(()), |tree| tree.branches(&rest, width))?;
        }
        Ok(())
    }
}
