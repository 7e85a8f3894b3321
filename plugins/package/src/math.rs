//! Writes an Office equation on one line, as in `x=(a+b)/2`.

use crate::Element;

pub fn text(element: &Element) -> String {
    let part = |name| element.at(name).map(text).unwrap_or_default();
    let marked = |mark: &str, name| match part(name) {
        term if term.is_empty() => term,
        term if term.chars().count() == 1 || term.chars().all(|c| c.is_ascii_digit()) => {
            format!("{mark}{term}")
        }
        term => format!("{mark}({term})"),
    };
    let each = |name, between| element.all(name).map(text).collect::<Vec<_>>().join(between);
    let sign = |path, usual| element.value(path).unwrap_or(usual);
    match element.name() {
        "t" => element.text.clone(),
        "del" | "moveFrom" => String::new(),
        "f" if element.value("fPr/type") == Some("noBar") => part("num") + ", " + &part("den"),
        "f" => marked("", "num") + &marked("/", "den"),
        "sSup" | "sSub" | "sSubSup" => part("e") + &marked("_", "sub") + &marked("^", "sup"),
        "sPre" => marked("_", "sub") + &marked("^", "sup") + &part("e"),
        "limLow" => part("e") + &marked("_", "lim"),
        "limUpp" => part("e") + &marked("^", "lim"),
        "rad" => marked("^", "deg") + &marked("√", "e"),
        "nary" => {
            [sign("naryPr/chr", "∫"), &marked("_", "sub"), &marked("^", "sup"), " ", &part("e")].concat()
        }
        "d" => {
            [sign("dPr/begChr", "("), &each("e", sign("dPr/sepChr", "|")), sign("dPr/endChr", ")")].concat()
        }
        "acc" => part("e") + sign("accPr/chr", "\u{302}"),
        "bar" => part("e") + "\u{305}",
        "func" => part("fName") + " " + &part("e"),
        "oMathPara" => element.children.iter().map(text).collect::<Vec<_>>().join(" "),
        "eqArr" => each("e", "; "),
        "m" if element.at("mr").is_some() => each("mr", "; "),
        "mr" => each("e", ", "),
        _ => element.children.iter().map(text).collect(),
    }
}
