//! Groups whose first control word sends their text somewhere else: notes, fields, headers, text boxes and so on.

use std::mem::{replace, take};

use reigner_blocks::inline::Style;
use reigner_blocks::symbols;
use reigner_prose::{Item, RowShape, form_value};

use crate::reader::{Layout, Reader, Run};
use crate::tables;
use crate::tokens::Token;

/// Notes and text boxes that are nested deeper are read as a part of the one around them.
const MAX_FLOW_DEPTH: usize = 16;

/// What is to be done when a group closes.
pub enum Group {
    Plain,
    Flow(Place),
    Capture(Target),
    Field,
    FieldCode,
    Form,
    /// The shape of a nested table's row. It holds that of the outer row.
    NestedRow(RowShape),
    /// A part of an equation, with the text that ends it.
    Math(&'static str),
}

#[derive(Clone, Copy)]
pub enum Place {
    Header,
    Footer,
    Note,
    Comment,
    TextBox,
}

#[derive(Clone, Copy)]
pub enum Target {
    Label,
    CommentAuthor,
    Choice,
    Title,
    Author,
}

/// The form field being read.
#[derive(Default)]
pub struct Form {
    pub kind: i32,
    pub state: Option<usize>,
    pub default_state: usize,
    choices: Vec<String>,
}

impl Reader<'_> {
    /// Looks at how the group that was just opened starts.
    pub fn open_group(&mut self) {
        let mut ahead = self.tokens.clone();
        let mut first = ahead.next();
        // A star says that a reader which does not know the group must pass over it.
        let is_optional = first == Some(Token::Word("*", None));
        if is_optional {
            first = ahead.next();
        }
        let Some(Token::Word(word, _)) = first else { return };
        let before = replace(&mut self.tokens, ahead);
        match self.destination(word) {
            Some(group) => {
                if let Some((_, own)) = self.groups.last_mut() {
                    *own = group;
                }
            }
            None if is_optional => self.tokens.skip_group(),
            None => self.tokens = before,
        }
    }

    /// Starts the kind of group that `word` names, if it names one.
    fn destination(&mut self, word: &str) -> Option<Group> {
        match word {
            "header" | "headerl" | "headerr" | "headerf" => return Some(self.begin_flow(Place::Header)),
            "footer" | "footerl" | "footerr" | "footerf" => return Some(self.begin_flow(Place::Footer)),
            "footnote" => return Some(self.begin_flow(Place::Note)),
            "annotation" => return Some(self.begin_flow(Place::Comment)),
            "shptxt" | "dptxbxtext" => return Some(self.begin_flow(Place::TextBox)),
            "listtext" | "pntext" => return Some(self.begin_capture(Target::Label)),
            "atnauthor" => return Some(self.begin_capture(Target::CommentAuthor)),
            "ffl" => return Some(self.begin_capture(Target::Choice)),
            "title" => return Some(self.begin_capture(Target::Title)),
            "author" => return Some(self.begin_capture(Target::Author)),
            "field" => {
                self.flow.story.begin_field();
                return Some(Group::Field);
            }
            "fldinst" => return Some(Group::FieldCode),
            "formfield" => return Some(Group::Form),
            "nesttableprops" => return Some(Group::NestedRow(take(&mut self.flow.row))),
            "fonttbl" => self.fonts = tables::fonts(&mut self.tokens),
            "stylesheet" => self.heading_styles = tables::heading_styles(&mut self.tokens),
            // The properties other than the title and the author are captured, and then dropped.
            "info" => self.state.is_captured = true,
            "htmltag" if self.html.is_some() => self.state.is_rtf_only = false,
            // Its first group is a copy of the second for readers that know no Unicode.
            "upr" => {
                self.tokens.next();
                self.tokens.skip_group();
                self.tokens.next();
            }
            "pict" | "shppict" => {
                self.prose.unread.pictures = true;
                self.tokens.skip_group();
            }
            "objdata" => {
                self.prose.unread.objects = true;
                self.tokens.skip_group();
            }
            // Tables and settings, index entries, and copies for older readers.
            "colortbl" | "listtable" | "listoverridetable" | "revtbl" | "filetbl" | "sp" | "pn" | "xe"
            | "tc" | "ftnsep" | "ftnsepc" | "ftncn" | "aftnsep" | "aftnsepc" | "aftncn" | "nonshppict"
            | "shprslt" | "nonesttables" | "mmathPict" => self.tokens.skip_group(),
            // These may have a star, and hold text.
            "ud" | "shpinst" | "shp" | "do" | "moMath" | "moMathPara" => {}
            // The settings of a part of an equation.
            _ if word.starts_with('m') && word.ends_with("Pr") => self.math_settings(),
            _ => {
                let (open, close) = math_brackets(word)?;
                self.write(open);
                return Some(Group::Math(close));
            }
        }
        Some(Group::Plain)
    }

