//! Writes the values that a chart has kept from its workbook as tables, in their number formats.

use std::collections::{BTreeMap, BTreeSet};

use reigner_blocks::table_row;

use crate::Element;
use crate::numbers::Format;

/// Every category repeats the names of its groups.
const MAX_LEVELS: usize = 8;
const MAX_GROUP_BYTES: usize = 200;

/// A row for each series, under a header of its categories.
pub fn tables(chart: &Element) -> String {
    let is_1904 = chart.switch("date1904") == Some(true);
    // Dates that have no format of their own are shown in that of their axis.
    let date_axis = chart.find("dateAx").pop();
    let date_code = date_axis.map(|axis| axis.at("numFmt").and_then(|format| format.attr("formatCode")));
    let date_code = date_code.map(|code| code.filter(is_specific).unwrap_or("yyyy-mm-dd"));
    let mut lines = Vec::new();
    let mut categories = None;
    for series in chart.find("ser") {
        let side = |names: [&str; 2], code| {
            let side = names.iter().find_map(|name| series.at(name));
            side.map(|side| points(side, code, is_1904)).unwrap_or_default()
        };
        let labels = side(["cat", "xVal"], date_code);
        let values = side(["val", "yVal"], None);
        let name = series.at("tx").and_then(|name| name.find("v").pop()).map_or("", |name| &name.text);
        let places: BTreeSet<usize> = labels.keys().chain(values.keys()).copied().collect();
        let row = |first: &str, cells: &BTreeMap<usize, String>| {
            let cells = places.iter().map(|at| cells.get(at).map_or("", String::as_str));
            table_row([first].into_iter().chain(cells))
        };
        let header = Some(row("", &labels));
        if header != categories {
            lines.extend(categories.map(|_| String::new()));
            lines.extend(header.clone());
            lines.push(table_row(vec!["---"; places.len() + 1]));
            categories = header;
        }
        lines.push(row(name, &values));
    }
    lines.join("\n")
}

fn is_specific(code: &&str) -> bool {
    !code.is_empty() && !code.eq_ignore_ascii_case("general")
}

/// The labels or the values of a series, by position.
fn points(side: &Element, default_code: Option<&str>, is_1904: bool) -> BTreeMap<usize, String> {
    let Some(numbers) = ["numRef/numCache", "numLit"].iter().find_map(|path| side.at(path)) else {
        return labels(side);
    };
    let format = Format::new(None, numbers.text_at("formatCode").filter(is_specific).or(default_code));
    let show = |point: &Element| {
        let stored = point.text_at("v")?;
        let own = point.attr("formatCode").map(|code| Format::new(None, Some(code)));
        let shown = stored.trim().parse().map(|number| own.as_ref().unwrap_or(&format).show(number, is_1904));
        Some((point.number("idx")?, shown.unwrap_or_else(|_| stored.to_owned())))
    };
    numbers.all("pt").filter_map(show).collect()
}

/// Categories may be grouped, as quarters are under years. A group is stored only at its first member.
fn labels(side: &Element) -> BTreeMap<usize, String> {
    let texts = |level: &Element| -> BTreeMap<usize, String> {
        let text = |point: &Element| Some((point.number("idx")?, point.text_at("v")?.to_owned()));
        level.find("pt").into_iter().filter_map(text).collect()
    };
    let levels = side.find("lvl");
    let Some((innermost, groups)) = levels.split_first() else { return texts(side) };
    let mut labels = texts(innermost);
    for groups in groups.iter().take(MAX_LEVELS).map(|level| texts(level)) {
        for (at, label) in &mut labels {
            if let Some((_, group)) = groups.range(..=at).next_back() {
                *label = format!("{} {label}", &group[..group.floor_char_boundary(MAX_GROUP_BYTES)]);
            }
        }
    }
    labels
}
