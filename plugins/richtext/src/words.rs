//! The control words that format text, end paragraphs and shape tables. Any other is ignored, as the format asks.

use std::mem::take;

use encoding_rs::MACINTOSH;
use reigner_blocks::inline::Script;
use reigner_prose::{RowShape, script_at};

use crate::reader::{Layout, Reader, Run};
use crate::tables::encoding;

/// How far `\up` and `\dn` move text if they do not say, in half points.
const DEFAULT_OFFSET: i32 = 6;

impl Reader<'_> {
    pub fn word(&mut self, word: &str, number: Option<i32>) {
        if let Some(text) = character(word) {
            return self.write(text);
        }
        let is_on = number != Some(0);
        let value = number.unwrap_or(0);
        let count = value.max(0) as usize;
        let run = &mut self.state.run;
        let layout = &mut self.state.layout;
        match word {
            "ansicpg" => self.encoding = encoding(value).unwrap_or(self.encoding),
            "mac" => self.encoding = MACINTOSH,
            "deff" => self.default_font = value,
            "htmlrtf" => self.state.is_rtf_only = is_on,

            "plain" => *run = Run::default(),
            "f" => run.font = number,
            "strike" | "striked" => run.style.struck = is_on,
            "v" => run.style.hidden = is_on,
            "deleted" | "mvf" => run.is_deleted = is_on,
            "super" => run.style.script = is_on.then_some(Script::Super),
            "sub" => run.style.script = is_on.then_some(Script::Sub),
            "nosupersub" => run.style.script = None,
            "up" => run.style.script = script_at(number.unwrap_or(DEFAULT_OFFSET)),
            "dn" => run.style.script = script_at(-number.unwrap_or(DEFAULT_OFFSET)),

            "pard" => *layout = Layout::default(),
            "s" => layout.style = value,
            "outlinelevel" => layout.outline_level = Some(count),
            "ilvl" => layout.list_depth = count,
            "intbl" => layout.table_depth = layout.table_depth.max(1),
            "itap" => layout.table_depth = count,
            "par" | "sect" => self.paragraph_mark(),

            "chftn" => self.flow.has_note_number = true,
            "ftnalt" => self.flow.is_endnote = true,
            "fftype" => self.form.kind = value,
            "ffres" => self.form.state = Some(count),
            "ffdefres" => self.form.default_state = count,
            _ => self.table_word(word, value),
        }
    }

    fn paragraph_mark(&mut self) {
        if self.html.is_some() || self.state.is_captured {
            self.write("\n");
        } else if !self.state.run.is_deleted {
            // A paragraph whose end was deleted runs on into the next.
            self.end_paragraph(self.state.layout.table_depth.max(self.flow.story.is_in_row().into()));
        }
    }

    fn table_word(&mut self, word: &str, value: i32) {
        let nested_depth = self.state.layout.table_depth.max(2);
        let flow = &mut self.flow;
        match word {
            "trowd" => flow.row = RowShape::default(),
            "trleft" => flow.row.left = value,
            "trhdr" => flow.row.is_header = true,
            "clmrg" => flow.cell.joins_left = true,
            "clvmrg" => flow.cell.joins_above = true,
            "cellx" => {
                flow.cell.right = value;
                flow.row.cells.push(take(&mut flow.cell));
            }
            "cell" => self.end_cell(1),
            "nestcell" => self.end_cell(nested_depth),
            "row" => flow.story.end_row(&flow.row, 1),
            "nestrow" => flow.story.end_row(&flow.row, nested_depth),
            _ => {}
        }
    }

    fn end_cell(&mut self, depth: usize) {
        self.end_paragraph(depth);
        self.flow.story.end_cell();
    }
}

/// The text that a control word stands for.
fn character(word: &str) -> Option<&'static str> {
    Some(match word {
        "line" | "page" | "column" => "\n",
        "tab" | "emspace" | "enspace" | "qmspace" | "~" => " ",
        "_" => "-",
        "emdash" => "—",
        "endash" => "–",
        "bullet" => "•",
        "lquote" => "‘",
        "rquote" => "’",
        "ldblquote" => "“",
        "rdblquote" => "”",
        "zwj" => "\u{200d}",
        "zwnj" => "\u{200c}",
        _ => return None,
    })
}