    /// Of an equation's settings, only an operator's sign is shown.
    fn math_settings(&mut self) {
        let settings = self.tokens.rest_of_group();
        let mut sign = settings.skip_while(|token| *token != Token::Word("mchr", None)).take(3);
        if let Some(Token::Word(_, Some(code))) = sign.find(|token| matches!(token, Token::Word("u", _))) {
            self.write(&String::from_utf16_lossy(&[code as u16]));
        }
    }

    fn begin_flow(&mut self, place: Place) -> Group {
        if self.outer_flows.len() == MAX_FLOW_DEPTH {
            return Group::Plain;
        }
        self.outer_flows.push(take(&mut self.flow));
        self.state.layout = Layout::default();
        // A note is not raised because its mark is.
        self.state.run = Run { is_deleted: self.state.run.is_deleted, ..Run::default() };
        Group::Flow(place)
    }

    fn begin_capture(&mut self, target: Target) -> Group {
        self.captured.clear();
        self.state.is_captured = true;
        Group::Capture(target)
    }

    pub fn close_group(&mut self) {
        self.flush();
        let Some((outside, group)) = self.groups.pop() else { return };
        match group {
            // The last paragraph needs no mark.
            Group::Plain if self.groups.is_empty() => self.end_paragraph(0),
            Group::Plain => {}
            Group::Flow(place) => self.end_flow(place, outside.run),
            Group::Capture(target) => self.end_capture(target),
            Group::Field if outside.run.is_deleted => self.flow.story.drop_field(),
            Group::Field => self.flow.story.end_field(outside.run.style),
            Group::FieldCode => self.flow.story.begin_result(),
            Group::Form => {
                let Form { kind, state, default_state, choices } = take(&mut self.form);
                self.flow.story.set_form_value(form_value(kind, state, default_state, &choices));
            }
            Group::NestedRow(outer) => self.flow.row = outer,
            Group::Math(close) => self.write(close),
        }
        self.state = outside;
    }

    /// `anchor` is the formatting of the place in the outer text that the flow is tied to.
    fn end_flow(&mut self, place: Place, anchor: Run) {
        self.end_paragraph(0);
        let inner = replace(&mut self.flow, self.outer_flows.pop().unwrap_or_default());
        let items = inner.story.finish();
        match place {
            Place::Header => self.prose.headers.extend(items),
            Place::Footer => self.prose.footers.extend(items),
            _ if anchor.is_deleted => self.flow.has_note_number = false,
            Place::Note => self.cite(items, inner.has_note_number, inner.is_endnote, anchor.style),
            Place::Comment => self.flow.story.paragraph.comment(&take(&mut self.comment_author), items),
            Place::TextBox => self.flow.story.paragraph.float(items),
        }
    }

    fn cite(&mut self, note: Vec<Item>, shows_number: bool, is_endnote: bool, style: Style) {
        let is_numbered = take(&mut self.flow.has_note_number) || shows_number;
        let counts = &mut self.note_counts;
        let number = is_numbered.then(|| if is_endnote { counts.endnote() } else { counts.footnote() });
        self.flow.story.paragraph.note(number.as_deref(), note, style);
    }

    fn end_capture(&mut self, target: Target) {
        let text = take(&mut self.captured);
        match target {
            Target::Label => {
                // Word's second bullet is the letter o, and a bullet in an unknown font can be any character.
                let label = text.trim();
                let is_bullet =
                    label.chars().count() == 1 && (label == "o" || !label.contains(char::is_alphanumeric));
                self.flow.label = if is_bullet { symbols::bullet(None, label) } else { text };
            }
            Target::CommentAuthor => self.comment_author = text,
            Target::Choice => self.form.choices.push(text),
            Target::Title => self.title = text,
            Target::Author => self.author = text,
        }
    }
}

/// What is written around a part of an equation, to keep it on one line.
fn math_brackets(word: &str) -> Option<(&'static str, &'static str)> {
    Some(match word {
        "mnum" | "md" => ("(", ")"),
        "mden" => ("/(", ")"),
        "msup" => ("^(", ")"),
        "msub" | "mlim" => ("_(", ")"),
        "mrad" => ("√(", ")"),
        "mdeg" | "mfName" | "mmr" => ("", " "),
        _ => return None,
    })
}
