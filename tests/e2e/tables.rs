//! CSV files, workbooks and JSON.

use serde_json::{Value, json};

use crate::model::{ScriptedModel, call, say};
use crate::office::{check, links, zip};
use crate::project::Project;

/// Where the host finds `value` in the raw file `name`.
fn cited(project: &Project, name: &str, value: &str) -> Value {
    let source = format!("library/raw/{name}");
    let model = ScriptedModel::start([
        call("register_citation", json!({ "source": source, "locator": {}, "value": value })),
        say("Found."),
    ]);
    project.use_model(&model);
    let run = project.chat("Where?").ok();
    run.events_of("citation").pop().unwrap_or_else(|| panic!("{run:#?}"))
}

#[test]
fn a_csv_file_reads_the_same_however_it_was_saved() {
    let spellings = [
        ("plain.csv", "seed,code,note\nvetch,007,NA\n"),
        ("windows.csv", "\u{feff}seed;code;note\r\nvetch;007;NA\r\n"),
        ("tabs.tsv", "seed\tcode\tnote\nvetch\t007\tNA\n"),
        ("declared.csv", "sep=|\nseed|code|note\nvetch|007|NA\n"),
        ("titled.csv", "Seed store,,\n\n\"seed\",\"code\",\"note\"\n,,\n\"vetch\",\"007\",\"NA\"\n"),
    ];
    let project = Project::with_documents(&spellings);
    for (name, _) in spellings {
        assert_eq!(cited(&project, name, "vetch")["quote"], "| vetch | 007 | NA |", "{name}");
    }
    let origin = &cited(&project, "titled.csv", "vetch")["origin"];
    assert_eq!((&origin["line"], &origin["locator"]["row"]), (&json!(5), &json!(5)));
}

#[test]
fn a_row_deep_in_a_table_is_found_with_its_header_and_cited_by_its_line() {
    let rows: String =
        (0..2000).map(|n| format!("{},{n}\n", if n == 1500 { "vetch" } else { "clover" })).collect();
    let project =
        Project::with_documents(&[("long.csv", &format!("seed,packets\n\"two\nlines\",1\n{rows}"))]);
    let hits = project.search("vetch");
    let snippet = hits[0]["snippet"].as_str().unwrap();
    assert!(snippet.contains("| seed | packets |") && snippet.contains("| vetch | 1500 |"), "{snippet}");
    let origin = &cited(&project, "long.csv", "vetch")["origin"];
    assert_eq!((&origin["line"], &origin["locator"]["row"]), (&json!(1504), &json!(1503)));
}

#[test]
fn an_unclosed_quote_is_named_and_swallows_nothing() {
    let project = Project::new();
    project.write("library/raw/a.csv", "seed,note\nclover,\"sown late\nvetch,early\n");
    project.run(&["ingest"]).ok().says("line 2");
    assert_eq!(cited(&project, "a.csv", "vetch")["quote"], "| vetch | early |");
}

#[test]
fn a_workbooks_cells_read_as_displayed_and_are_cited_by_sheet_and_row() {
    let text = |at: &str, text: &str| format!("<c r='{at}' t='inlineStr'><is><t>{text}</t></is></c>");
    let number = |at: &str, style: u8, value: &str| format!("<c r='{at}' s='{style}'><v>{value}</v></c>");
    let header = [text("A1", "seed"), text("B1", "rate"), text("C1", "cost"), text("D1", "sown")].concat();
    let row =
        [text("A4", "vetch"), number("B4", 1, "0.6512"), number("C4", 2, "1204.5"), number("D4", 3, "45292")];
    let sheet = format!(
        "<worksheet><sheetData><row r='1'>{header}</row><row r='4'>{}</row></sheetData></worksheet>",
        row.concat()
    );
    let workbook = zip(&[
        ("_rels/.rels", &links(&[("officeDocument", "xl/workbook.xml")])),
        ("xl/_rels/workbook.xml.rels", &links(&[("worksheet", "worksheets/sheet1.xml")])),
        (
            "xl/workbook.xml",
            "<workbook xmlns:r='http://schemas.openxmlformats.org/officeDocument/2006/relationships'>\
             <sheets><sheet name='Spring' sheetId='1' r:id='worksheets/sheet1.xml'/></sheets></workbook>",
        ),
        (
            "xl/styles.xml",
            "<styleSheet><numFmts><numFmt numFmtId='164' formatCode='&quot;€&quot;#,##0.00'/></numFmts><cellXfs>\
             <xf numFmtId='0'/><xf numFmtId='9'/><xf numFmtId='164'/><xf numFmtId='14'/></cellXfs></styleSheet>",
        ),
        ("xl/worksheets/sheet1.xml", &sheet),
    ]);
    let project = Project::new();
    project.write("library/raw/seeds.xlsx", &workbook);
    project.write("library/raw/torn.xlsx", &workbook[..workbook.len() / 2]);
    project.run(&["ingest"]).exits(1).says("torn.xlsx: it is damaged");
    let citation = cited(&project, "seeds.xlsx", "65%");
    assert_eq!(citation["quote"], "| vetch | 65% | €1,204.50 | 2024-01-01 |");
    assert_eq!(citation["origin"]["locator"], json!({ "row": 4, "sheet": "Spring" }));
}

