//! Writes valid JSON as `path: value`. It walks the raw text, since a parsed tree has lost the lines, the
//! spelling of numbers and repeated keys.

use reigner_sdk::{Block, Failure, Result};

use crate::tokens::{Tokens, is_comment};

const MAX_DEPTH: usize = 256;
/// Paths are repeated for each value, so the text can be far larger than the file.
const MAX_TEXT_MIB: usize = 128;
/// Values from one raw line share a line of text. Past this many bytes, the next object or array starts another.
const SHORT_LINE: usize = 300;
const LONG_LINE: usize = 1000;

#[derive(Default)]
pub struct Flat {
    pub blocks: Vec<Block>,
    /// The raw line of the last value, and the length of the line of text that holds it.
    line: u64,
    length: usize,
    total: usize,
}

/// An open object or array.
struct Level {
    /// The length of its own path.
    path: usize,
    /// In an array, the current element.
    index: Option<usize>,
}

impl Flat {
    /// Adds `text`, which must be valid JSON but for what [`Tokens`] allows, and starts on `line`.
    pub fn json(&mut self, text: &str, mut line: u64) -> Result<()> {
        let mut path = String::new();
        let mut open = Vec::<Level>::new();
        let mut limit = SHORT_LINE;
        let mut tokens = Tokens(text);
        while let Some(token) = tokens.next() {
            match token {
                "\n" => line += 1,
                " " | "\t" | ":" => {}
                "{" | "[" if open.len() == MAX_DEPTH => {
                    return Err(Failure::InvalidInput(format!(
                        "it is nested more than {MAX_DEPTH} levels deep at line {line}. Flatten it."
                    )));
                }
                "{" | "[" => {
                    if matches!(tokens.peek(), "}" | "]") {
                        self.value(&path, if token == "{" { "{}" } else { "[]" }, line, limit)?;
                    }
                    open.push(Level { path: path.len(), index: (token == "[").then_some(0) });
                    path.push_str(if token == "[" { "[0]" } else { "" });
                    limit = SHORT_LINE;
                }
                "}" | "]" => drop(open.pop()),
                "," => {
                    let Some(level) = open.last_mut() else { continue };
                    path.truncate(level.path);
                    if let Some(index) = &mut level.index {
                        *index += 1;
                        path.push_str(&format!("[{index}]"));
                    }
                }
                _ if is_comment(token) => {
                    for (number, words) in (line..).zip(token.split('\n')) {
                        line = number;
                        if !words.trim().is_empty() {
                            self.value("", words.trim(), line, LONG_LINE)?;
                        }
                    }
                }
                _ if tokens.peek() == ":" => push_key(&mut path, &decoded(token)),
                _ => {
                    let text = decoded(token);
                    self.value(&path, if text.trim().is_empty() { "\"\"" } else { &text }, line, limit)?;
                    limit = LONG_LINE;
                }
            }
        }
        Ok(())
    }

    /// Adds a line that is not JSON.
    pub fn text(&mut self, text: &str, line: u64) -> Result<()> {
        self.value("", text, line, 0)
    }

    fn value(&mut self, path: &str, value: &str, line: u64, limit: usize) -> Result<()> {
        let text = if path.is_empty() { value.to_owned() } else { format!("{path}: {value}") };
        self.total += text.len();
        if self.total > MAX_TEXT_MIB << 20 {
            return Err(Failure::InvalidInput(format!(
                "its values and their key paths come to more than {MAX_TEXT_MIB} MiB. Split the file."
            )));
        }
        // The host counts lines up from a block's first, so a block goes on only to the very next raw line.
        match self.blocks.last_mut() {
            Some(block) if line == self.line && self.length < limit => {
                block.text.extend(["; ", &text]);
                self.length += text.len();
                return Ok(());
            }
            Some(block) if line == self.line + 1 => block.text.extend(["\n", &text]),
            _ => self.blocks.push(Block::new(text.as_str()).at("line", line)),
        }
        self.line = line;
        self.length = text.len();
        Ok(())
    }
}

/// A string's text on one line. Any other token, or a string with half a surrogate pair, stays as written.
fn decoded(token: &str) -> String {
    let text = token.starts_with('"').then(|| serde_json::from_str::<String>(token).ok()).flatten();
    text.map_or_else(|| token.to_owned(), |text| text.replace(char::is_control, " "))
}

fn push_key(path: &mut String, key: &str) {
    if key.is_empty() || key.contains(['.', '[', ']']) || key.starts_with(['#', '|']) {
        path.extend(["[\"", key, "\"]"]);
    } else {
        path.extend([if path.is_empty() { "" } else { "." }, key]);
    }
}
