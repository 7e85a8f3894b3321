//! Keeps a tool call that the server left as text away from the reader, wherever the stream splits it.

/// How the chat templates of open models begin a call.
const OPENERS: [&str; 9] = [
    "<tool_call>",
    "<tool_calls>",
    "<function=",
    "<function_calls>",
    "[TOOL_CALLS]",
    "<|python_tag|>",
    "<|tool_call",
    "<|channel|>commentary",
    "<｜tool▁call",
];

#[derive(Default)]
pub struct Markup {
    /// Text that may yet turn out to be a call.
    held: String,
    /// After an odd number of backticks, where an answer may quote such markup.
    in_code: bool,
    found: bool,
}

impl Markup {
    /// Takes the next piece, and gives the text that is now known to come before any call.
    pub fn push(&mut self, piece: &str) -> String {
        if self.found {
            return String::new();
        }
        self.held.push_str(piece);
        let mut end = self.held.len();
        for (at, c) in self.held.char_indices() {
            self.in_code ^= c == '`';
            let rest = &self.held[at..];
            let opens = OPENERS.iter().any(|opener| rest.starts_with(opener));
            if !self.in_code && (opens || OPENERS.iter().any(|opener| opener.starts_with(rest))) {
                self.found = opens;
                end = at;
                break;
            }
        }
        self.held.drain(..end).collect()
    }

    /// What was still held back when the reply ended, or `None` if the reply had a call in it.
    pub fn rest(self) -> Option<String> {
        (!self.found).then_some(self.held)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `before` is what comes before the call, if there is one.
    #[track_caller]
    fn check(text: &str, before: Option<&str>) {
        let chars: Vec<char> = text.chars().collect();
        for size in 1..=chars.len() {
            let mut markup = Markup::default();
            let shown: String =
                chars.chunks(size).map(|piece| markup.push(&String::from_iter(piece))).collect();
            match markup.rest() {
                Some(rest) => assert_eq!((shown + &rest, before), (text.to_owned(), None)),
                None => assert_eq!(Some(shown.as_str()), before),
            }
        }
    }

    #[test]
    fn calls_are_held_back_and_prose_is_not() {
        check("<tool_call>\n{\"name\": \"f\"}\n</tool_call>", Some(""));
        check("See `a`. <function=f>{", Some("See `a`. "));
        check("é[TOOL_CALLS]f", Some("é"));
        check("It parses `<tool_call>` [1], and a < b <to", None);
        check("```\n<tool_call>{}</tool_call>\n```", None);
    }
}
