//! What changes the meaning of words: lines through them, hiding, scripts, ticks, comments and page labels.

use super::*;

#[test]
fn only_a_line_through_words_strikes_them() {
    for (line, text) in [
        ("50 703 m 61 703 l S", "~~30~~ 60 days"),
        ("50 702.5 11 0.6 re f", "~~30~~ 60 days"),
        ("50 698.5 m 61 698.5 l S", "30 60 days"),
        ("0 703 m 600 703 l S", "30 60 days"),
    ] {
        check(&[at(50.0, 100.0, "30 60 days"), line.into()], &[text]);
    }
}

#[test]
fn text_that_cannot_be_seen_is_labelled() {
    let band = "40 690 200 24 re f";
    for (before, after, text) in [
        ("3 Tr".to_owned(), "", "⟦hidden: Tolls⟧"),
        ("1 g".into(), "", "⟦hidden: Tolls⟧"),
        ("0 0 9 9 re W n".into(), "", "⟦hidden: Tolls⟧"),
        (band.into(), "", "⟦hidden: Tolls⟧"),
        (String::new(), band, "⟦hidden: Tolls⟧"),
        (format!("{band} 1 g"), "", "Tolls"),
        (format!("{PICTURE} 3 Tr"), "", "Tolls"),
        // The letters are drawn as a shape.
        ("50 700 m 60 707 l 70 700 l f 3 Tr".into(), "", "Tolls"),
    ] {
        check(&[format!("{before} {} {after}", at(50.0, 100.0, "Tolls"))], &[text]);
    }
}

#[test]
fn boxes_and_their_ticks_are_characters() {
    for (drawn, text) in [("", "☐ Moored"), ("38 700 m 46 708 l 38 708 m 46 700 l S", "☒ Moored")] {
        check(&[format!("38 700 8 8 re S {drawn} "), at(50.0, 100.0, "Moored")], &[text]);
    }
}

#[test]
fn annotations_strike_tick_and_comment() {
    for (annotation, expected) in [
        ("/Subtype/StrikeOut/Rect[49 698 62 709]", &["~~30~~ days"][..]),
        ("/Subtype/Widget/FT/Btn/AS/Yes/Rect[38 700 46 708]", &["☒ 30 days"]),
        ("/Subtype/Widget/FT/Btn/AS/Off/Rect[38 700 46 708]", &["☐ 30 days"]),
        ("/Subtype/Text/T(Ann)/Contents(Now 60)/Rect[0 0 9 9]", &["30 days", "Comment by Ann: Now 60"]),
        ("/Subtype/Highlight/Contents(Why?)/Rect[49 698 62 709]", &["30 days", "Comment on “30”: Why?"]),
    ] {
        let file = pdf(&format!("/Annots[<<{annotation}>>]"), &[at(50.0, 100.0, "30 days")]);
        assert_eq!(texts(&read(file).unwrap()), expected);
    }
}

#[test]
fn symbol_fonts_are_read_as_they_are_drawn() {
    let fonts =
        "/Resources<</Font<</W<</Subtype/TrueType/BaseFont/ABCDEF+Wingdings/Encoding/WinAnsiEncoding>>>>>>";
    assert_eq!(texts(&read(pdf(fonts, &["BT /W 10 Tf 50 700 Td <fe> Tj ET".into()])).unwrap()), ["☑"]);
    let composite = String::from_utf8(pdf("", &["BT /U 10 Tf 50 700 Td <f0fe> Tj ET".into()])).unwrap();
    let named =
        composite.replace("/BaseFont/Any/Encoding", "/BaseFont/Wingdings-Regular-Identity-H/Encoding");
    assert_eq!(texts(&read(named.into()).unwrap()), ["☑"]);
}

#[test]
fn line_numbers_watermarks_and_real_hyphens_leave_a_sentence_whole() {
    let lines = [
        "The keeper shall mend the gate on a long-",
        "term lease and shall do so within the next",
        "30 days of being told of the fault in writing",
        "by the owner of the canal.",
    ];
    let sentence = "The keeper shall mend the gate on a long-term lease and shall do so within the next 30 days of being told of the fault in writing by the owner of the canal.";
    let text = column(80.0, 100.0, &lines);
    check(&[column(50.0, 100.0, &["1", "2", "3", "4"]), text.clone()], &[sentence]);
    check(&[set("R", 40, 100.0, 124.0, "DRAFT"), text], &[sentence, "DRAFT"]);
}

#[test]
fn a_page_has_its_given_label_or_else_the_printed_one() {
    let pages = ["F-7", "F-8", "1999"].map(|footer| at(50.0, 100.0, "Tolls") + &at(300.0, 780.0, footer));
    let file = String::from_utf8(pdf("", &pages)).unwrap();
    for (labels, expected) in [
        ("0<</S/D>>", json!(["F-7", "F-8", null])),
        ("0<</S/r>>1<</S/D/P(A-)/St 4>>", json!(["i", "A-4", "A-5"])),
    ] {
        let file = file.replace("/Catalog", &format!("/Catalog/PageLabels<</Nums[{labels}]>>"));
        let blocks = read(file.into()).unwrap().blocks;
        let found: Vec<_> =
            blocks.iter().filter(|it| it.text == "Tolls").map(|it| it.locator.get("page_label")).collect();
        assert_eq!(json!(found), expected);
    }
}

#[test]
fn the_placeholder_of_a_dynamic_form_is_refused() {
    let file = String::from_utf8(pdf("", &[at(50.0, 100.0, "Please wait")])).unwrap();
    check_failure(file.replace("/Catalog", "/Catalog/NeedsRendering true/AcroForm<</XFA[]>>").into(), "XFA");
}
