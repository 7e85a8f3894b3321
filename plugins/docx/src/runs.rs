//! The text inside a paragraph.

use reigner_blocks::inline::{Line, Style};
use reigner_blocks::symbols::{self, SymbolFont};
use reigner_blocks::{hidden_markdown, link, numerals};
use reigner_package::{Element, graphics, math};
use reigner_sdk::Result;

use crate::body::{Item, Note, Place, Reader, is_placeholder};
use crate::styles::Look;

/// A paragraph as far as it has been read.
#[derive(Default)]
pub struct Paragraph {
    pub line: Line,
    /// Text boxes and charts, which follow the paragraph that anchors them.
    pub floating: Vec<Item>,
    /// What its style gives to every run.
    pub look: Look,
    /// The run being read, and its style with whatever hides it from outside.
    run: Look,
    style: Style,
    /// The open fields, outermost first.
    fields: Vec<Field>,
    /// The target and the words of the link being read.
    link: Option<(String, Line)>,
}

struct Field {
    code: String,
    /// What is being read is a code, and not the result that is shown.
    is_in_code: bool,
}

impl Paragraph {
    fn push(&mut self, text: &str) {
        self.line.push(text, self.style);
        if let Some((_, words)) = &mut self.link {
            words.push(text, self.style);
        }
    }

    fn is_in_code(&self) -> bool {
        self.fields.last().is_some_and(|field| field.is_in_code)
    }
}

impl Reader<'_> {
    pub fn inline(&mut self, element: &Element, paragraph: &mut Paragraph, place: Place) -> Result<()> {
        match element.name() {
            "del" | "moveFrom" | "pPr" | "rPr" | "sdtPr" | "rt" => {}
            "fldChar" => self.field(element, paragraph),
            "instrText" => paragraph.fields.last_mut().into_iter().for_each(|it| it.code += &element.text),
            "t" if paragraph.is_in_code() => {}
            "t" => paragraph.push(&paragraph.run.draw(&element.text.replace(['\r', '\n'], " "))),
            "tab" | "ptab" => paragraph.push(" "),
            "br" | "cr" => paragraph.push("\n"),
            "noBreakHyphen" => paragraph.push("-"),
            "sym" => paragraph.push(&String::from_iter(symbol(element))),
            "oMath" | "oMathPara" => {
                paragraph.style = Style { hidden: self.is_hidden, ..paragraph.look.style() };
                paragraph.push(&math::text(element));
            }
            "footnoteReference" | "endnoteReference" | "commentReference" => self.cite(element, paragraph),
            "txbxContent" => paragraph.floating.extend(self.items(element, place)?),
            "textpath" => {
                paragraph.floating.extend(self.floating(element.attr("string").unwrap_or_default()))
            }
            "chart" | "relIds" => {
                let text = graphics::linked(element, &mut self.package, &self.relations)?;
                paragraph.floating.extend(self.floating(&text));
            }
            "r" => {
                let look = self.styles.run(element, paragraph.look);
                paragraph.style = Style { hidden: self.is_hidden || look.style().hidden, ..look.style() };
                paragraph.run = look;
                self.hiding(paragraph.style.hidden, |reader| reader.children(element, paragraph, place))?;
            }
            "hyperlink" | "fldSimple" => {
                let target =
                    self.relations.link(element.relation()).or_else(|| hyperlink(element.attr("instr")?));
                let fragment = element.attr("anchor").map(|anchor| format!("#{anchor}")).unwrap_or_default();
                let Some(target) = target else { return self.children(element, paragraph, place) };
                paragraph.link = Some((format!("{target}{fragment}"), Line::default()));
                self.children(element, paragraph, place)?;
                self.end_link(paragraph);
            }
            _ => {
                let hides =
                    is_placeholder(element) || element.at("docPr").is_some_and(|it| it.is_set("hidden"));
                self.hiding(hides, |reader| reader.children(element, paragraph, place))?;
            }
        }
        Ok(())
    }

    fn children(&mut self, parent: &Element, paragraph: &mut Paragraph, place: Place) -> Result<()> {
        parent.children.iter().try_for_each(|child| self.inline(child, paragraph, place))
    }

    pub fn end_link(&mut self, paragraph: &mut Paragraph) {
        self.links.extend(paragraph.link.take().and_then(|(target, words)| link(&words.finish(), &target)));
    }

    fn floating(&self, text: &str) -> Option<Item> {
        let text = if self.is_hidden { hidden_markdown(text) } else { text.to_owned() };
        (!text.trim().is_empty()).then_some(Item::Text(text))
    }

    fn cite(&mut self, reference: &Element, paragraph: &mut Paragraph) {
        let kind = reference.name().trim_end_matches("Reference");
        let Some(element) = reference.number("id").and_then(|id| self.notes.remove(&(kind.to_owned(), id)))
        else {
            return;
        };
        let label = if kind == "comment" {
            None
        } else if reference.is_set("customMarkFollows") {
            Some("Note".to_owned())
        } else {
            let count = self.note_counts.entry(kind.to_owned()).or_default();
            *count += 1;
            let format = if kind == "endnote" { "lowerRoman" } else { "decimal" };
            let label = format!("[^{}]", numerals::write(*count, format));
            paragraph.line.push(&label, Style { script: None, ..paragraph.style });
            Some(label)
        };
        // Word hides the mark of every comment, but not the comment.
        self.cited.push_back(Note { is_hidden: self.is_hidden && label.is_some(), label, element });
    }

    fn field(&mut self, mark: &Element, paragraph: &mut Paragraph) {
        if mark.attr("fldCharType") == Some("begin") {
            paragraph.fields.push(Field { code: String::new(), is_in_code: true });
        } else if let Some(Field { code, .. }) = paragraph.fields.pop() {
            if mark.attr("fldCharType") == Some("separate") {
                if let Some(target) = hyperlink(&code) {
                    paragraph.link = Some((target.to_owned(), Line::default()));
                }
                // The result of a field inside another's code is not shown either.
                paragraph.fields.push(Field { code, is_in_code: paragraph.is_in_code() });
            } else if hyperlink(&code).is_some() {
                self.end_link(paragraph);
            }
        }
        // A form's boxes and menus keep their state here, and have no result.
        if let Some(tick) = mark.at("ffData/checkBox") {
            paragraph
                .push(symbols::check_box(tick.switch("checked").or(tick.switch("default")) == Some(true)));
        } else if let Some(menu) = mark.at("ffData/ddList") {
            let chosen =
                menu.all("listEntry").nth(menu.count("result").or(menu.count("default")).unwrap_or(0));
            paragraph.push(chosen.and_then(|entry| entry.attr("val")).unwrap_or_default());
        }
    }
}

/// The address in a field's code such as `HYPERLINK "https://example.com"`. A link within the document has none.
fn hyperlink(code: &str) -> Option<&str> {
    let arguments = code.trim_start().strip_prefix("HYPERLINK")?.trim_start();
    let target = match arguments.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => arguments.split(' ').next().filter(|word| !word.starts_with('\\')),
    };
    target.filter(|target| !target.is_empty())
}

/// A character given by its place in a font. Ornaments with no known meaning are left out.
fn symbol(element: &Element) -> Option<char> {
    let stored = char::from_u32(u32::from_str_radix(element.attr("char")?, 16).ok()?)?;
    let font = element.attr("font").and_then(SymbolFont::named);
    let drawn = font.map_or(stored, |font| font.glyph(stored));
    Some(drawn).filter(|drawn| !drawn.is_control() && !('\u{f000}'..='\u{f8ff}').contains(drawn))
}
