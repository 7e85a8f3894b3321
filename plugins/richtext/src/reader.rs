//! The reader's state, and how text reaches the page. `words` and `groups` have what control words do to them.

use std::collections::HashMap;
use std::mem::take;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use reigner_blocks::inline::Style;
use reigner_blocks::{one_line, symbols};
use reigner_package::damaged;
use reigner_prose::{CellShape, NoteCounts, Prose, Role, RowShape, Story};
use reigner_sdk::{Document, Result};

use crate::groups::{Form, Group};
use crate::tables::Font;
use crate::tokens::{Token, Tokens};

const MAX_GROUP_DEPTH: usize = 1_000;

/// What a closing brace restores.
#[derive(Clone, Copy, Default)]
pub struct State {
    pub run: Run,
    pub layout: Layout,
    /// How many characters follow each `\u`, for readers that know no Unicode.
    pub fallback_length: usize,
    /// Whether text goes to `Reader::captured`, and not to the page.
    pub is_captured: bool,
    /// In wrapped HTML, whether text is only there for readers of RTF.
    pub is_rtf_only: bool,
}

/// The formatting of characters.
#[derive(Clone, Copy, Default)]
pub struct Run {
    pub style: Style,
    pub font: Option<i32>,
    pub is_deleted: bool,
}

/// The formatting of a paragraph.
#[derive(Clone, Copy, Default)]
pub struct Layout {
    pub style: i32,
    /// From 0. The tenth level is body text.
    pub outline_level: Option<usize>,
    pub list_depth: usize,
    pub table_depth: usize,
}

/// The body, or a note, a header or a text box.
#[derive(Default)]
pub struct Flow {
    pub story: Story,
    /// The number or bullet of the paragraph being read.
    pub label: String,
    pub row: RowShape,
    pub cell: CellShape,
    /// Whether the note that comes next is marked by its number.
    pub has_note_number: bool,
    pub is_endnote: bool,
}

pub struct Reader<'a> {
    pub tokens: Tokens<'a>,
    pub state: State,
    /// For each open group, the state outside it and what it holds.
    pub groups: Vec<(State, Group)>,
    pub flow: Flow,
    pub outer_flows: Vec<Flow>,

    pub encoding: &'static Encoding,
    pub fonts: HashMap<i32, Font>,
    pub default_font: i32,
    pub heading_styles: HashMap<i32, usize>,
    /// RTF has no UTF-8, but programs that fill in a template write it all the same.
    is_utf8: bool,

    /// Text that is not yet decoded, since one character can take several escapes.
    bytes: Vec<u8>,
    units: Vec<u16>,
    fallback_left: usize,

    pub captured: String,
    pub form: Form,
    pub note_counts: NoteCounts,
    pub comment_author: String,
    pub title: String,
    pub author: String,
    pub prose: Prose,
    /// If present, all text is added to it, and none to `prose`.
    pub html: Option<String>,
    is_cut_short: bool,
}

impl<'a> Reader<'a> {
    pub fn new(rtf: &'a [u8], html: Option<String>) -> Self {
        let start = rtf.iter().position(|byte| *byte == b'{').unwrap_or(0);
        Self {
            tokens: Tokens(&rtf[start..]),
            state: State { fallback_length: 1, ..State::default() },
            groups: Vec::new(),
            flow: Flow::default(),
            outer_flows: Vec::new(),
            encoding: WINDOWS_1252,
            fonts: HashMap::new(),
            default_font: 0,
            heading_styles: HashMap::new(),
            is_utf8: str::from_utf8(rtf).is_ok(),
            bytes: Vec::new(),
            units: Vec::new(),
            fallback_left: 0,
            captured: String::new(),
            form: Form::default(),
            note_counts: NoteCounts::default(),
            comment_author: String::new(),
            title: String::new(),
            author: String::new(),
            prose: Prose::default(),
            html,
            is_cut_short: false,
        }
    }