#[test]
fn a_workbook_keeps_what_changes_the_meaning_of_its_cells() {
    let text = |text: &str| format!("<c t='inlineStr'><is><t>{text}</t></is></c>");
    let rows = [
        format!("<row>{}{}</row>", text("seed"), text("sacks")),
        format!("<row hidden='1'>{}<c><v>3</v></c></row>", text("rye")),
        "<row><c t='s'><v>0</v></c><c s='1'><v>4</v></c></row>".to_owned(),
        format!("<row>{}<c><f>B2+B3</f><v>0</v></c></row>", text("all")),
    ];
    let workbook = zip(&[
        ("_rels/.rels", &links(&[("officeDocument", "book")])),
        (
            "_rels/book.rels",
            &links(&[("worksheet", "sheet"), ("styles", "styles"), ("sharedStrings", "words")]),
        ),
        ("_rels/sheet.rels", &links(&[("comments", "notes"), ("drawing", "drawing")])),
        ("book", "<workbook><sheet name='Store' r:id='sheet'/><calcPr fullCalcOnLoad='1'/></workbook>"),
        (
            "styles",
            "<s><fonts><font/><font><strike/></font></fonts><cellXfs><xf/><xf fontId='1'/></cellXfs></s>",
        ),
        ("words", "<sst><si><t>oats</t><r><rPr><vertAlign val='superscript'/></rPr><t>1</t></r></si></sst>"),
        ("sheet", &format!("<worksheet><sheetData>{}</sheetData></worksheet>", rows.concat())),
        ("notes", "<comments><comment ref='B3'><text><t>Damp</t></text></comment></comments>"),
        ("drawing", "<wsDr><anchor><sp><p><r><t>In thousands</t></r></p></sp></anchor></wsDr>"),
    ]);
    let expected = "# Store\nIn thousands\n| seed | sacks |\n| --- | --- |\n| ⟦hidden: rye⟧ | ⟦hidden: 3⟧ |\n\
                    | oats^1 | ~~4~~ |\n| all | =B2+B3 |\nComment on B3 (oats^1: ~~4~~): Damp";
    check("xlsx", workbook, expected);
}

#[test]
fn files_in_several_encodings_share_a_folder() {
    let project = Project::new();
    project.write("library/raw/a.csv", b"seed,price\r\nvetch,\xa34\r\n");
    project.write(
        "library/raw/b.csv",
        b"seed,note\r\nrice,\x82\xb1\x82\xea\x82\xcd\x95\xc4\x82\xc5\x82\xb7\r\n",
    );
    project.write("library/raw/c.csv", "seed,price\népeautre,€7\n");
    project.run(&["ingest"]).ok();
    for (query, row) in
        [("vetch", "| vetch | £4 |"), ("rice", "| rice | これは米です |"), ("épeautre", "| épeautre | €7 |")]
    {
        let hits = project.search(query);
        assert!(hits[0]["snippet"].as_str().unwrap().contains(row), "{hits:?}");
    }
}

#[test]
fn json_values_keep_their_path_spelling_and_line() {
    let project = Project::new();
    project.write(
        "library/raw/a.json",
        "{\n  \"bed\": {\n    \"crop\": \"caf\\u00e9\",\n    \"area\": 12.50\n  }\n}\n",
    );
    project.write("library/raw/b.jsonl", "{\"crop\": \"clover\"}\n{oops\n{\"crop\": \"vetch\"}\n");
    project.write("library/raw/c.json", "{\n  \"crop\": ,\n}\n");
    project.write("library/raw/d.json", format!("{}1{}", "[".repeat(5000), "]".repeat(5000)));
    let run = project.run(&["ingest"]).exits(1).prints("2 documents ingested, 2 failed");
    run.says("b.jsonl: it is not valid JSON at line 2")
        .says("c.json: it is not valid JSON at line 2")
        .says("256");

    let area = cited(&project, "a.json", "12.50");
    assert_eq!((&area["quote"], &area["origin"]["line"]), (&json!("bed.area: 12.50"), &json!(4)));
    assert_eq!(cited(&project, "a.json", "café")["origin"]["line"], 3);
    assert_eq!(cited(&project, "b.jsonl", "vetch")["origin"]["line"], 3);
}
