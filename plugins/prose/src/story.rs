//! Builds a run of paragraphs and tables from a flat stream, in which marks end paragraphs, cells and rows.
//!
//! RTF and Word's binary format are both such streams. A `depth` is the number of tables that something is inside.

use std::mem::take;

use reigner_blocks::inline::Style;

use crate::field::Field;
use crate::{Item, Paragraph, Role, Row, RowShape, aligned_table};

/// Tables and fields that are nested deeper are read as if they were not.
const MAX_DEPTH: usize = 32;

#[derive(Default)]
pub struct Story {
    pub paragraph: Paragraph,
    /// Whether a field holds a file of another program, such as a workbook or an equation.
    pub has_object: bool,
    /// Those that are open, outermost first.
    fields: Vec<Field>,
    tables: Vec<OpenTable>,
    items: Vec<Item>,
}

#[derive(Default)]
struct OpenTable {
    rows: Vec<Row>,
    cells: Vec<Vec<Item>>,
    cell: Vec<Item>,
}

impl Story {
    pub fn text(&mut self, text: &str, style: Style) {
        // The result of a field inside another's code is a part of that code.
        if let Some(field) = self.fields.iter_mut().rfind(|field| !field.is_in_result) {
            field.code += text;
            return;
        }
        if let Some(field) = self.fields.last_mut() {
            field.has_result |= !text.trim().is_empty();
        }
        self.paragraph.push(text, style);
    }

    /// Whether text is a part of some field's code.
    pub fn is_in_code(&self) -> bool {
        self.fields.iter().any(|field| !field.is_in_result)
    }

    pub fn begin_field(&mut self) {
        if self.fields.len() == MAX_DEPTH {
            self.fields.remove(0);
        }
        self.fields.push(Field::default());
    }

    /// Says what the open field shows, if it is a form's check box or menu.
    pub fn set_form_value(&mut self, value: Option<String>) {
        if let Some(field) = self.fields.last_mut() {
            field.form_value = value;
        }
    }

    pub fn begin_result(&mut self) {
        if let Some(field) = self.fields.last_mut() {
            field.is_in_result = true;
            if let Some(address) = field.address() {
                self.paragraph.begin_link(&address);
            }
        }
    }

    pub fn end_field(&mut self, style: Style) {
        let Some(field) = self.fields.pop() else { return };
        self.has_object |= field.is("EMBED");
        if field.is("HYPERLINK") {
            self.paragraph.end_link();
        } else if !field.has_result {
            self.text(&field.shown().unwrap_or_default(), style);
        }
    }

    /// Ends a field that was deleted.
    pub fn drop_field(&mut self) {
        self.fields.pop();
    }

    pub fn end_paragraph(&mut self, role: &Role, depth: usize) {
        let items = take(&mut self.paragraph).finish(role);
        self.go_to(depth);
        self.innermost().extend(items);
    }

    /// Ends the cell of the last paragraph.
    pub fn end_cell(&mut self) {
        if let Some(table) = self.tables.last_mut() {
            table.cells.push(take(&mut table.cell));
        }
    }

    pub fn end_row(&mut self, shape: &RowShape, depth: usize) {
        self.go_to(depth);
        if let Some(table) = self.tables.last_mut() {
            let used = shape.cells.iter().take(table.cells.len()).copied().collect();
            let shape = RowShape { cells: used, ..*shape };
            table.rows.push(Row { shape, cells: take(&mut table.cells) });
        }
    }

    /// Whether a row of the outermost table has cells, and has not ended.
    pub fn is_in_row(&self) -> bool {
        self.tables.first().is_some_and(|table| !table.cells.is_empty())
    }

    pub fn finish(mut self) -> Vec<Item> {
        self.end_paragraph(&Role::default(), 0);
        self.items
    }

    fn innermost(&mut self) -> &mut Vec<Item> {
        self.tables.last_mut().map_or(&mut self.items, |table| &mut table.cell)
    }

    /// Opens or closes tables until `depth` are open.
    fn go_to(&mut self, depth: usize) {
        let depth = depth.min(MAX_DEPTH);
        while self.tables.len() > depth
            && let Some(OpenTable { mut rows, cells, cell }) = self.tables.pop()
        {
            // A careless writer may leave the last row or cell open.
            if !cells.is_empty() {
                let shape = rows.last().map(|row| row.shape.clone()).unwrap_or_default();
                rows.push(Row { shape, cells });
            }
            self.innermost().extend(aligned_table(rows).into_iter().chain(cell));
        }
        self.tables.resize_with(depth, OpenTable::default);
    }
}
