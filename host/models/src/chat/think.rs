//! Keeps a leading `<think>` block out of a reply's text, wherever the stream splits its tags.

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

#[derive(Default)]
pub struct Visible {
    state: State,
    /// Text that may yet turn out to be a tag.
    held: String,
}

#[derive(Default, PartialEq)]
enum State {
    #[default]
    Start,
    Thinking,
    Speaking,
}

impl Visible {
    /// Takes the next piece, and gives the text that is now known to be for the reader.
    pub fn push(&mut self, piece: &str) -> String {
        self.held.push_str(piece);
        loop {
            match self.state {
                State::Start if self.held.trim_start().starts_with(OPEN) => self.state = State::Thinking,
                State::Start if OPEN.starts_with(self.held.trim_start()) => return String::new(),
                State::Start => {
                    self.state = State::Speaking;
                    self.held = self.held.trim_start().to_owned();
                }
                State::Thinking => {
                    let Some(end) = self.held.find(CLOSE) else {
                        self.held.drain(
                            ..self.held.floor_char_boundary(self.held.len().saturating_sub(CLOSE.len())),
                        );
                        return String::new();
                    };
                    self.held.drain(..end + CLOSE.len());
                    self.state = State::Start;
                }
                State::Speaking => return std::mem::take(&mut self.held),
            }
        }
    }

    /// What was still held back when the reply ended.
    pub fn rest(&self) -> &str {
        if self.state == State::Thinking { "" } else { self.held.trim_start() }
    }
}

/// A whole reply without its reasoning, when the chat template put the opening tag in the prompt.
pub fn after_unopened_block(text: &str) -> &str {
    let Some((before, after)) = text.split_once(CLOSE) else { return text };
    // An answer that only mentions the tag has it in a sentence or in code.
    let is_block =
        after.starts_with('\n') && !before.contains(OPEN) && before.matches("```").count() % 2 == 0;
    if is_block { after.trim_start() } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, expected: &str) {
        let chars: Vec<char> = text.chars().collect();
        for size in 1..=chars.len() {
            let mut visible = Visible::default();
            let shown: String =
                chars.chunks(size).map(|piece| visible.push(&String::from_iter(piece))).collect();
            assert_eq!(shown + visible.rest(), expected, "in pieces of {size}");
        }
    }

    #[test]
    fn blocks() {
        check("\n<think>ещё a < b</think>\n\nIt is 4.", "It is 4.");
        check("<think>never closed", "");
        check("Write <think> and </think> as tags.", "Write <think> and </think> as tags.");
        check("<thing>", "<thing>");
        check("<th", "<th");
    }

    #[test]
    fn unopened_blocks() {
        assert_eq!(after_unopened_block("Let me see.\n</think>\n\nIt is 4."), "It is 4.");
        for answer in ["End it with </think> then.", "```\n</think>\n```", "Use <think>\n</think>\nso."] {
            assert_eq!(after_unopened_block(answer), answer);
        }
    }
}
