//! The line being typed. It takes keys and does no I/O, so a run can redraw it at any moment.

use std::mem::take;

use console::measure_text_width as width_of;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use unicode_segmentation::UnicodeSegmentation;

use super::history::History;
use super::text::{printable, rows};
use crate::output::inert;

/// What a key asks of the conversation.
#[derive(Debug, PartialEq, Eq)]
pub enum Action {
    Submit(String),
    Steer(String),
    Interrupt,
    ClearScreen,
    Leave,
}

/// Rows, and the cursor's place among them.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Frame {
    pub rows: Vec<String>,
    pub row: usize,
    pub column: usize,
}

#[derive(Default)]
pub struct Editor {
    line: String,
    /// A byte offset in `line`.
    cursor: usize,
    history: History,
    /// How many entries back `line` came from, and what had been typed before the first step back.
    recalled: usize,
    draft: String,
    /// What Ctrl+Y puts back.
    killed: String,
    /// Esc makes an Alt+Enter of the Enter that follows it.
    escaped: bool,
}

impl Editor {
    pub fn new(history: History) -> Self {
        Self { history, ..Self::default() }
    }

    pub fn press(&mut self, key: KeyEvent) -> Option<Action> {
        use KeyCode::{Backspace, Char, Delete, Down, End, Enter, Esc, Home, Left, Right, Tab, Up};
        let escaped = take(&mut self.escaped);
        let ctrl = key.modifiers.contains(KeyModifiers::CONTROL);
        let alt = key.modifiers.contains(KeyModifiers::ALT);
        match (key.code, ctrl, alt) {
            // Ctrl+J is a line feed, which is what an Enter typed before the prompt appeared has become.
            (Enter, ..) | (Char('j'), true, _) => {
                let line = self.clear();
                self.history.add(&line);
                return Some(if alt || escaped { Action::Steer(line) } else { Action::Submit(line) });
            }
            (Esc, ..) => self.escaped = true,
            (Char('c'), true, _) => return Some(Action::Interrupt),
            (Char('l'), true, false) => return Some(Action::ClearScreen),
            (Char('d'), true, false) if self.line.is_empty() => return Some(Action::Leave),

            (Left, true, _) | (Left | Char('b'), false, true) => self.cursor = self.word_before(),
            (Right, true, _) | (Right | Char('f'), false, true) => self.cursor = self.word_after(),
            (Left, ..) | (Char('b'), true, false) => self.cursor = self.before(),
            (Right, ..) | (Char('f'), true, false) => self.cursor = self.after(),
            (Home, ..) | (Char('a'), true, false) => self.cursor = 0,
            (End, ..) | (Char('e'), true, false) => self.cursor = self.line.len(),
            (Up, ..) | (Char('p'), true, false) => self.recall(self.recalled + 1),
            (Down, ..) | (Char('n'), true, false) => self.recall(self.recalled.saturating_sub(1)),

            (Backspace, _, true) | (Char('w'), true, false) => self.killed = self.cut(self.word_before()),
            (Char('d'), false, true) => self.killed = self.cut(self.word_after()),
            (Char('u'), true, false) => self.killed = self.cut(0),
            (Char('k'), true, false) => self.killed = self.cut(self.line.len()),
            (Char('y'), true, false) => self.insert(&self.killed.clone()),
            (Backspace, ..) | (Char('h'), true, false) => _ = self.cut(self.before()),
            (Delete, ..) | (Char('d'), true, false) => _ = self.cut(self.after()),

            (Tab, ..) => self.insert("\t"),
            // Windows reports AltGr as Ctrl+Alt.
            (Char(c), ..) if ctrl == alt => self.insert(&c.to_string()),
            _ => {}
        }
        None
    }

    /// Terminals send a pasted line break as a carriage return.
    pub fn insert(&mut self, text: &str) {
        let text = inert(&text.replace("\r\n", "\n").replace('\r', "\n"));
        self.line.insert_str(self.cursor, &text);
        self.cursor += text.len();
        self.escaped = false;
    }

    /// Empties the line, and returns what it held.
    pub fn clear(&mut self) -> String {
        self.cursor = 0;
        self.recalled = 0;
        take(&mut self.line)
    }

    /// The line wrapped to `width`. The cursor may be one column beyond that.
    pub fn frame(&self, width: usize) -> Frame {
        let text = printable(&self.line);
        let cursor = printable(&self.line[..self.cursor]).len();
        let spans = rows(&text, width);
        let row = spans.iter().rposition(|span| span.start <= cursor).unwrap_or(0);
        Frame {
            row,
            column: width_of(&text[spans[row].start..cursor]).min(width),
            rows: spans.into_iter().map(|span| text[span].trim_end().to_owned()).collect(),
        }
    }

    fn recall(&mut self, steps: usize) {
        let entries = &self.history.entries;
        if steps == self.recalled || steps > entries.len() {
            return;
        }
        if self.recalled == 0 {
            self.draft = take(&mut self.line);
        }
        self.line = entries.get(entries.len() - steps).unwrap_or(&self.draft).clone();
        self.cursor = self.line.len();
        self.recalled = steps;
    }

    /// Removes what lies between the cursor and `other`.
    fn cut(&mut self, other: usize) -> String {
        let span = self.cursor.min(other)..self.cursor.max(other);
        self.cursor = span.start;
        self.line.drain(span).collect()
    }

    fn before(&self) -> usize {
        self.line[..self.cursor].grapheme_indices(true).next_back().map_or(0, |(at, _)| at)
    }

    fn after(&self) -> usize {
        self.cursor + self.line[self.cursor..].graphemes(true).next().map_or(0, str::len)
    }

    fn word_before(&self) -> usize {
        self.line[..self.cursor].trim_end().trim_end_matches(|c: char| !c.is_whitespace()).len()
    }

    fn word_after(&self) -> usize {
        let rest = self.line[self.cursor..].trim_start().trim_start_matches(|c: char| !c.is_whitespace());
        self.line.len() - rest.len()
    }
}
