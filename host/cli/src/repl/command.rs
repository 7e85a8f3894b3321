//! Tells a `/command` from a question.

#[derive(Debug, PartialEq, Eq)]
pub enum Input<'a> {
    Blank,
    Question(&'a str),
    Verbose,
    Expand,
    Help,
    Exit,
    Unknown(&'a str),
}

impl<'a> Input<'a> {
    /// Text of several lines is a question, and so is one that starts with a path such as `/etc/hosts`.
    pub fn parse(line: &'a str) -> Self {
        let line = line.trim();
        let Some(first) = line.split_whitespace().next() else { return Self::Blank };
        if line.contains('\n') || first.strip_prefix('/').is_none_or(|name| name.contains(['/', '.'])) {
            return Self::Question(line);
        }
        match line.to_ascii_lowercase().as_str() {
            "/verbose" => Self::Verbose,
            "/expand" => Self::Expand,
            "/help" | "/?" => Self::Help,
            "/exit" | "/quit" => Self::Exit,
            _ => Self::Unknown(line),
        }
    }
}

pub fn unknown(command: &str) -> String {
    format!("unknown command `{command}`. /help lists the commands")
}

pub fn verbosity(verbose: bool) -> &'static str {
    if verbose { "Verbose on: each tool call is shown." } else { "Verbose off: only the recap is shown." }
}

pub const COMMANDS: [(&str, &str); 4] = [
    ("/verbose", "Show or hide tool calls as they finish"),
    ("/expand", "List the last question's tool calls"),
    ("/help", "Show this list"),
    ("/exit", "Leave; so do /quit and Ctrl+D"),
];

pub const KEYS: [(&str, &str); 4] = [
    ("Enter", "Ask; during a run, queue the next question"),
    ("Alt+Enter", "Steer the run; so does Esc, then Enter"),
    ("Ctrl+C", "Cancel the run, or clear the line"),
    ("Up, Down", "Recall earlier questions"),
];
