//! Word's fields. Each has a code, which is not shown, and usually a result, which is.

use reigner_blocks::symbols::{SymbolFont, check_box};

/// A form field in this state is in its default one.
const UNSET: usize = 25;

#[derive(Default)]
pub struct Field {
    pub code: String,
    /// Whether the code has ended.
    pub is_in_result: bool,
    pub has_result: bool,
    /// What a form's check box or menu shows. It is not stored as a result.
    pub form_value: Option<String>,
}

impl Field {
    pub fn is(&self, name: &str) -> bool {
        self.code.split_whitespace().next().is_some_and(|own| own.eq_ignore_ascii_case(name))
    }

    /// Where a `HYPERLINK "address" \l "place"` leads.
    pub fn address(&self) -> Option<String> {
        let address = self.is("HYPERLINK").then(|| self.words().nth(1))?;
        let address = address.filter(|address| address.len() > 2)?.replace("\\\\", "\\");
        Some(self.switch("\\l").map_or(address.clone(), |place| format!("{address}#{place}")))
    }

    /// What the field shows if it has no result.
    pub fn shown(self) -> Option<String> {
        self.symbol().map(String::from).or(self.form_value)
    }

    /// The character of a `SYMBOL 109 \f "Symbol"`.
    fn symbol(&self) -> Option<char> {
        let code = self.is("SYMBOL").then(|| self.words().nth(1))??;
        let code = code.strip_prefix("0x").map_or_else(|| code.parse(), |hex| u32::from_str_radix(hex, 16));
        let stored = char::from_u32(code.ok()?)?;
        Some(self.switch("\\f").and_then(SymbolFont::named).map_or(stored, |font| font.glyph(stored)))
    }

    fn switch(&self, name: &str) -> Option<&str> {
        self.words().skip_while(|word| *word != name).nth(1)
    }

    /// A text in quotation marks is one word.
    fn words(&self) -> impl Iterator<Item = &str> {
        let pieces = self.code.split('"').enumerate();
        let words = pieces.flat_map(|(index, piece)| piece.split(move |ch| index % 2 == 0 && ch == ' '));
        words.filter(|word| !word.is_empty())
    }
}

/// What a form field shows. Its `kind` is 1 for a check box and 2 for a menu.
pub fn form_value(
    kind: i32,
    state: Option<usize>,
    default_state: usize,
    choices: &[String],
) -> Option<String> {
    let state = state.filter(|state| *state != UNSET).unwrap_or(default_state);
    match kind {
        1 => Some(check_box(state != 0).to_owned()),
        2 => choices.get(state).cloned(),
        _ => None,
    }
}
