//! Makes a guest's words safe to show: bounded, and with nothing that a terminal would act on.

/// For a log line, a warning or a part of a message.
pub fn line(text: &str) -> String {
    clean(text, 500, ' ')
}

/// For a failure, which may carry a traceback.
pub fn paragraph(text: &str) -> String {
    clean(text, 4000, '\n')
}

fn clean(text: &str, max_chars: usize, line_break: char) -> String {
    let mut chars = text.trim().chars().filter(|c| *c != '\r').map(|c| match c {
        '\n' => line_break,
        '\t' => ' ',
        // The two ranges reorder the text around them.
        c if c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') => '\u{fffd}',
        c => c,
    });
    let mut kept: String = chars.by_ref().take(max_chars).collect();
    kept.extend(chars.next().map(|_| '…'));
    kept
}

#[cfg(test)]
mod tests {
    #[track_caller]
    fn check(text: &str, expected: &str) {
        assert_eq!(super::line(text), expected);
    }

    #[test]
    fn a_line_is_short_and_inert() {
        check(" one\r\ntwo\tthree\n", "one two three");
        check("\u{1b}[2Jgone\u{202e}", "\u{fffd}[2Jgone\u{fffd}");
        check(&"é".repeat(500), &"é".repeat(500));
        check(&"é".repeat(501), &format!("{}…", "é".repeat(500)));
    }
}
