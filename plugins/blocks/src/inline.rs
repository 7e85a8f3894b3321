//! Joins runs of formatted text, and keeps the formatting that changes what they mean.

use crate::{hidden, struck};

/// Raised letters that are simply the end of their word, as in 4th.
const RAISED_ENDINGS: [&str; 12] = ["st", "nd", "rd", "th", "er", "re", "ère", "ème", "me", "º", "ª", "tm"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Script {
    Super,
    Sub,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Style {
    pub struck: bool,
    pub hidden: bool,
    pub script: Option<Script>,
}

/// The runs of a paragraph or a cell.
#[derive(Default)]
pub struct Line {
    /// Neighbours differ in style, since editors split a run anywhere, even inside a figure.
    runs: Vec<(String, Style)>,
}

impl Line {
    pub fn push(&mut self, text: &str, mut style: Style) {
        if text.is_empty() {
            return;
        }
        if text.trim().is_empty() {
            // A space between two struck words does not end their mark.
            let last = self.runs.last().map(|(_, last)| *last).unwrap_or_default();
            style = Style { script: style.script.filter(|_| style == last), ..last };
        }
        // Soft hyphens and zero-width spaces only say where a line may break.
        let shown = text.chars().filter(|c| !matches!(c, '\u{ad}' | '\u{200b}' | '\u{feff}'));
        match self.runs.last_mut() {
            Some((run, last)) if *last == style => run.extend(shown),
            _ => self.runs.push((shown.collect(), style)),
        }
    }

    pub fn is_blank(&self) -> bool {
        self.runs.iter().all(|(text, _)| text.trim().is_empty())
    }

    /// Whether it has words, and all of them are hidden.
    pub fn is_hidden(&self) -> bool {
        !self.is_blank() && self.runs.iter().all(|(text, style)| style.hidden || text.trim().is_empty())
    }

    /// The text, with `~~struck~~`, `⟦hidden: words⟧`, `10^6` and `101_2`. White space is as it was given.
    pub fn finish(self) -> String {
        let mut text = String::new();
        for runs in self.runs.chunk_by(|(_, a), (_, b)| a.hidden == b.hidden && a.struck == b.struck) {
            let words = with_scripts(runs);
            match runs[0].1 {
                Style { hidden: true, .. } => text += &hidden(&words),
                Style { struck: true, .. } if text.ends_with('~') => text.extend([" ", &struck(&words)]),
                Style { struck: true, .. } => text += &struck(&words),
                _ => text += &words,
            }
        }
        text
    }
}

fn with_scripts(runs: &[(String, Style)]) -> String {
    let mut text = String::new();
    for (run, style) in runs {
        let joins_digits = text.ends_with(char::is_numeric) && run.starts_with(char::is_numeric);
        match style.script {
            Some(Script::Super) if needs_caret(run.trim()) => {
                let words = run.trim_start();
                text.extend([&run[..run.len() - words.len()], "^", words]);
            }
            // After a letter it needs no mark, and CO2 is how people search for it.
            Some(Script::Sub) if joins_digits => text.extend(["_", run]),
            // A raised 1 before 200 must not read as 1200.
            _ if joins_digits => text.extend([" ", run]),
            _ => text += run,
        }
    }
    text
}

/// Signs such as `®` and references such as `[4]` are clear without one.
fn needs_caret(raised: &str) -> bool {
    raised.contains(char::is_alphanumeric)
        && !raised.starts_with('[')
        && !RAISED_ENDINGS.contains(&&*raised.to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs are parted by `|`. One that starts with `-`, `?`, `^` or `_` is struck, hidden, raised or lowered.
    #[track_caller]
    fn check(runs: &str, expected: &str) {
        let mut line = Line::default();
        for run in runs.split('|') {
            let script = [('^', Script::Super), ('_', Script::Sub)].into_iter();
            let script = script.filter(|(sign, _)| run.starts_with(*sign)).map(|(_, script)| script).next();
            let style = Style { struck: run.starts_with('-'), hidden: run.starts_with('?'), script };
            line.push(run.strip_prefix(['-', '?', '^', '_']).unwrap_or(run), style);
        }
        assert_eq!(line.finish(), expected);
    }

    #[test]
    fn formatting_that_changes_the_meaning_is_kept() {
        check("in |-3|-0| |-days |60 days", "in ~~30 days~~ 60 days");
        check("-a\nb|?c", "~~a~~\n~~b~~⟦hidden: c⟧");
        check("~|-~5", "~ ~~∼5~~");
        check("10|^1|^2| or 10|^-3| m|^2", "10^12 or 10^-3 m^2");
        check("^1|200 on the 4|^t|^h|, Mill|^®| 7|^[2]", "^1 200 on the 4th, Mill® 7[2]");
        check("CO|_2| and 101|_2", "CO2 and 101_2");
    }
}
