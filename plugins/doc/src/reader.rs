//! Reads a stretch of the text as paragraphs and tables.

use std::collections::BTreeMap;
use std::ops::Range;

use reigner_blocks::symbols::{self, SymbolFont};
use reigner_compound::{Bytes, Scanner};
use reigner_prose::{Item, NoteCounts, Role, Story, Unread, form_value};

use crate::anchors::{Anchored, Kind};
use crate::format::{Layout, Run};
use crate::lists::Lists;
use crate::styles::Styles;
use crate::text::Text;

const PICTURE: u16 = 0x01;
const CELL_END: u16 = 0x07;
const TAB: u16 = 0x09;
const SHAPE: u16 = 0x08;
const LINE_BREAK: u16 = 0x0b;
/// It also ends a section.
const PAGE_BREAK: u16 = 0x0c;
const PARAGRAPH_END: u16 = 0x0d;
const COLUMN_BREAK: u16 = 0x0e;
const FIELD_START: u16 = 0x13;
const FIELD_RESULT: u16 = 0x14;
const FIELD_END: u16 = 0x15;
const UNBROKEN_HYPHEN: u16 = 0x1e;

pub struct Reader<'a> {
    pub text: &'a Text<'a>,
    pub data: &'a [u8],
    pub styles: Styles<'a>,
    pub fonts: Vec<Option<SymbolFont>>,
    pub lists: Lists,
    /// Those that the body has not yet reached. It is empty while one of them is being read.
    pub anchored: BTreeMap<usize, Anchored>,
    pub note_counts: NoteCounts,
    pub unread: Unread,
}

impl Reader<'_> {
    pub fn story(&mut self, places: Range<usize>) -> Vec<Item> {
        let end = places.end.min(self.text.units.len());
        let mut story = Story::default();
        let mut start = places.start;
        while start < end {
            let mark = (start..end).find(|place| self.ends_paragraph(*place)).unwrap_or(end - 1);
            self.paragraph(start..mark + 1, &mut story);
            start = mark + 1;
        }
        self.unread.objects |= story.has_object;
        story.finish()
    }

    fn ends_paragraph(&self, place: usize) -> bool {
        match self.text.units[place] {
            PARAGRAPH_END | CELL_END => true,
            PAGE_BREAK => self.text.paragraph(place).end == place + 1,
            _ => false,
        }
    }

    /// The last of `places` is the mark that ends the paragraph, and holds its formatting.
    fn paragraph(&mut self, places: Range<usize>, story: &mut Story) {
        let mark = places.end - 1;
        let [own, laid_over] = self.text.paragraph(mark).changes;
        let (mut layout, styled) = self.styles.paragraph(own.u16_at(0).unwrap_or(0).into());
        layout.apply(own.get(2..).unwrap_or_default(), self.data);
        layout.apply(laid_over, self.data);
        if layout.ends_row {
            return story.end_row(&layout.row, layout.table_depth.max(1));
        }

        let mut start = places.start;
        let mut run = styled;
        while start < places.end {
            let stored = self.text.character(start);
            let end = stored.end.min(places.end);
            run = self.styles.run(styled, stored.changes);
            self.run(start..end, &run, story);
            start = end;
        }

        if self.text.units[mark] == CELL_END || layout.ends_nested_cell {
            story.end_paragraph(&self.role(&layout, &run), layout.table_depth.max(1));
            story.end_cell();
        } else if places.len() == 1 && self.text.units[mark] == PAGE_BREAK {
            // An empty paragraph that only ends a section takes no number.
            story.end_paragraph(&Role::default(), 0);
        } else if !run.is_deleted {
            // A paragraph whose mark was deleted runs on into the next.
            story.end_paragraph(&self.role(&layout, &run), layout.table_depth);
        }
    }

    /// Word does not count an item whose `mark` is hidden or deleted.
    fn role(&mut self, layout: &Layout, mark: &Run) -> Role {
        let is_counted = !mark.is_hidden && !mark.is_deleted;
        let label = is_counted.then(|| self.lists.next(layout.list, layout.list_depth, &self.fonts));
        Role { heading: layout.heading, label: label.flatten().unwrap_or_default(), depth: layout.list_depth }
    }

    /// Reads characters that have the same formatting.
    fn run(&mut self, places: Range<usize>, run: &Run, story: &mut Story) {
        let mut place = places.start;
        for units in self.text.units[places].chunk_by(|a, b| *a >= 0x20 && *b >= 0x20) {
            match units[0] {
                FIELD_START => story.begin_field(),
                FIELD_RESULT => story.begin_result(),
                FIELD_END if run.is_deleted => story.drop_field(),
                FIELD_END => story.end_field(run.style()),
                _ if run.is_deleted => {}
                PICTURE if run.is_form_data => story.set_form_value(self.form_value(run.data_offset)),
                PICTURE | SHAPE => self.unread.pictures = true,
                TAB => story.text(" ", run.style()),
                LINE_BREAK | PAGE_BREAK | COLUMN_BREAK => story.text("\n", run.style()),
                UNBROKEN_HYPHEN => story.text("-", run.style()),
                ..0x20 => {}
                _ => self.characters(units, run, story),
            }
            let places = place..place + units.len();
            place = places.end;
            while let Some(anchor) = self.anchored.range(places.clone()).next().map(|(anchor, _)| *anchor) {
                if let Some(anchored) = self.anchored.remove(&anchor).filter(|_| !run.is_deleted) {
                    self.attach(anchored, run, story);
                }
            }
        }
    }

    fn characters(&self, units: &[u16], run: &Run, story: &mut Story) {
        let (font, text) = match run.symbol {
            Some((font, unit)) => (font, String::from_utf16_lossy(&[unit]).repeat(units.len())),
            None => (run.font, String::from_utf16_lossy(units)),
        };
        // A field's code is not drawn, whatever its font.
        let font = self.fonts.get(font).copied().flatten().filter(|_| !story.is_in_code());
        story.text(&symbols::decode(font, &text), run.style());
    }

    fn attach(&mut self, Anchored { kind, places }: Anchored, anchor: &Run, story: &mut Story) {
        let others = std::mem::take(&mut self.anchored);
        let items = self.story(places);
        self.anchored = others;
        let paragraph = &mut story.paragraph;
        match kind {
            Kind::Footnote => paragraph.note(Some(&self.note_counts.footnote()), items, anchor.style()),
            Kind::Endnote => paragraph.note(Some(&self.note_counts.endnote()), items, anchor.style()),
            Kind::MarkedNote => paragraph.note(None, items, anchor.style()),
            Kind::Comment { author } => paragraph.comment(&author, items),
            Kind::TextBox => paragraph.float(items),
        }
    }

    /// What the check box or menu at `offset` in the data shows ([MS-DOC] 2.9.78).
    fn form_value(&self, offset: usize) -> Option<String> {
        // It has the header of a picture, and then a version.
        let mut form = Scanner(self.data.get(offset..)?.get(72..)?);
        let flags = form.take(6)?.u16_at(0)?;
        let skip_string = |form: &mut Scanner| form.string().and_then(|_| form.u16());
        skip_string(&mut form)?;
        let default_state = form.u16()?.into();
        let mut choices = || {
            // Its format, two texts of help, and two macros.
            (0..5).try_for_each(|_| skip_string(&mut form).map(drop))?;
            let count = form.take(6)?.u16_at(2)?;
            (0..count).map(|_| form.string()).collect::<Option<Vec<_>>>()
        };
        let state = usize::from(flags >> 2 & 0x1f);
        form_value((flags & 3).into(), Some(state), default_state, &choices().unwrap_or_default())
    }
}
