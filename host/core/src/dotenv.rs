//! Reads `.env` as people write it. A shell's rules would cut keys at `$` and eat the backslashes of Windows paths.

use std::cell::Cell;
use std::collections::BTreeMap;

pub struct Value {
    pub text: String,
    /// Some of the text came from a variable of the process, directly or through another line.
    pub uses_process: bool,
}

/// It never quotes the line, which may hold a key.
#[derive(Debug)]
pub struct SyntaxError {
    pub line: usize,
    pub cause: &'static str,
}

/// `process` gives the process's variables, which win over the file's own in `$NAME`.
pub fn parse(
    text: &str,
    process: impl Fn(&str) -> Option<String>,
) -> Result<BTreeMap<String, Value>, SyntaxError> {
    let mut variables = BTreeMap::<String, Value>::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let after = if rest.starts_with('#') {
            split_line(rest).1
        } else {
            let uses_process = Cell::new(false);
            let lookup = |name: &str| {
                let exported = process(name);
                let earlier = variables.get(name);
                if exported.is_some() || earlier.is_some_and(|value| value.uses_process) {
                    uses_process.set(true);
                }
                exported.or_else(|| Some(earlier?.text.clone()))
            };
            let line = || text[..text.len() - rest.len()].matches('\n').count() + 1;
            let (name, value, after) =
                entry(rest, &lookup).map_err(|cause| SyntaxError { line: line(), cause })?;
            variables.insert(name.to_owned(), Value { text: value, uses_process: uses_process.get() });
            after
        };
        rest = after.trim_start();
    }
    Ok(variables)
}

type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

/// The name and the value that `text` starts with, and what follows them.
fn entry<'t>(text: &'t str, lookup: Lookup) -> Result<(&'t str, String, &'t str), &'static str> {
    const EXPECTED: &str = "expected NAME=value";
    let (line, after) = split_line(text);
    let (left, raw) = line.split_once('=').ok_or(EXPECTED)?;
    let name = match left.split_whitespace().collect::<Vec<_>>()[..] {
        [name] | ["export", name] if name.chars().all(|ch| is_name(ch) || ch == '.' || ch == '-') => name,
        _ => return Err(EXPECTED),
    };
    match raw.trim_start().chars().next() {
        Some(quote @ ('"' | '\'')) => {
            let (value, after) = quoted(&text[line.len() - raw.trim_start().len() + 1..], quote)?;
            Ok((name, if quote == '"' { expand(&value, lookup)? } else { value }, after))
        }
        Some('“' | '”' | '‘' | '’' | '„') => {
            Err("the value is in curly quotes. Use straight ones, or none.")
        }
        _ => {
            let comment = raw.match_indices('#').find(|(at, _)| raw[..*at].ends_with(char::is_whitespace));
            Ok((name, expand(raw[..comment.map_or(raw.len(), |(at, _)| at)].trim(), lookup)?, after))
        }
    }
}

/// Reads up to the closing `quote`, which may be on a later line.
fn quoted(text: &str, quote: char) -> Result<(String, &str), &'static str> {
    let is_windows_path = matches!(
        text.as_bytes(),
        [_, b':', b'\\', ..] | [b'\\', b'\\', ..] | [b'.' | b'~', b'\\', ..] | [b'.', b'.', b'\\', ..]
    );
    let mut value = String::new();
    let mut chars = text.char_indices().peekable();
    while let Some((at, ch)) = chars.next() {
        if ch == quote {
            let (tail, after) = split_line(&text[at + 1..]);
            return match tail.trim_start().chars().next() {
                None | Some('#') => Ok((value, after)),
                Some(_) => {
                    Err("text follows the closing quote. Put one pair of quotes around the whole value.")
                }
            };
        }
        let escapes = ch == '\\' && quote == '"' && !is_windows_path;
        value.push(match chars.next_if(|(_, next)| escapes && matches!(next, 'n' | '"' | '\\')) {
            Some((_, 'n')) => '\n',
            Some((_, escaped)) => escaped,
            None => ch,
        });
    }
    Err("the value's quote is never closed")
}

/// Replaces `${NAME}`, and `$NAME` if it is set. Any other `$` is part of the value.
fn expand(text: &str, lookup: Lookup) -> Result<String, &'static str> {
    let mut pieces = text.split('$');
    let mut value = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_at(piece.find(|ch| !is_name(ch)).unwrap_or(piece.len()));
        if let Some((inner, rest)) = piece.strip_prefix('{').and_then(|piece| piece.split_once('}')) {
            let (name, default) =
                inner.split_once(":-").map_or((inner, None), |(name, default)| (name, Some(default)));
            // `A=${B}` leaves A unset if B is. Within a longer value, an unset variable is an error.
            let default = default.or((text.len() == inner.len() + "${}".len()).then_some(""));
            let found = lookup(name).filter(|found| !found.is_empty()).or(default.map(str::to_owned));
            value += &found
                .ok_or("the variable in ${...} is not set. Set it, or put the value in single quotes.")?;
            value += rest;
        } else if let Some(found) = name.starts_with(char::is_alphabetic).then(|| lookup(name)).flatten() {
            value.extend([&found, rest]);
        } else {
            value.extend(["$", piece]);
        }
    }
    Ok(value)
}

fn is_name(ch: char) -> bool {
    ch.is_ascii_alphanumeric() || ch == '_'
}

fn split_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

#[cfg(test)]
mod tests {
    /// `expected` is the value of `A`, or the line that is refused.
    #[track_caller]
    fn check(text: &str, expected: Result<&str, usize>) {
        let parsed = super::parse(text, |name| (name == "HOME").then(|| "/home".to_owned()));
        assert_eq!(parsed.as_ref().map(|all| all["A"].text.as_str()).map_err(|error| error.line), expected);
    }

    #[test]
    fn values_read_as_they_are_meant() {
        check("# note\n\n export A = two words \u{a0}# note", Ok("two words"));
        check("A=pa$word#1$$'s=", Ok("pa$word#1$$'s="));
        check("A= # fill in", Ok(""));
        check(r"A=C:\new folder\tmp", Ok(r"C:\new folder\tmp"));
        check(r#"A="C:\new\" # note"#, Ok(r"C:\new\"));
        check(r#"A="a # \"b\"\nc""#, Ok("a # \"b\"\nc"));
        check("A='$HOME\nb'\nB=c", Ok("$HOME\nb"));
        check("B=b\nA=$HOME/${B}/${C:-c}", Ok("/home/b/c"));
        check("A=${C}", Ok(""));
    }

    #[test]
    fn doubtful_lines_are_refused() {
        for line in ["A b", "A: b=c", "=b", "A=\"b", "A=\"b\nC=\"d\"", "A='b'c", "A=“b”", "A=${C}/d"] {
            check(&format!("B='1\n2'\n{line}"), Err(3));
        }
    }
}
