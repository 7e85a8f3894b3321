//! Server-sent events, from the parts of a stream as they arrive.

use serde_json::Value;

#[derive(Default)]
pub struct Events {
    line: Vec<u8>,
    /// The `data` lines of the event that has not ended yet.
    data: Vec<String>,
    /// An LF after a CR is part of the same line ending.
    follows_cr: bool,
}

impl Events {
    /// The JSON in each event that `bytes` completes.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<Value> {
        let mut events = Vec::new();
        for &byte in bytes {
            match byte {
                b'\n' if self.follows_cr => {}
                b'\n' | b'\r' => events.extend(self.end_line()),
                _ => self.line.push(byte),
            }
            self.follows_cr = byte == b'\r';
        }
        events.iter().filter_map(|data| serde_json::from_str(data).ok()).collect()
    }

    /// The last event, if the stream ended without the blank line after it.
    pub fn finish(&mut self) -> Vec<Value> {
        self.push(b"\r\r")
    }

    fn end_line(&mut self) -> Option<String> {
        let line = std::mem::take(&mut self.line);
        if line.is_empty() && !self.data.is_empty() {
            return Some(std::mem::take(&mut self.data).join("\n"));
        }
        let line = String::from_utf8_lossy(&line);
        self.data.extend(line.trim_start_matches('\u{feff}').strip_prefix("data:").map(str::to_owned));
        None
    }
}
