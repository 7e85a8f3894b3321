//! Generates tiny PDFs and checks what is read from them.

mod marks;
mod tables;

use hayro_font::StandardFont;
use reigner_sdk::{Loader, Source, json};

use crate::Pdf;
use crate::read::{Contents, read};

/// Fonts: `R` regular, `B` bold, `U` whose codes are UTF-16, `V` the same set vertically, and `X` with no map.
fn pdf(page_entries: &str, pages: &[String]) -> Vec<u8> {
    let simple =
        |name: &str| format!("<</Type/Font/Subtype/Type1/BaseFont/{name}/Encoding/WinAnsiEncoding>>");
    let composite = |entries: &str| {
        format!(
            "<</Type/Font/Subtype/Type0/BaseFont/Any{entries}/DescendantFonts[<</Type/Font/Subtype/CIDFontType2\
             /BaseFont/Any/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>>>]>>"
        )
    };
    let fonts = format!(
        "/R{}/B{}/U{}/V{}/X{}",
        simple("Helvetica"),
        simple("Helvetica-Bold"),
        composite("/Encoding/Identity-H/ToUnicode 3 0 R"),
        composite("/Encoding/Identity-V/ToUnicode 3 0 R"),
        composite("/Encoding/Identity-H"),
    );
    let ranges: String = (0..=0xff)
        .map(|high| format!("<{high:02x}00><{high:02x}ff><{high:02x}00>\n"))
        .filter(|range| !range.starts_with("<d"))
        .collect();
    let kids: String = (0..pages.len()).map(|index| format!("{} 0 R ", 4 + 2 * index)).collect();
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!(
            "<</Type/Pages/Kids[{kids}]/Count {}/MediaBox[0 0 600 800]/Resources<</Font<<{fonts}>>>>>>",
            pages.len()
        ),
        stream(
            "",
            &format!(
                "begincmap 1 begincodespacerange <0000><ffff> endcodespacerange 240 beginbfrange {ranges} endbfrange endcmap"
            ),
        ),
    ];
    for content in pages {
        objects.push(format!("<</Type/Page/Parent 2 0 R/Contents {} 0 R{page_entries}>>", objects.len() + 2));
        objects.push(stream("", content));
    }
    let mut file = "%PDF-1.7\n".to_owned();
    let mut xref = String::new();
    for (number, object) in (1..).zip(&objects) {
        xref += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let size = objects.len() + 1;
    let at = file.len();
    format!("{file}xref\n0 {size}\n0000000000 65535 f \n{xref}trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{at}\n%%EOF\n").into()
}

fn stream(entries: &str, data: &str) -> String {
    format!("<<{entries}/Length {}>>\nstream\n{data}\nendstream", data.len())
}

/// A file of one page, with more objects, numbered from 6.
fn with_objects(page_entries: &str, content: &str, objects: &[String]) -> String {
    let numbered = (6..).zip(objects).map(|(number, object)| format!("{number} 0 obj\n{object}\nendobj\n"));
    let file = String::from_utf8(pdf(page_entries, &[content.into()])).unwrap();
    file.replacen("xref", &(numbered.collect::<String>() + "xref"), 1)
}

const HELVETICA: &str = "/Font<</R<</Subtype/Type1/BaseFont/Helvetica>>>>";
const PICTURE: &str = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID x EI Q";

/// Draws `text` with its baseline `y` points from the top.
fn set(font: &str, size: u32, x: f32, y: f32, text: &str) -> String {
    let digits = if matches!(font, "R" | "B") { 2 } else { 4 };
    let codes: String = text.encode_utf16().map(|code| format!("{code:0digits$x}")).collect();
    format!("BT /{font} {size} Tf {x} {} Td <{codes}> Tj ET\n", 800.0 - y)
}

fn at(x: f32, y: f32, text: &str) -> String {
    set("R", 10, x, y, text)
}

fn column(x: f32, y: f32, lines: &[&str]) -> String {
    lines.iter().enumerate().map(|(index, line)| at(x, y + 12.0 * index as f32, line)).collect()
}

fn texts(contents: &Contents) -> Vec<&str> {
    contents.blocks.iter().map(|block| block.text.as_str()).collect()
}

