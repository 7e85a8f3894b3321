//! Writes a cell's value as its number format displays it.

use calamine::Data;
use ssfmt::{DateSystem, FormatOptions, NumberFormat};

/// A workbook's number formats, by the index of the cell style.
pub struct Formats {
    styles: Vec<Option<NumberFormat>>,
    options: FormatOptions,
}

impl Formats {
    /// `styles` gives each style's format id, and its code if the workbook has one.
    pub fn new<'a>(styles: impl Iterator<Item = (u32, Option<&'a str>)>, is_1904: bool) -> Self {
        let styles = styles.map(|(id, code)| NumberFormat::parse(format_code(id, code)?).ok()).collect();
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
        let shown = format.and_then(|format| format.try_format(number, &self.options).ok());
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
