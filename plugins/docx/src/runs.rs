//! The text inside a paragraph.

use reigner_blocks::numerals;
use reigner_package::{Element, graphics, math};
use reigner_sdk::Result;

use crate::body::{Item, Place, Reader};

#[derive(Default)]
pub struct Line {
    pub text: String,
    /// Text boxes and charts, which follow the paragraph that anchors them.
    pub floating: Vec<Item>,
    /// For each open field, whether its code is being read, as opposed to its shown result.
    fields: Vec<bool>,
    script: Option<char>,
}

impl Reader<'_> {
    pub fn inline(&mut self, element: &Element, line: &mut Line, place: Place) -> Result<()> {
        match element.name() {
            "del" | "moveFrom" | "pPr" | "rPr" | "sdtPr" | "rt" => {}
            "fldChar" => field(element, line),
            "t" if line.fields.last() == Some(&true) => {}
            "t" => graphics::append(&mut line.text, &element.text.replace(['\r', '\n'], " "), line.script),
            "tab" | "ptab" => line.text.push(' '),
            "br" | "cr" => line.text.push('\n'),
            "noBreakHyphen" => line.text.push('-'),
            "sym" => line.text.extend(symbol(element)),
            "oMath" | "oMathPara" => line.text += &math::text(element),
            "footnoteReference" | "endnoteReference" | "commentReference" => self.cite(element, line),
            "txbxContent" => line.floating.extend(self.items(element, place)?),
            "textpath" => line.floating.extend(floating(element.attr("string").unwrap_or_default())),
            "chart" | "relIds" => {
                line.floating.extend(floating(&graphics::linked(
                    element,
                    &mut self.package,
                    &self.relations,
                )?));
            }
            "r" if self.styles.hides(element) => {
                element.all("fldChar").for_each(|mark| field(mark, line));
            }
            name => {
                if name == "r" {
                    line.script = match element.value("rPr/vertAlign") {
                        Some("superscript") => Some('^'),
                        Some("subscript") => Some('_'),
                        _ => None,
                    };
                }
                for child in &element.children {
                    self.inline(child, line, place)?;
                }
            }
        }
        Ok(())
    }

    fn cite(&mut self, reference: &Element, line: &mut Line) {
        let kind = reference.name().trim_end_matches("Reference");
        let Some(note) = reference.number("id").and_then(|id| self.notes.remove(&(kind.to_owned(), id)))
        else {
            return;
        };
        if kind == "comment" {
            let author = note.attr("author").filter(|author| !author.is_empty());
            return self
                .cited
                .push((author.map_or("Comment".into(), |author| format!("Comment by {author}")), note));
        }
        if reference.is_set("customMarkFollows") {
            return self.cited.push(("Note".into(), note));
        }
        let count = self.note_counts.entry(kind.to_owned()).or_default();
        *count += 1;
        let label = format!(
            "[^{}]",
            numerals::write(*count, if kind == "endnote" { "lowerRoman" } else { "decimal" })
        );
        line.text += &label;
        self.cited.push((label, note));
    }
}

fn floating(text: &str) -> Option<Item> {
    (!text.trim().is_empty()).then(|| Item::Text(text.to_owned()))
}

fn field(mark: &Element, line: &mut Line) {
    if mark.attr("fldCharType") == Some("begin") {
        line.fields.push(true);
    } else if line.fields.pop().is_some() && mark.attr("fldCharType") == Some("separate") {
        // The result of a field inside another's code is not shown either.
        line.fields.push(line.fields.last() == Some(&true));
    }
    // A form's boxes and menus keep their state here, and have no result.
    if let Some(tick) = mark.at("ffData/checkBox") {
        line.text.push(if tick.switch("checked").or(tick.switch("default")) == Some(true) {
            '☒'
        } else {
            '☐'
        });
    } else if let Some(menu) = mark.at("ffData/ddList") {
        let chosen = menu.all("listEntry").nth(menu.count("result").or(menu.count("default")).unwrap_or(0));
        line.text.extend(chosen.and_then(|entry| entry.attr("val")));
    }
}

/// A character given by its place in a font. Ornaments with no known meaning are left out.
fn symbol(element: &Element) -> Option<char> {
    let code = u32::from_str_radix(element.attr("char")?, 16).ok()?;
    let (font, place) = (element.attr("font").unwrap_or_default(), (code & 0xff) as usize);
    match (font, place) {
        ("Symbol", 0x41..=0x5a) => "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ".chars().nth(place - 0x41),
        ("Symbol", 0x61..=0x7a) => "αβχδεφγηιϕκλμνοπθρστυϖωξψζ".chars().nth(place - 0x61),
        ("Symbol", 0xa0..=0xbb) => "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈".chars().nth(place - 0xa0),
        ("Symbol", 0x20..=0x3f) => char::from_u32(code & 0xff),
        ("Wingdings", 0xfb..=0xfe) => "✗✓☒☑".chars().nth(place - 0xfb),
        ("Wingdings", 0x6f | 0xa8) => Some('☐'),
        ("Wingdings", 0xe0 | 0xe8) => Some('→'),
        _ if code >= 0xf000 || font == "Symbol" || font.contains("dings") => None,
        _ => char::from_u32(code).filter(|c| !c.is_control()),
    }
}
