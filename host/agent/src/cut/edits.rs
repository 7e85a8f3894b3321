//! Finds a place in a page that hooks have edited in the page that the tool gave, whose offsets it counts by.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};

/// A shorter stretch that both pages share may be chance, such as a space inside a redacted name.
const LEAST_SHARED: usize = 8;
/// After this the comparison is coarser: more text is read twice, and none is skipped.
const PATIENCE: Duration = Duration::from_millis(500);

/// A number of characters from the start of each page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub edited: usize,
    pub original: usize,
}

pub(super) struct Edits {
    /// Where each stretch that the hooks left alone starts, and its length.
    shared: Vec<(Place, usize)>,
    end: Place,
}

impl Edits {
    pub fn between(original: &str, edited: &str) -> Self {
        if original == edited {
            let length = original.chars().count();
            let end = Place { edited: length, original: length };
            return Self { shared: vec![(Place { edited: 0, original: 0 }, length)], end };
        }
        let (old, new) = (words(original), words(edited));
        let chars = |words: &[&str]| words.iter().map(|word| word.chars().count()).sum::<usize>();
        let (mut shared, mut at) = (Vec::new(), Place { edited: 0, original: 0 });
        for step in
            capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(Instant::now() + PATIENCE))
        {
            let (removed, added) = (chars(&old[step.old_range()]), chars(&new[step.new_range()]));
            if matches!(step, DiffOp::Equal { .. }) && added >= LEAST_SHARED {
                shared.push((at, added));
            }
            at = Place { edited: at.edited + added, original: at.original + removed };
        }
        Self { shared, end: at }
    }

    /// The last place, within `shown` characters of the edited page, that is outside every edit. A page that
    /// started inside one would hold half a match, which a redacting hook would then miss.
    pub fn last_break(&self, shown: usize) -> Place {
        let stretch = self.shared.iter().rfind(|(start, _)| start.edited < shown);
        match stretch {
            Some((start, length)) => {
                let into = (shown - start.edited).min(*length);
                Place { edited: start.edited + into, original: start.original + into }
            }
            // All that is shown was rewritten, so the same share of the original is the best guess.
            None => {
                let share = shown.saturating_mul(self.end.original) / self.end.edited.max(1);
                Place { edited: shown, original: share.max(1) }
            }
        }
    }
}

/// Runs of ASCII letters and digits, and every other character alone, as not every script has spaces.
fn words(mut text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    while let Some(first) = text.chars().next() {
        let run = text.bytes().take_while(u8::is_ascii_alphanumeric).count();
        let (word, rest) = text.split_at(run.max(first.len_utf8()));
        words.push(word);
        text = rest;
    }
    words
}
