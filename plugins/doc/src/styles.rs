//! The styles and fonts of a Word file ([MS-DOC] 2.9.271 and 2.9.286).

use std::iter::successors;

use reigner_blocks::symbols::SymbolFont;
use reigner_compound::{Bytes, Scanner, utf16};

use crate::format::{Layout, Run, character_style_in};

/// Styles can be based on one another in a ring.
const MAX_ANCESTORS: usize = 32;
const PARAGRAPH_KIND: u16 = 1;
/// Built-in styles have the same number in every language. Those of headings are their levels.
const TITLE: usize = 62;
const SUBTITLE: usize = 74;

#[derive(Default)]
struct Definition<'a> {
    built_in: usize,
    base: usize,
    paragraph_changes: &'a [u8],
    character_changes: &'a [u8],
}

pub struct Styles<'a> {
    definitions: Vec<Definition<'a>>,
    /// What each style gives to a paragraph and to its characters.
    resolved: Vec<(Layout, Run)>,
}

impl<'a> Styles<'a> {
    pub fn read(table: &'a [u8]) -> Option<Self> {
        let mut table = Scanner(table);
        let header = table.counted()?;
        let name_offset = usize::from(header.u16_at(2)?);
        let stored = (0..header.u16_at(0)?).map_while(|_| table.counted());
        let definitions = stored.map(|bytes| definition(bytes, name_offset).unwrap_or_default()).collect();
        let mut styles = Self { definitions, resolved: Vec::new() };
        styles.resolved = (0..styles.definitions.len()).map(|style| styles.resolve(style)).collect();
        Some(styles)
    }

    pub fn paragraph(&self, style: usize) -> (Layout, Run) {
        self.resolved.get(style).cloned().unwrap_or_default()
    }

    /// The formatting of characters that have these `changes`, in a paragraph whose style gives them `run`.
    pub fn run(&self, mut run: Run, changes: [&[u8]; 2]) -> Run {
        if let Some(style) = changes.into_iter().rev().find_map(character_style_in) {
            self.lineage(style).for_each(|style| run.apply(style.character_changes));
        }
        changes.into_iter().for_each(|list| run.apply(list));
        run
    }

    fn resolve(&self, style: usize) -> (Layout, Run) {
        let mut layout = Layout::default();
        let mut run = Run::default();
        for style in self.lineage(style) {
            layout.apply(style.paragraph_changes, &[]);
            run.apply(style.character_changes);
            match style.built_in {
                level @ 1..=9 => layout.heading = Some(level),
                TITLE => layout.heading = Some(0),
                SUBTITLE => layout.heading = None,
                _ => {}
            }
        }
        (layout, run)
    }

    /// The styles that `style` is based on, from the first, and then itself.
    fn lineage(&self, style: usize) -> impl Iterator<Item = &Definition<'a>> {
        let chain = successors(self.definitions.get(style), |style| self.definitions.get(style.base));
        chain.take(MAX_ANCESTORS).collect::<Vec<_>>().into_iter().rev()
    }
}

fn definition(bytes: &[u8], name_offset: usize) -> Option<Definition<'_>> {
    let mut rest = Scanner(bytes.get(name_offset..)?);
    let _name = rest.string()?;
    let _terminator = rest.u16()?;
    let mut next_list = || {
        let list = rest.counted().unwrap_or_default();
        rest.take(list.len() % 2);
        list
    };
    let is_for_paragraphs = bytes.u16_at(2)? & 0xf == PARAGRAPH_KIND;
    Some(Definition {
        built_in: usize::from(bytes.u16_at(0)? & 0xfff),
        base: usize::from(bytes.u16_at(2)? >> 4),
        paragraph_changes: if is_for_paragraphs { next_list().get(2..).unwrap_or_default() } else { &[] },
        character_changes: next_list(),
    })
}

/// For each font, by its number, whether it draws symbols.
pub fn fonts(table: &[u8]) -> Vec<Option<SymbolFont>> {
    let mut table = Scanner(table.get(4..).unwrap_or_default());
    let next = || {
        let length = table.u8()?;
        Some(SymbolFont::named(&utf16(table.take(length.into())?.get(39..)?)))
    };
    std::iter::from_fn(next).collect()
}
