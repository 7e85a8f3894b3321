//! Reads a sheet's cells, a row at a time.

use std::collections::HashMap;

use reigner_blocks::{Budget, Sheet};
use reigner_package::{Element, damaged};
use reigner_sdk::Result;

use super::{place, styles};
use crate::style::{CellStyle, Run};

/// What all the sheets of a workbook use.
pub struct Shared {
    pub strings: Vec<Box<[Run]>>,
    pub styles: Vec<CellStyle>,
    pub is_1904: bool,
    /// A program that cannot calculate may have written it, and saved 0 for each formula.
    pub is_uncalculated: bool,
}

pub struct Rows<'a> {
    shared: &'a Shared,
    /// Rows and cells may leave out their address.
    next_row: u32,
    /// The formulas that several cells share, by id, each with the cell that it was written for.
    formulas: HashMap<String, (String, (u32, u32))>,
    /// The row of each formula that has no value.
    pub uncalculated: Vec<u32>,
    /// Each cell with a `HYPERLINK` formula, and its address. They are added once the hidden columns are known.
    pub links: Vec<((u32, u32), String)>,
}

impl<'a> Rows<'a> {
    pub fn new(shared: &'a Shared) -> Self {
        Self { shared, next_row: 0, formulas: HashMap::new(), uncalculated: Vec::new(), links: Vec::new() }
    }

    pub fn add(&mut self, row: &Element, sheet: &mut Sheet, budget: &mut Budget) -> Result<()> {
        let number = row.number("r").map_or(self.next_row, |number: u32| number.saturating_sub(1));
        self.next_row = number.saturating_add(1);
        if (row.is_set("hidden") || row.number("ht") == Some(0.0)) && !row.children.is_empty() {
            sheet.hidden_rows.insert(number);
        }
        let plain = CellStyle::default();
        let mut next_column = 0;
        for cell in row.all("c") {
            let at = cell.attr("r").and_then(place).unwrap_or((number, next_column));
            next_column = at.1.saturating_add(1);
            let style = self.shared.styles.get(cell.number("s").unwrap_or(0)).unwrap_or(&plain);
            let text = match self.formula_without_value(cell, at) {
                Some(formula) => {
                    self.uncalculated.push(at.0);
                    style.text(format!("={formula}"))
                }
                None => self.value(cell, style)?,
            };
            sheet.set(at, text, budget)?;
            let linked = cell.text_at("f").and_then(|formula| formula.strip_prefix("HYPERLINK(\""));
            if let Some((target, _)) =
                linked.and_then(|it| it.split_once("\",")).filter(|(it, _)| !it.contains(['"', '#']))
            {
                self.links.push((at, target.to_owned()));
            }
        }
        Ok(())
    }

    fn value(&self, cell: &Element, style: &CellStyle) -> Result<String> {
        if let Some(string) = cell.at("is") {
            return Ok(style.runs(styles::runs(string)));
        }
        let Some(value) = cell.text_at("v").filter(|value| !value.is_empty()) else {
            return Ok(String::new());
        };
        Ok(match (cell.attr("t").unwrap_or("n"), value.trim()) {
            ("s", index) => {
                let string = index.parse().ok().and_then(|index: usize| self.shared.strings.get(index));
                style.runs(string.ok_or_else(|| damaged(format!("its text number {index} is missing")))?)
            }
            ("b", truth) => style.text(if matches!(truth, "0" | "false") { "FALSE" } else { "TRUE" }.into()),
            ("n", digits) if let Ok(number) = digits.parse() => style.number(number, self.shared.is_1904),
            _ => style.text(styles::unescape(value)),
        })
    }

    fn formula_without_value(&mut self, cell: &Element, at: (u32, u32)) -> Option<String> {
        let formula = cell.at("f")?;
        let id = formula.attr("si");
        if let Some(id) = id.filter(|_| !formula.text.is_empty()) {
            self.formulas.insert(id.to_owned(), (formula.text.clone(), at));
        }
        let has_value = match cell.text_at("v") {
            None => cell.at("is").is_some(),
            // The result may really be an empty string.
            Some("") => cell.attr("t") == Some("str"),
            Some(value) => !(value == "0" && self.shared.is_uncalculated),
        };
        if has_value {
            return None;
        }
        match id.and_then(|id| self.formulas.get(id)) {
            Some((text, first)) => calamine::expand_shared_formula(text, *first, at).ok(),
            None => Some(formula.text.clone()).filter(|text| !text.is_empty()),
        }
    }
}
