//! Holds the terminal: finished rows scroll away, and a frame below them is redrawn in place.
//!
//! All movement is relative to the cursor, so the terminal is never asked where that is.

use std::io::{self, Write};

use console::{Term, measure_text_width as width_of};
use crossterm::cursor::{MoveRight, MoveTo, MoveUp};
use crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use crossterm::style::Print;
use crossterm::terminal::{self, Clear, ClearType};
use crossterm::{execute, queue};

use super::editor::Frame;

/// Dropping it, in a panic too, puts the terminal back as it was.
pub struct Screen {
    /// Finished rows that the next draw will write.
    pending: Vec<String>,
    drawn: Frame,
}

impl Screen {
    pub fn enter() -> io::Result<Self> {
        terminal::enable_raw_mode()?;
        let screen = Self { pending: Vec::new(), drawn: Frame::default() };
        execute!(io::stdout(), EnableBracketedPaste)?;
        Ok(screen)
    }

    /// One column short of the terminal's, since terminals differ on where a full row leaves the cursor.
    pub fn width() -> usize {
        usize::from(Term::stdout().size().1).saturating_sub(1)
    }

    pub fn print(&mut self, rows: impl IntoIterator<Item = String>) {
        self.pending.extend(rows);
    }

    pub fn clear(&mut self) -> io::Result<()> {
        self.drawn = Frame::default();
        execute!(io::stdout(), Clear(ClearType::All), MoveTo(0, 0))
    }

    pub fn draw(&mut self, mut frame: Frame) -> io::Result<()> {
        let (height, columns) = Term::stdout().size();
        let height = usize::from(height).max(1);
        let columns = usize::from(columns).max(1);
        // A row that has scrolled off the top could not be erased.
        let hidden = (frame.row + 1).saturating_sub(height);
        frame.rows = frame.rows.into_iter().skip(hidden).take(height).collect();
        frame.row -= hidden;

        // If the terminal has narrowed since the last draw, it has wrapped those rows again.
        let above = self.drawn.rows.iter().take(self.drawn.row);
        let above: usize = above.map(|row| width_of(row).div_ceil(columns).max(1)).sum();
        let mut out = vec![b'\r'];
        step(&mut out, MoveUp, above + self.drawn.column / columns)?;
        // From the top corner, some terminals would copy the whole screen to the scrollback before clearing it.
        queue!(out, Print(' '), Clear(ClearType::FromCursorDown), Print('\r'))?;
        for row in self.pending.drain(..) {
            write!(out, "{row}\r\n")?;
        }
        write!(out, "{}\r", frame.rows.join("\r\n"))?;
        step(&mut out, MoveUp, frame.rows.len().saturating_sub(frame.row + 1))?;
        step(&mut out, MoveRight, frame.column)?;
        self.drawn = frame;

        let mut stdout = io::stdout().lock();
        stdout.write_all(&out)?;
        stdout.flush()
    }
}

/// Terminals read a move of 0 as a move of 1.
fn step<C: crossterm::Command>(out: &mut Vec<u8>, direction: fn(u16) -> C, cells: usize) -> io::Result<()> {
    match u16::try_from(cells) {
        Ok(cells @ 1..) => queue!(out, direction(cells)),
        _ => Ok(()),
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // These fail only if the terminal has gone.
        let _ = self.draw(Frame::default());
        let _ = execute!(io::stdout(), DisableBracketedPaste);
        let _ = terminal::disable_raw_mode();
    }
}
