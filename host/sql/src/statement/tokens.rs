//! Splits SQLite's SQL into tokens, and drops its comments.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A keyword, or a name without quotes.
    Word,
    /// A name in quotes or square brackets.
    Name,
    /// A string.
    Text,
    Number,
    Symbol,
}

pub struct Token {
    pub kind: Kind,
    /// Without its quotes. A word is in lower case.
    pub text: String,
    /// Its first byte in the query.
    pub start: usize,
}

impl Token {
    /// Its text if that can be syntax, and otherwise nothing.
    pub fn keyword(&self) -> &str {
        if matches!(self.kind, Kind::Word | Kind::Symbol) { &self.text } else { "" }
    }

    pub fn is_any(&self, keywords: &[&str]) -> bool {
        keywords.contains(&self.keyword())
    }
}

pub fn split(sql: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut start = 0;
    while let Some(first) = sql[start..].chars().next() {
        let rest = &sql[start..];
        let through = |end: &str| rest[1..].find(end).map_or(rest.len(), |at| 1 + at + end.len());
        let run = |continues: fn(char) -> bool| rest.find(|c| !continues(c)).unwrap_or(rest.len());
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '$' || !c.is_ascii();
        let is_number = rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit());
        let (kind, length) = match first {
            _ if rest.starts_with("--") => (None, through("\n")),
            _ if rest.starts_with("/*") => (None, through("*/")),
            _ if first.is_ascii_whitespace() => (None, 1),
            '\'' => (Some(Kind::Text), quoted_length(rest, first)),
            '"' | '`' => (Some(Kind::Name), quoted_length(rest, first)),
            '[' => (Some(Kind::Name), through("]")),
            _ if is_number => {
                (Some(Kind::Number), run(|c| c.is_ascii_alphanumeric() || c == '.' || c == '_'))
            }
            _ if is_word(first) => (Some(Kind::Word), run(is_word)),
            _ => (Some(Kind::Symbol), 1),
        };
        let written = &rest[..length];
        let text = match kind {
            Some(Kind::Text | Kind::Name) => {
                let inside = written.get(1..length - 1).unwrap_or_default();
                inside.replace(&format!("{first}{first}"), &first.to_string())
            }
            _ => written.to_ascii_lowercase(),
        };
        tokens.extend(kind.map(|kind| Token { kind, text, start }));
        start += length;
    }
    tokens
}

/// The length of what opens `text` in quotes, inside which a quote is doubled.
fn quoted_length(text: &str, quote: char) -> usize {
    let mut length = 0;
    while text[length..].starts_with(quote) {
        length = text[length + 1..].find(quote).map_or(text.len(), |at| length + at + 2);
    }
    length
}
