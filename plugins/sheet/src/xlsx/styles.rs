//! Cell styles, and text in several fonts.

use std::collections::HashMap;

use reigner_blocks::inline::{Script, Style};
use reigner_blocks::symbols::SymbolFont;
use reigner_package::Element;
use reigner_package::numbers::Format;

use crate::style::{CellStyle, Font, Run};

/// The styles that cells name by index.
pub fn read(root: &Element) -> Vec<CellStyle> {
    let list = |name| root.at(name).map_or(&[][..], |list| &list.children);
    let codes: HashMap<u32, &str> =
        list("numFmts").iter().filter_map(|it| it.number("numFmtId").zip(it.attr("formatCode"))).collect();
    let fonts: Vec<Font> = list("fonts").iter().map(font).collect();
    let style = |style: &Element| {
        let id = style.number("numFmtId");
        let font = style.number("fontId").and_then(|at: usize| fonts.get(at));
        CellStyle {
            format: Format::new(id, id.and_then(|id| codes.get(&id)).copied()),
            font: font.copied().unwrap_or_default(),
        }
    };
    list("cellXfs").iter().map(style).collect()
}

/// From a `font`, or from the properties of a run.
fn font(element: &Element) -> Font {
    let script = match element.value("vertAlign") {
        Some("superscript") => Some(Script::Super),
        Some("subscript") => Some(Script::Sub),
        _ => None,
    };
    Font {
        style: Style { struck: element.switch("strike") == Some(true), hidden: false, script },
        symbols: element.value("name").or(element.value("rFont")).and_then(SymbolFont::named),
    }
}

/// The runs of a shared string, an inline one or a comment, without any guide to their pronunciation.
pub fn runs(string: &Element) -> Box<[Run]> {
    let run = |child: &Element| match child.name() {
        "t" => Some((unescape(&child.text).into(), None)),
        "r" => Some((unescape(child.text_at("t")?).into(), child.at("rPr").map(font))),
        _ => None,
    };
    string.children.iter().filter_map(run).collect()
}

/// Excel writes a character that XML forbids as `_x000D_`.
pub fn unescape(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("_x") {
        plain += before;
        let code = after.get(..5).and_then(|code| u32::from_str_radix(code.strip_suffix('_')?, 16).ok());
        match code.and_then(char::from_u32) {
            Some(escaped) => {
                plain.push(if escaped.is_control() { ' ' } else { escaped });
                rest = &after[5..];
            }
            None => {
                plain += "_x";
                rest = after;
            }
        }
    }
    plain + rest
}