#[track_caller]
fn check(page: &[String], expected: &[&str]) {
    assert_eq!(texts(&read(pdf("", &[page.concat()])).unwrap()), expected);
}

#[track_caller]
fn check_failure(file: Vec<u8>, cause: &str) {
    let message = read(file).unwrap_err();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn a_table_drawn_by_columns_keeps_its_rows() {
    let labels =
        ["Proceeds from the sale of barges", "less repairs to the lock gates", "less dredging of the basin"];
    check(
        &[
            column(400.0, 100.0, &["7", "(8)", "9"]),
            column(50.0, 100.0, &labels),
            column(300.0, 100.0, &["1,204", "(96)", "3.5"]),
        ],
        &["|  |  |  |\n| --- | --- | --- |\n| Proceeds from the sale of barges | 1,204 | 7 |\n\
             | less repairs to the lock gates | (96) | (8) |\n| less dredging of the basin | 3.5 | 9 |"],
    );
}

#[test]
fn figures_stay_whole_and_apart() {
    check(&[at(50.0, 100.0, "Tolls"), at(200.0, 100.0, "(412"), at(223.0, 100.0, ")")], &["Tolls  (412)"]);
    check(&[at(50.0, 100.0, "412"), set("R", 6, 66.7, 96.0, "1")], &["412^1"]);
    check(&[at(50.0, 100.0, "Tolls.............. 412")], &["Tolls  412"]);
    check(&[at(50.0, 100.0, "Tolls"), at(200.0, 107.0, "412")], &["Tolls  412"]);
}

#[test]
fn a_wrapped_label_joins_its_figures() {
    check(
        &[column(50.0, 100.0, &["Cash paid for moorings and", "winter storage"]), at(300.0, 106.0, "88")],
        &["Cash paid for moorings and winter storage  88"],
    );
}

#[test]
fn columns_are_read_in_turn_however_they_are_drawn() {
    let left = [
        "The canal was dug by hand over",
        "nine summers and it carried coal",
        "from the pits to the coast until the",
        "railway took all of that trade and",
    ];
    let right = [
        "left the boats to rot at their ropes",
        "while the reeds closed over what",
        "had been the busiest water in the",
        "whole of the northern counties.",
    ];
    let whole = [left, right].concat().join(" ");
    check(&[column(210.0, 100.0, &right), column(50.0, 100.0, &left)], &[&whole]);
    let across = (0..4).map(|row| {
        at(50.0, 100.0 + 12.0 * row as f32, left[row]) + &at(210.0, 100.0 + 12.0 * row as f32, right[row])
    });
    check(&across.collect::<Vec<_>>(), &[&whole]);
}

#[test]
fn only_soft_hyphens_are_mended() {
    let lines = [
        "A well-kept lock needs regular main-",
        "tenance, and this one is a very well-",
        "kept lock, unlike those of the Anglo-",
        "Welsh line, where maintenance lags.",
    ];
    check(
        &[column(50.0, 100.0, &lines)],
        &[
            "A well-kept lock needs regular maintenance, and this one is a very well-kept lock, unlike those of the Anglo-Welsh line, where maintenance lags.",
        ],
    );
}

#[test]
fn ways_of_drawing_do_not_change_the_text() {
    check(&[at(50.0, 100.0, "Mill 1100"), at(50.3, 100.2, "Mill 1100")], &["Mill 1100"]);
    check(&["2 Tc ".into(), at(50.0, 100.0, "Spaced out")], &["Spaced out"]);
    check(&[set("U", 10, 50.0, 100.0, "o\u{fb03}ce")], &["office"]);
    check(&[at(50.0, 100.0, "# of locks")], &["\\# of locks"]);
}

#[test]
fn every_text_instruction_moves_the_pen() {
    let shown = |ops: &str, text: &str| check(&[format!("BT /R 10 Tf 50 700 Td {ops} ET")], &[text]);
    shown("[(To) 40 (lls) -300 (due) -9000 (412)] TJ", "Tolls due  412");
    shown("12 TL (One) Tj T* (Two) Tj (Three) ' 0 0 (Four) \"", "One\nTwo\nThree\nFour");
    shown("(One) Tj 0 -12 TD (Two) Tj T* (Three) Tj", "One\nTwo\nThree");
    shown("(Two) Tj 1 0 0 1 50 712 Tm (One) Tj", "One\nTwo");
    shown("(Two) Tj 0 0 Td 12 Ts (One) Tj", "One\nTwo");
    shown("90 Tw (Tolls 412) Tj", "Tolls  412");
    shown("50 Tz (Tol) Tj (ls) Tj 10.3 0 Td (ter) Tj", "Tollster");
    check(
        &["q 1 0 0 1 0 -24 cm ".into(), at(50.0, 100.0, "Two"), "Q Q ".into(), at(50.0, 112.0, "One")],
        &["One\nTwo"],
    );
}

#[test]
fn forms_and_shown_annotations_are_read_in_their_places() {
    let field = |flags: u32| format!("<</F {flags}/Rect[200 698 240 710]/AP<</N<</On 7 0 R>>>>/AS/On>>");
    let entries = |flags| format!("/Annots[{}]/Resources<<{HELVETICA}/XObject<</F 6 0 R>>>>", field(flags));
    let objects = [
        // It draws itself too.
        stream(
            "/Subtype/Form/BBox[0 0 600 800]/Matrix[1 0 0 1 0 -12]",
            &(at(50.0, 100.0, "Fines") + "/F Do"),
        ),
        stream("/BBox[100 100 180 124]", "BT /R 20 Tf 100 104 Td (412) Tj ET"),
    ];
    for (flags, text) in [(4, "Tolls  412\nFines"), (2, "Tolls\nFines")] {
        let file = with_objects(&entries(flags), &format!("/F Do {}", at(50.0, 100.0, "Tolls")), &objects);
        assert_eq!(texts(&read(file.into()).unwrap()), [text]);
    }
}

#[test]
fn what_was_typed_is_read_though_nothing_draws_it() {
    let objects = [stream("/BBox[0 0 9 9]", "/Tx BMC EMC"), "<</V(412)>>".into()];
    for (field, text) in [
        ("/Subtype/Widget/V(412)", "Tolls  412"),
        ("/Subtype/Widget/Parent 7 0 R/AP<</N 6 0 R>>", "Tolls  412"),
        ("/Subtype/FreeText/Contents(412)", "Tolls  412"),
        ("/Subtype/Widget/V(412)/Ff 8192", "Tolls"),
        ("/Subtype/Link/Contents(412)", "Tolls"),
    ] {
        // Deleted annotations come first.
        let entries = format!("/Annots[null 99 0 R<<{field}/Rect[200 696 240 712]>>]");
        let file = with_objects(&entries, &at(50.0, 100.0, "Tolls"), &objects);
        assert_eq!(texts(&read(file.into()).unwrap()), [text], "{field}");
    }
}

#[test]
fn a_malformed_instruction_is_passed_over_or_named() {
    let page = |fault: &str| format!("{}{fault} {}", at(50.0, 100.0, "Tolls"), at(50.0, 112.0, "Fines"));
    let contents = read(pdf("", &[page("1e-05 650 l nan 650 l 1 re")])).unwrap();
    assert_eq!((texts(&contents), contents.warnings.len()), (vec!["Tolls\nFines"], 0));
    let contents = read(pdf("", &[page("(never closed")])).unwrap();
    assert_eq!(texts(&contents), ["Tolls"]);
    assert!(contents.warnings[0].contains("page 1 has unreadable text: the content is damaged"));
}

#[test]
fn hidden_layers_are_left_out() {
    let entries = format!(
        "/Annots[<</Subtype/FreeText/Contents(Remark)/OC 7 0 R/Rect[0 0 90 20]>><</AP<</N 8 0 R>>/Rect[0 0 600 800]>>]\
         /Resources<<{HELVETICA}/XObject<</F 8 0 R>>/Properties<</On 6 0 R/Off 7 0 R\
         /Any<</Type/OCMD/OCGs[6 0 R 7 0 R]>>/All<</Type/OCMD/OCGs[6 0 R 7 0 R]/P/AllOn>>>>>>"
    );
    let lines = [("On", 100.0), ("Off", 106.0), ("Any", 112.0), ("All", 118.0)]
        .map(|(name, y)| format!("/OC/{name} BDC /P BMC {} EMC EMC ", at(50.0, y, name)));
    let form = stream("/Subtype/Form/BBox[0 0 600 800]/OC 7 0 R", &at(50.0, 124.0, "Form"));
    let file = with_objects(
        &entries,
        &(lines.concat() + "/F Do"),
        &["<</Type/OCG>>".into(), "<</Type/OCG>>".into(), form],
    );
    for default in ["/OFF[7 0 R]", "/BaseState/OFF/ON[6 0 R]"] {
        let file =
            file.replace("/Catalog", &format!("/Catalog/OCProperties<</OCGs[6 0 R 7 0 R]/D<<{default}>>>>"));
        assert_eq!(texts(&read(file.into()).unwrap()), ["On\nAny"]);
    }
}

#[test]
fn a_missing_font_is_guessed_only_for_ascii() {
    check(&["BT /Lost 10 Tf 50 700 Td (Tolls) Tj ET".into()], &["Tolls"]);
    let contents = read(pdf("", &["BT /Lost 10 Tf 50 700 Td <8a41e2> Tj ET".into()])).unwrap();
    assert_eq!((contents.blocks.len(), contents.ocr_pages), (0, vec![1]));
}

#[test]
fn a_code_cut_short_does_not_spoil_the_next() {
    check(
        &["BT /U 10 Tf 50 100 Td <00> Tj ET ".into(), set("U", 10, 50.0, 100.0, "Lock-keeper")],
        &["Lock-keeper"],
    );
}

#[test]
fn rotation_does_not_change_the_text() {
    let table = at(50.0, 100.0, "Tolls") + &at(200.0, 100.0, "412") + &at(50.0, 112.0, "Fines");
    for rotate in [0, 90, 180, 270] {
        for turn in ["", "0 1 -1 0 800 0 cm "] {
            let contents = read(pdf(&format!("/Rotate {rotate}"), &[format!("{turn}{table}")])).unwrap();
            assert_eq!(texts(&contents), ["Tolls  412\nFines"]);
        }
    }
}

#[test]
fn other_scripts_come_out_in_reading_order() {
    check(&[set("U", 10, 50.0, 100.0, "םימ 1,250 םולש")], &["שלום 1,250 מים"]);
    check(
        &[set("U", 10, 50.0, 100.0, "运河全长三十公里沿途共有船闸"), set("U", 10, 50.0, 112.0, "九座。")],
        &["运河全长三十公里沿途共有船闸九座。"],
    );
    check(&[set("V", 10, 286.0, 100.0, "九つ"), set("V", 10, 300.0, 100.0, "水門は")], &["水門は\n九つ"]);
}

#[test]
fn an_embedded_font_is_read_through_its_character_collection() {
    let (program, _) = StandardFont::Helvetica.get_font_data();
    let hex: String = (*program).as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    let font = "/Resources<</Font<</J<</Type/Font/Subtype/Type0/BaseFont/ABCDEF+Mincho/Encoding/UniJIS-UCS2-H\
        /DescendantFonts[<</Subtype/CIDFontType0/FontDescriptor<</FontFile3 6 0 R>>\
        /CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 2>>>>]>>>>>>";
    let program = stream("/Filter/ASCIIHexDecode", &format!("{hex}>"));
    let file = with_objects(font, &set("J", 10, 50.0, 100.0, "水門"), &[program]);
    assert_eq!(texts(&read(file.into()).unwrap()), ["水門"]);
}

#[test]
fn titles_are_headings_and_running_lines_are_not() {
    let page = |number: &str, title: String| {
        let body = at(
            50.0,
            140.0,
            "These accounts were drawn up by the treasurer and approved at the spring meeting.",
        );
        set("B", 10, 50.0, 30.0, "Canal Trust") + &title + &body + &set("B", 10, 300.0, 780.0, number)
    };
    let pages = [
        page("Page 1", set("R", 18, 50.0, 100.0, "Accounts")),
        page("Page 2", set("B", 10, 190.0, 100.0, "Statement of Tolls")),
        page("Page 3", set("B", 10, 200.0, 100.0, "Reserves")),
    ];
    let contents = read(pdf("", &pages)).unwrap();
    let headings = contents.blocks.iter().filter(|block| block.text.starts_with("## "));
    let paths: Vec<_> = headings.map(|block| (block.page.unwrap(), block.headings.join(" > "))).collect();
    assert_eq!(
        paths,
        [
            (1, "Accounts".into()),
            (2, "Accounts > Statement of Tolls".into()),
            (3, "Accounts > Reserves".into())
        ]
    );
    assert_eq!(contents.title.as_deref(), Some("Accounts"));
}

#[test]
fn unreadable_pages_go_to_ocr_and_blank_ones_do_not() {
    let pages = [
        PICTURE.into(),
        PICTURE.into(),
        String::new(),
        at(50.0, 100.0, "Tolls"),
        set("X", 10, 50.0, 100.0, "lost"),
    ];
    let contents = read(pdf("", &pages)).unwrap();
    assert_eq!((contents.pages, texts(&contents), contents.blocks[0].page), (5, vec!["Tolls"], Some(4)));
    let document = Pdf::load(&Source::default(), pdf("", &pages)).unwrap();
    assert_eq!(document.meta["ocr_pages"], json!([1, 2, 5]));
}

#[test]
fn a_stamped_scan_is_unread_and_keeps_its_stamp() {
    let bilevel = PICTURE.replace("/BPC 8", "/BPC 1");
    let pasted = PICTURE.replace("600 0 0 800 0 0", "460 0 0 640 70 80");
    let notice = "Case 24-118, document 7, filed 3 March 2024, page 2 of 9. Produced in confidence to the other \
        party, and not to be copied without leave of the court.";
    let turned = |matrix: &str, text: &str| format!("BT /R 1 Tf {matrix} Tm ({text}) Tj ET");
    for (picture, stamp, words) in [
        (PICTURE, at(480.0, 785.0, "CANAL-0004417"), "CANAL-0004417"),
        (PICTURE, set("R", 6, 20.0, 20.0, notice), notice),
        (PICTURE, at(300.0, 300.0, "Eingegangen am 3. Mai"), "Eingegangen am 3. Mai"),
        (PICTURE, set("B", 24, 200.0, 200.0, "RECEIVED 3 MAY 2024"), "RECEIVED 3 MAY 2024"),
        (PICTURE, turned("40 40 -40 40 100 200", "Confidential"), "Confidential"),
        (&bilevel, set("B", 24, 200.0, 200.0, "Eingegangen am 3. Mai"), "Eingegangen am 3. Mai"),
        (&pasted, at(280.0, 780.0, "Page 2 of 9, annex B"), "Page 2 of 9, annex B"),
        (&pasted, turned("0 9 -9 0 20 300", "CANAL-0004417"), "CANAL-0004417"),
    ] {
        for entries in ["", "/Rotate 90"] {
            let contents =
                read(pdf(entries, &[at(50.0, 100.0, "Tolls"), format!("{picture} {stamp}")])).unwrap();
            assert_eq!(contents.ocr_pages, [2], "{words}");
            assert!(texts(&contents)[1].ends_with(words), "{words}");
        }
    }
}

#[test]
fn a_remark_typed_on_a_scan_does_not_make_it_read() {
    let remark = "Ask the keeper about this. ".repeat(8);
    let entries = format!("/Annots[<</Subtype/FreeText/Contents({remark})/Rect[100 400 500 420]>>]");
    assert_eq!(read(pdf(&entries, &[PICTURE.into()])).unwrap().ocr_pages, [1]);
}

#[test]
fn a_page_with_a_picture_and_its_own_text_is_read() {
    let bilevel = PICTURE.replace("/BPC 8", "/BPC 1");
    let figure = PICTURE.replace("600 0 0 800 0 0", "500 0 0 540 50 200");
    let prose = column(80.0, 200.0, &["The keeper opens the gates at dawn and shuts them at dusk."; 4]);
    let short = at(200.0, 300.0, "Signed by the keeper");
    let footer = at(480.0, 785.0, "CANAL-0004417");
    for page in [
        format!("{bilevel} {footer} 3 Tr {prose}"),
        format!("{bilevel} 3 Tr {short}"),
        format!("{short} {bilevel}"),
        format!("{PICTURE} {prose}"),
        format!("{PICTURE} {footer} {}", set("B", 30, 100.0, 300.0, "Annual Report 2024")),
        format!("{PICTURE} {}", set("B", 24, 40.0, 60.0, "EXHIBITION PLANS")),
        format!("{figure} {}", at(100.0, 620.0, "Figure 2. The upper lock")),
        format!("{figure} {}", at(100.0, 715.0, "Figure 2. The upper lock")),
        footer.clone(),
    ] {
        let contents = read(pdf("", std::slice::from_ref(&page))).unwrap();
        assert!(contents.ocr_pages.is_empty() && contents.warnings.is_empty(), "{page}");
    }
}

#[test]
fn failures_name_their_cause() {
    check_failure(Vec::new(), "empty");
    check_failure(b"<html>".into(), "not a PDF");
    check_failure(pdf("", &[String::new()]), "blank");
    let whole = pdf("", &[at(50.0, 100.0, "One"), at(50.0, 100.0, "Two")]);
    for length in (10..whole.len() - 30).step_by(97) {
        check_failure(whole[..length].into(), "truncated");
    }
    let key = "ab".repeat(32);
    let lock = format!("/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{key}>/U<{key}>>>/Root");
    check_failure(String::from_utf8(whole).unwrap().replace("/Root", &lock).into(), "needs a password");
}

#[test]
fn actual_text_stands_for_its_glyphs() {
    let span = |text: &str, drawn: String| format!("/Span<</ActualText{text}>>BDC /P BMC {drawn} EMC EMC ");
    let ligature = span("(ti)", set("X", 10, 67.0, 100.0, "a"));
    check(&[at(50.0, 100.0, "Sec"), ligature, at(77.0, 100.0, "on")], &["Section"]);
    check(&[span("<feff05de05d905dd002000310032>", set("X", 10, 50.0, 100.0, "abcdef"))], &["מים 12"]);
    check(&[span("(y)", at(47.0, 100.0, " ")), at(50.0, 100.0, "y")], &["y"]);
    check(&[span("(Other)", column(50.0, 100.0, &["One", "Two"]))], &["One\nTwo"]);
}

#[test]
fn a_hole_in_a_word_is_named_and_a_bullet_is_not() {
    let prose = at(50.0, 200.0, "The keeper opens the gates at dawn and shuts them at dusk.");
    let page = |x: f32, lost: &str| prose.clone() + &at(50.0, 100.0, "Sec") + &set("X", 10, x, 100.0, lost);
    let contents = read(pdf("", &[page(67.0, "a"), page(20.0, "a"), page(200.0, "abc")])).unwrap();
    let subjects: Vec<_> = contents.warnings.iter().filter_map(|warning| warning.split(':').next()).collect();
    assert_eq!(subjects, ["pages 1, 3 have a few unreadable characters"]);
}

#[test]
fn a_korean_word_is_mended_at_a_line_end() {
    let page = |lines: [&str; 3]| [0, 1, 2].map(|at| set("U", 10, 50.0, 100.0 + 12.0 * at as f32, lines[at]));
    check(
        &page(["수문은 매일 아침 열리고 관리", "인은 배가 지나갈 때마다 꼭 ", "장부를 씁니다."]),
        &["수문은 매일 아침 열리고 관리인은 배가 지나갈 때마다 꼭 장부를 씁니다."],
    );
    check(
        &page(["수문은 매일 아침 열리고 관리", "인은 배가 지나갈 때마다 매번", "관리인 장부를 씁니다."]),
        &["수문은 매일 아침 열리고 관리인은 배가 지나갈 때마다 매번 관리인 장부를 씁니다."],
    );
}

#[test]
fn too_many_pages_are_refused() {
    check_failure(pdf("", &vec![String::new(); 5_001]), "5001 pages, and the limit is 5000");
}

#[test]
fn a_headings_stray_letter_joins_a_word_that_the_document_uses() {
    let body = "The keeper sends a report to the trust at the end of each month.";
    for (drawn, read) in [("Toll Repor t", "## Toll Report"), ("Toll Class b", "## Toll Class b")] {
        check(&[set("B", 16, 50.0, 100.0, drawn), at(50.0, 140.0, body)], &[read, body]);
    }
}
