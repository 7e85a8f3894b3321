//! Writes a cell's value as its number format displays it.

use calamine::Data;
use ssfmt::{DateSystem, FormatOptions, NumberFormat};

/// A workbook's number formats, by the index of the cell style.
pub struct Formats {
    styles: Vec<Option<Format>>,
    options: FormatOptions,
}

struct Format {
    parsed: NumberFormat,
    /// It shows thousands or millions, as `#,##0,` does.
    is_scaled: bool,
}

impl Format {
    fn parse(code: &str) -> Option<Self> {
        let is_digit = |c| "0#?".contains(c);
        let scales = |(at, _)| code[..at].ends_with(is_digit) && !code[at + 1..].starts_with(is_digit);
        Some(Self { parsed: NumberFormat::parse(code).ok()?, is_scaled: code.match_indices(',').any(scales) })
    }

    /// Excel rounds a half away from zero, in decimal. ssfmt rounds the binary value, which for 1.005 is just
    /// under the half, and it truncates a whole number that it scales. Two steps outwards, which no digit that
    /// Excel keeps can show, mend both.
    fn nudge(&self, number: f64) -> f64 {
        if number == 0.0 || (number.fract() == 0.0 && !self.is_scaled) {
            return number;
        }
        number.abs().next_up().next_up().copysign(number)
    }
}

impl Formats {
    /// `styles` gives each style's format id, and its code if the workbook has one.
    pub fn new<'a>(styles: impl Iterator<Item = (u32, Option<&'a str>)>, is_1904: bool) -> Self {
        let styles = styles.map(|(id, code)| Format::parse(format_code(id, code)?)).collect();
        let date_system = if is_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
        Self { styles, options: FormatOptions { date_system, ..FormatOptions::default() } }
    }

    pub fn show(&self, value: &Data, style: usize) -> String {
        let number = match value {
            Data::Float(number) => *number,
            Data::Int(number) => *number as f64,
            Data::DateTime(date) => date.as_f64(),
            Data::Bool(truth) => return truth.to_string().to_uppercase(),
            other => return other.to_string(),
        };
        let format = self.styles.get(style).and_then(Option::as_ref);
        let shown =
            format.and_then(|format| format.parsed.try_format(format.nudge(number), &self.options).ok());
        // A format can hide a value, or fail to show it.
        shown.filter(|text| !text.trim().is_empty()).unwrap_or_else(|| general(number))
    }
}

/// `None` is the General format. Built-in formats that follow the reader's locale get a neutral form.
fn format_code(id: u32, code: Option<&str>) -> Option<&str> {
    let is_general = |code: &&str| code.eq_ignore_ascii_case("general") || *code == "@";
    match id {
        14 | 27..=31 | 36 | 50..=54 | 57 | 58 => Some("yyyy-mm-dd"),
        22 => Some("yyyy-mm-dd hh:mm"),
        32..=35 | 55 | 56 => Some("h:mm:ss"),
        47 => Some("mm:ss.0"),
        _ => code.filter(|code| !is_general(code)).or(match id {
            5 | 6 | 41 | 42 => Some("#,##0;(#,##0)"),
            7 | 8 | 43 | 44 => Some("#,##0.00;(#,##0.00)"),
            _ => ssfmt::format_code_from_id(id).filter(|code| !is_general(code)),
        }),
    }
}

/// Excel keeps 15 significant digits, which hides the noise of binary fractions.
fn general(number: f64) -> String {
    let rounded: f64 = format!("{number:.14e}").parse().unwrap_or(number);
    if rounded == 0.0 || (1e-9..1e21).contains(&rounded.abs()) {
        (rounded + 0.0).to_string()
    } else {
        format!("{rounded:E}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(number: f64, code: &str, expected: &str) {
        let formats = Formats::new([(164, Some(code))].into_iter(), false);
        assert_eq!(formats.show(&Data::Float(number), 0), expected, "{number} as {code}");
    }

    #[test]
    fn numbers_round_as_a_spreadsheet_rounds_them() {
        check(1_999_999.0, r#"0,,"M""#, "2M");
        check(1_234_567.0, r#"#,##0,"k""#, "1,235k");
        check(1_250_000.0, "0.0,,", "1.3");
        check(0.285, "0%", "29%");
        check(1.005, "0.00", "1.01");
        check(-2.675, "0.00", "-2.68");
        check(1.004_999, "0.00", "1.00");
        check(0.999, "0.00", "1.00");
        check(1_234_567.0, "#,##0", "1,234,567");
        check(0.5, "h:mm", "12:00");
        check(45_292.0, "mmm d, yyyy", "Jan 1, 2024");
    }
}
