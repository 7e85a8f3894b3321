//! Writes a number as its format displays it, in a cell or a chart.

use ssfmt::{DateSystem, FormatOptions, NumberFormat};

/// By default, the format General.
#[derive(Default)]
pub struct Format {
    parsed: Option<NumberFormat>,
    /// It shows thousands or millions, as `#,##0,` does.
    is_scaled: bool,
    /// It is `;;;`, which people use to hide a cell.
    pub shows_nothing: bool,
}

impl Format {
    /// The format with this `code`, or else the built-in one with this `id`.
    pub fn new(id: Option<u32>, code: Option<&str>) -> Self {
        let Some(code) = format_code(id.unwrap_or(0), code) else { return Self::default() };
        let is_digit = |c| "0#?".contains(c);
        let scales = |(at, _)| code[..at].ends_with(is_digit) && !code[at + 1..].starts_with(is_digit);
        Self {
            parsed: NumberFormat::parse(code).ok(),
            is_scaled: code.match_indices(',').any(scales),
            shows_nothing: code == ";;;",
        }
    }

    /// `is_1904` says whether the file counts its dates from that year.
    pub fn show(&self, number: f64, is_1904: bool) -> String {
        let date_system = if is_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
        let shown = self.parsed.as_ref().and_then(|parsed| {
            parsed
                .try_format(self.nudge(number), &FormatOptions { date_system, ..FormatOptions::default() })
                .ok()
        });
        // A format can hide a value, or fail to show it.
        shown.filter(|text| !text.trim().is_empty()).unwrap_or_else(|| general(number))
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
        assert_eq!(Format::new(None, Some(code)).show(number, false), expected, "{number} as {code}");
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
