//! Shows stored JSON as a person would have typed it.

/// The same JSON, with every character beyond ASCII written as itself.
///
/// Many JSON writers turn `£` into `\u00a3`, which a person would not search for and a model would quote.
pub fn spell_out(json: &str) -> String {
    let mut plain = String::new();
    let mut rest = json;
    while let Some(at) = rest.find('\\') {
        plain.push_str(&rest[..at]);
        rest = &rest[at..];
        // One escape, or the two of a surrogate pair.
        let decoded = [6, 12].into_iter().filter(|_| rest.starts_with("\\u")).find_map(|length| {
            Some((serde_json::from_str::<char>(&format!("\"{}\"", rest.get(..length)?)).ok()?, length))
        });
        let (character, length) = decoded.filter(|(found, _)| *found >= '\u{a0}').unwrap_or(('\\', 1));
        plain.push(character);
        rest = &rest[length..];
        if length == 1 && rest.starts_with('\\') {
            plain.push('\\');
            rest = &rest[1..];
        }
    }
    plain + rest
}

#[test]
fn only_escapes_beyond_ascii_are_replaced() {
    let escaped = r#""\u00a34 \ud83d\ude00 \\u00a3 \u001b \u0022 \n \ud83d \u00"#;
    assert_eq!(spell_out(escaped), r#""£4 😀 \\u00a3 \u001b \u0022 \n \ud83d \u00"#);
}
