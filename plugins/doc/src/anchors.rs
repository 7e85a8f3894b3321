//! Notes, comments and text boxes. Each is stored after the body, and is tied to one of the body's characters.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use reigner_compound::{Bytes, Scanner};

use crate::file::{File, Part, Table, ranges};

pub enum Kind {
    Footnote,
    Endnote,
    /// A note whose mark the author typed.
    MarkedNote,
    Comment {
        author: String,
    },
    TextBox,
}

pub struct Anchored {
    pub kind: Kind,
    pub places: Range<usize>,
}

/// By the place of the anchor. A text box with none, as in a group of shapes, is given one past the end of the text.
pub fn read(file: &File) -> BTreeMap<usize, Anchored> {
    let mut owners = Scanner(file.table(Table::Authors));
    let authors: Vec<String> = std::iter::from_fn(|| owners.string()).collect();
    let mut anchored = BTreeMap::new();
    for (anchors, size, texts, part) in [
        (Table::FootnoteAnchors, 2, Table::Footnotes, Part::Footnotes),
        (Table::EndnoteAnchors, 2, Table::Endnotes, Part::Endnotes),
        (Table::CommentAnchors, 30, Table::Comments, Part::Comments),
    ] {
        let anchors = ranges(file.table(anchors), size);
        for ((anchor, about), (places, _)) in anchors.into_iter().zip(stories(file, texts, 0, part)) {
            let kind = match part {
                Part::Comments => {
                    let author = about.u16_at(20).and_then(|index| authors.get(usize::from(index)));
                    Kind::Comment { author: author.cloned().unwrap_or_default() }
                }
                _ if about == [0, 0] => Kind::MarkedNote,
                Part::Endnotes => Kind::Endnote,
                _ => Kind::Footnote,
            };
            anchored.insert(anchor.start, Anchored { kind, places });
        }
    }

    let shapes = ranges(file.table(Table::ShapeAnchors), 26);
    let mut shapes: HashMap<_, _> =
        shapes.into_iter().map(|(anchor, about)| (about.u32_at(0), anchor.start)).collect();
    let mut boxes = stories(file, Table::TextBoxes, 22, Part::TextBoxes);
    // The last is only a placeholder, and one that is marked for reuse was deleted.
    boxes.pop();
    boxes.retain(|(_, about)| about.u16_at(8) == Some(0));
    for (index, (places, about)) in boxes.into_iter().enumerate() {
        let anchor = shapes.remove(&about.u32_at(14)).unwrap_or(file.main.len() + index);
        anchored.insert(anchor, Anchored { kind: Kind::TextBox, places });
    }
    anchored
}

/// The places of the texts into which `table` cuts `part`, each with `size` bytes about it.
pub fn stories(file: &File, table: Table, size: usize, part: Part) -> Vec<(Range<usize>, &[u8])> {
    let whole = file.part(part);
    let place = |within: usize| whole.start.saturating_add(within).min(whole.end);
    let stories = ranges(file.table(table), size).into_iter();
    stories.map(|(within, about)| (place(within.start)..place(within.end), about)).collect()
}
