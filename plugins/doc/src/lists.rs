//! Works out the number or bullet that Word shows before a paragraph ([MS-DOC] 2.4.6.3).

use std::collections::HashMap;

use reigner_blocks::numerals;
use reigner_blocks::symbols::{self, SymbolFont};
use reigner_compound::{Bytes, Scanner};

use crate::file::{File, Table};
use crate::format::font_in;

const LEVELS: usize = 9;
/// Every item repeats its pattern.
const MAX_PATTERN_CHARS: usize = 100;
const BULLET: u8 = 23;

#[derive(Clone)]
struct Level {
    start: usize,
    format: u8,
    /// Whether the numbers of the levels above are shown in digits too.
    is_legal: bool,
    /// An item of a level above this one restarts the count.
    restarts_above: usize,
    /// A character below `LEVELS` stands for the number of that level.
    pattern: String,
    font: Option<usize>,
}

/// One use of a definition. All its uses go on with one count.
struct List {
    definition: u32,
    levels: Vec<Level>,
    /// The levels whose count starts again at this list's first item.
    restarts: [bool; LEVELS],
}

#[derive(Default)]
pub struct Lists {
    lists: Vec<List>,
    counts: HashMap<u32, [Option<usize>; LEVELS]>,
}

impl Lists {
    /// `None` if the tables are damaged.
    pub fn read(file: &File) -> Option<Self> {
        if file.table(Table::Lists).is_empty() || file.table(Table::ListUses).is_empty() {
            return Some(Self::default());
        }
        let definitions = definitions(Scanner(file.starting_with(Table::Lists)))?;
        let mut table = Scanner(file.table(Table::ListUses));
        let count = usize::from(u16::try_from(table.u32()?).ok()?);
        let mut lists = Vec::new();
        for header in table.take(count * 16)?.chunks(16) {
            let definition = header.u32_at(0)?;
            let levels = definitions.get(&definition).cloned().unwrap_or_default();
            let mut list = List { definition, levels, restarts: [false; LEVELS] };
            table.take(4);
            for _ in 0..header[12] {
                list.read_override(&mut table)?;
            }
            lists.push(list);
        }
        Some(Self { lists, counts: HashMap::new() })
    }

    /// Counts an item of `list`, which is from 1, and gives its label.
    pub fn next(&mut self, list: usize, depth: usize, fonts: &[Option<SymbolFont>]) -> Option<String> {
        let list = self.lists.get_mut(list.checked_sub(1)?)?;
        let own = list.levels.get(depth)?;
        let counts = self.counts.entry(list.definition).or_default();
        if std::mem::take(&mut list.restarts[depth]) {
            counts[depth] = None;
        }
        for (at, (count, level)) in counts.iter_mut().zip(&list.levels).enumerate() {
            if at < depth {
                count.get_or_insert(level.start);
            } else if at == depth {
                *count = Some(count.map_or(level.start, |last| last.saturating_add(1)));
            } else if depth < level.restarts_above {
                *count = None;
            }
        }
        if own.format == BULLET {
            return Some(symbols::bullet(own.font.and_then(|font| *fonts.get(font)?), &own.pattern));
        }
        let shown = |ch: char| match list.levels.get(ch as usize) {
            Some(level) => {
                let format = if own.is_legal { "decimal" } else { format_name(level.format) };
                numerals::write(counts[ch as usize].unwrap_or(level.start), format)
            }
            None => ch.to_string(),
        };
        Some(own.pattern.chars().map(shown).collect())
    }
}

impl List {
    fn read_override(&mut self, table: &mut Scanner) -> Option<()> {
        let start = table.u32()? as usize;
        let flags = table.u32()?;
        let depth = flags as usize & 0xf;
        let replacement = if flags & 0x20 == 0 { None } else { Some(level(table)?) };
        if let Some(own) = self.levels.get_mut(depth) {
            self.restarts[depth] = flags & 0x10 != 0;
            match replacement {
                Some(replacement) => *own = replacement,
                None if self.restarts[depth] => own.start = start,
                None => {}
            }
        }
        Some(())
    }
}

fn definitions(mut table: Scanner) -> Option<HashMap<u32, Vec<Level>>> {
    let count = usize::from(table.u16()?);
    let headers = table.take(count * 28)?.chunks(28);
    let definition = |header: &[u8]| {
        let count = if header[26] & 1 == 0 { LEVELS } else { 1 };
        Some((header.u32_at(0)?, (0..count).map(|_| level(&mut table)).collect::<Option<_>>()?))
    };
    headers.map(definition).collect()
}

fn level(table: &mut Scanner) -> Option<Level> {
    let header = table.take(28)?;
    let _indents = table.take(header[25].into())?;
    let font = font_in(table.take(header[24].into())?);
    Some(Level {
        start: header.size_at(0)?,
        format: header[4],
        is_legal: header[5] & 4 != 0,
        restarts_above: if header[5] & 8 == 0 { LEVELS } else { header[26].into() },
        pattern: table.string()?.chars().take(MAX_PATTERN_CHARS).collect(),
        font,
    })
}

/// The name that a `.docx` file gives to the format with this number ([MS-OSHARED] 2.2.1.3).
fn format_name(format: u8) -> &'static str {
    match format {
        1 => "upperRoman",
        2 => "lowerRoman",
        3 => "upperLetter",
        4 => "lowerLetter",
        5 => "ordinal",
        11 | 35 | 37 | 39 => "chineseCounting",
        18 | 28 => "decimalEnclosedCircle",
        22 => "decimalZero",
        58 => "russianLower",
        59 => "russianUpper",
        BULLET | 255 => "none",
        _ => "decimal",
    }
}
