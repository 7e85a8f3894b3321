//! Splits JSON into tokens, with what programs and people add to it: comments, `NaN` and trailing commas.

/// What Python and JavaScript write for numbers that JSON lacks.
const NOT_FINITE: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

/// Together they are all of the text.
#[derive(Clone)]
pub struct Tokens<'a>(pub &'a str);

impl<'a> Tokens<'a> {
    /// The next token that is neither space nor a comment.
    pub fn peek(&self) -> &'a str {
        self.clone().find(|token| !token.trim().is_empty() && !is_comment(token)).unwrap_or_default()
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let text = self.0;
        let first = text.chars().next()?;
        let length = if first == '"' {
            let mut escaped = true;
            let end = text.bytes().position(|byte| {
                let ends = byte == b'"' && !escaped;
                escaped = byte == b'\\' && !escaped;
                ends
            });
            end.map(|end| end + 1)
        } else if text.starts_with("//") {
            text.find('\n')
        } else if let Some(comment) = text.strip_prefix("/*") {
            comment.find("*/").map(|end| end + "/**/".len())
        } else {
            text.find([' ', '\t', '\n', ',', ':', '[', ']', '{', '}', '/']).map(|end| end.max(1))
        };
        let token;
        (token, self.0) = text.split_at(length.unwrap_or(text.len()));
        Some(token)
    }
}

pub fn is_comment(token: &str) -> bool {
    token.starts_with("//") || token.starts_with("/*")
}

/// `text` with those additions blanked out, so that a strict parser finds any other fault at its true offset.
pub fn strict(text: &str) -> String {
    let mut strict = String::with_capacity(text.len());
    let mut tokens = Tokens(text);
    let mut follows_value = false;
    while let Some(token) = tokens.next() {
        let is_trailing_comma = token == "," && follows_value && matches!(tokens.peek(), "]" | "}");
        if !token.trim().is_empty() && !is_comment(token) {
            follows_value = !matches!(token, ":" | "," | "[" | "{");
        }
        if is_comment(token) || is_trailing_comma {
            strict.extend(token.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        } else if NOT_FINITE.contains(&token) {
            strict += &"1".repeat(token.len());
        } else {
            strict += token;
        }
    }
    strict
}
