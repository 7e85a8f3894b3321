//! The text of one shape.

use std::collections::{HashMap, HashSet};

use reigner_blocks::inline::Style;
use reigner_blocks::symbols::{self, SymbolFont};
use reigner_compound::{Bytes, units};
use reigner_prose::{Item, Paragraph, Role};

use crate::formatting::{self, Layout, Numbering, Run, Spans};
use crate::records::Record;

pub const TEXT_HEADER: u16 = 3999;
const WIDE_TEXT: u16 = 4000;
const FORMATTING: u16 = 4001;
const NARROW_TEXT: u16 = 4008;
/// Each points to a `*` that stands for the slide's number, a date, a header or a footer.
const STAND_INS: [u16; 6] = [4056, 4087, 4088, 4089, 4090, 4117];
const ACTION_RANGE: u16 = 4063;
const ACTION: u16 = 4082;
const ACTION_SETTINGS: u16 = 4083;

/// Kinds of text. A body has bullets unless it says otherwise.
const TITLES: [u32; 2] = [0, 6];
const BODIES: [u32; 3] = [1, 7, 8];

const PARAGRAPH_END: u16 = 0x0d;
const LEVELS: usize = 9;

/// What texts refer to by number.
pub struct Resources {
    pub fonts: HashMap<u16, SymbolFont>,
    pub links: HashMap<u32, String>,
}

#[derive(Clone)]
pub struct Text<'a> {
    /// A header, the characters, and then records about them.
    pub records: Vec<Record<'a>>,
    /// The numbered lists that PowerPoint 2000 added, which are stored apart.
    pub numbering: &'a [u8],
}

impl Text<'_> {
    pub fn is_title(&self) -> bool {
        self.is_one_of(&TITLES)
    }

    pub fn items(&self, resources: &Resources, is_hidden: bool) -> Vec<Item> {
        let mut text: Vec<u16> = units(self.body(WIDE_TEXT)).collect();
        text.extend(self.body(NARROW_TEXT).iter().map(|byte| u16::from(*byte)));
        let (layouts, runs) = formatting::read(self.body(FORMATTING), text.len());
        let stand_ins = self.records.iter().filter(|record| STAND_INS.contains(&record.kind));
        let stand_ins: HashSet<usize> = stand_ins.filter_map(|record| record.body.size_at(0)).collect();
        let links = self.links(resources);
        let mut labels = Labels::new(self, &runs);

        let mut items = Vec::new();
        let mut start = 0;
        for line in text.split(|unit| *unit == PARAGRAPH_END) {
            let mut paragraph = Paragraph::default();
            let mut place = start;
            for decoded in char::decode_utf16(line.iter().copied()) {
                let stored = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
                if let Some(address) = links.get(&place) {
                    paragraph.end_link();
                    paragraph.begin_link(address);
                }
                if !stand_ins.contains(&place) {
                    let run = at(&runs, place);
                    // The format cannot strike text.
                    let style = Style { struck: false, hidden: is_hidden, script: run.script };
                    paragraph.push(shown(stored, run, resources).encode_utf8(&mut [0; 4]), style);
                }
                place += stored.len_utf16();
            }
            if !line.is_empty() {
                items.extend(paragraph.finish(&labels.next(at(&layouts, start), start, resources)));
            }
            start += line.len() + 1;
        }
        items
    }

    fn body(&self, kind: u16) -> &[u8] {
        self.records.iter().find(|record| record.kind == kind).map_or(&[], |record| record.body)
    }

    fn is_one_of(&self, kinds: &[u32]) -> bool {
        self.body(TEXT_HEADER).u32_at(0).is_some_and(|kind| kinds.contains(&kind))
    }

    /// The address at each place where a link starts, and an empty one where it ends.
    fn links<'a>(&self, resources: &'a Resources) -> HashMap<usize, &'a str> {
        let mut links = HashMap::new();
        for [action, range] in self.records.array_windows() {
            if action.kind == ACTION
                && range.kind == ACTION_RANGE
                && let Some(id) = action.child(ACTION_SETTINGS).body.u32_at(4)
                && let Some(address) = resources.links.get(&id)
                && let Some((start, end)) = range.body.size_at(0).zip(range.body.size_at(4))
            {
                links.insert(start, address.as_str());
                links.entry(end).or_insert("");
            }
        }
        links
    }
}

fn at<T: Copy + Default>(spans: &Spans<T>, place: usize) -> T {
    spans.get(spans.partition_point(|(end, _)| *end <= place)).map(|(_, own)| *own).unwrap_or_default()
}

fn shown(stored: char, run: Run, resources: &Resources) -> char {
    let font = |number: Option<u16>| resources.fonts.get(&number?);
    let font = match stored {
        '\u{b}' => return '\n',
        ..' ' => return ' ',
        '\u{f000}'..='\u{f0ff}' => font(run.symbol_font).or(font(run.font)),
        _ => font(run.font),
    };
    font.map_or(stored, |font| font.glyph(stored))
}

/// Works out each paragraph's number or bullet.
struct Labels {
    has_bullets: bool,
    numberings: Spans<Option<Numbering>>,
    /// For each depth, the list that is being counted and its last number.
    counts: [Option<(Numbering, usize)>; LEVELS],
}

impl Labels {
    fn new(text: &Text, runs: &Spans<Run>) -> Self {
        let stored = formatting::numberings(text.numbering);
        // A run has only the last four bits of an index, and the indices never fall.
        let mut index = 0;
        let numbering = |(end, run): &(usize, Run)| {
            index += (run.numbering + 16 - index % 16) % 16;
            (*end, stored.get(index).or(stored.get(run.numbering)).copied().flatten())
        };
        let numberings = runs.iter().map(numbering).collect();
        Self { has_bullets: text.is_one_of(&BODIES), numberings, counts: [None; LEVELS] }
    }

    /// `start` is the place of the paragraph's first character.
    fn next(&mut self, layout: Layout, start: usize, resources: &Resources) -> Role {
        let depth = layout.depth.min(LEVELS - 1);
        let last = self.counts[depth];
        self.counts[depth..].fill(None);
        let label = match at(&self.numberings, start) {
            _ if !layout.has_bullet.unwrap_or(self.has_bullets) => String::new(),
            Some(numbering) => {
                let number =
                    last.filter(|(last, _)| *last == numbering).map_or(numbering.start, |(_, last)| last + 1);
                self.counts[depth] = Some((numbering, number));
                numbering.label(number)
            }
            None => {
                let font = layout.bullet_font.and_then(|font| resources.fonts.get(&font).copied());
                symbols::bullet(font, &String::from_utf16_lossy(layout.bullet.as_slice()))
            }
        };
        Role { heading: None, label, depth }
    }
}