    pub fn run(mut self) -> Result<Self> {
        while let Some(token) = self.tokens.next() {
            match token {
                Token::Open if self.groups.len() == MAX_GROUP_DEPTH => {
                    return Err(damaged(format!("its groups are nested more than {MAX_GROUP_DEPTH} deep")));
                }
                Token::Open => {
                    self.flush();
                    self.groups.push((self.state, Group::Plain));
                    self.open_group();
                }
                Token::Close => self.close_group(),
                Token::Word("u", Some(unit)) => {
                    self.flush_bytes(None);
                    // Units above 32767 are usually written as negative numbers.
                    self.units.push(unit as u16);
                    self.fallback_left = self.state.fallback_length;
                }
                // Some writers repeat `\uc` between the halves of a surrogate pair.
                Token::Word("uc", length) => self.state.fallback_length = length.unwrap_or(1).max(0) as usize,
                Token::Word(word, number) => {
                    self.flush();
                    self.word(word, number);
                }
                Token::Byte(byte) => self.add(&[byte]),
                Token::Text(text) if self.is_utf8 && !text.is_ascii() => {
                    self.flush_bytes(None);
                    self.add(text);
                    self.flush_bytes(Some(UTF_8));
                }
                Token::Text(text) => self.add(text),
            }
        }
        self.is_cut_short = !self.groups.is_empty();
        while !self.groups.is_empty() {
            self.close_group();
        }
        self.flush();
        Ok(self)
    }

    pub fn into_document(mut self) -> Result<Document> {
        self.prose.body = self.flow.story.finish();
        if self.is_cut_short && self.prose.body.is_empty() {
            return Err(damaged("it is cut short"));
        }
        let mut document = self.prose.finish()?;
        let stated = |text: &str| Some(one_line(text)).filter(|text| !text.is_empty());
        document.title = document.title.or(stated(&self.title));
        document.meta.extend(stated(&self.author).map(|author| ("author".into(), author.into())));
        if self.is_cut_short {
            document.warnings.push("it is cut short, so its end may be missing. Get another copy.".into());
        }
        Ok(document)
    }

    fn add(&mut self, text: &[u8]) {
        let skipped = self.fallback_left.min(text.len());
        self.fallback_left -= skipped;
        if skipped < text.len() {
            self.flush_units();
            self.bytes.extend(&text[skipped..]);
        }
    }

    /// Writes the text so far, before the formatting changes.
    pub fn flush(&mut self) {
        self.fallback_left = 0;
        self.flush_units();
        self.flush_bytes(None);
    }

    fn flush_units(&mut self) {
        if !self.units.is_empty() {
            let text = String::from_utf16_lossy(&take(&mut self.units));
            self.write_in_font(&text);
        }
    }

    fn flush_bytes(&mut self, encoding: Option<&'static Encoding>) {
        if self.bytes.is_empty() {
            return;
        }
        let bytes = take(&mut self.bytes);
        let font = self.font();
        if font.symbols.is_some() && encoding.is_none() {
            self.write_in_font(&encoding_rs::mem::decode_latin1(&bytes));
        } else {
            // Careless writers leave every font Western, but no Western word has four accented letters in a row.
            let is_western = !bytes.windows(4).any(|four| four.iter().all(|byte| !byte.is_ascii()));
            let of_font = font.encoding.filter(|encoding| *encoding != WINDOWS_1252 || is_western);
            let encoding = encoding.or(of_font).unwrap_or(self.encoding);
            self.write_in_font(&encoding.decode_without_bom_handling(&bytes).0);
        }
    }

    fn font(&self) -> Font {
        self.fonts.get(&self.state.run.font.unwrap_or(self.default_font)).copied().unwrap_or_default()
    }

    fn write_in_font(&mut self, text: &str) {
        // A field's code is not drawn, whatever its font.
        let is_drawn = self.html.is_none() && !self.flow.story.is_in_code();
        let text = text.replace(|ch: char| ch.is_ascii_control() && ch != '\t', "");
        self.write(&symbols::decode(self.font().symbols.filter(|_| is_drawn), &text));
    }

    pub fn write(&mut self, text: &str) {
        match &mut self.html {
            _ if self.state.is_captured => self.captured += text,
            Some(html) if !self.state.is_rtf_only => *html += text,
            None if !self.state.run.is_deleted => self.flow.story.text(text, self.state.run.style),
            _ => {}
        }
    }

    pub fn end_paragraph(&mut self, table_depth: usize) {
        let layout = self.state.layout;
        let styled = self.heading_styles.get(&layout.style).copied();
        let heading = styled.or(layout.outline_level.map(|level| level + 1)).filter(|level| *level <= 9);
        let role = Role { heading, label: take(&mut self.flow.label), depth: layout.list_depth };
        self.flow.story.end_paragraph(&role, table_depth);
    }
}
