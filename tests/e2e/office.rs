//! Word documents, presentations and books, each built here from its XML.

use crate::project::Project;

/// A ZIP archive of stored entries.
pub fn zip(parts: &[(&str, &str)]) -> Vec<u8> {
    let (mut file, mut directory) = (Vec::new(), Vec::new());
    for (name, content) in parts {
        let step = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0xedb8_8320);
        let crc = !content.bytes().fold(!0, |crc, byte| (0..8).fold(crc ^ u32::from(byte), step));
        let [crc, size, name_size, offset] =
            [crc, content.len() as u32, name.len() as u32, file.len() as u32].map(u32::to_le_bytes);
        let header = [&[20, 0, 0, 0, 0, 0, 0, 0, 33, 0][..], &crc, &size, &size, &name_size].concat();
        directory.extend([&b"PK\x01\x02\x14\0"[..], &header, &[0; 10], &offset, name.as_bytes()].concat());
        file.extend([&b"PK\x03\x04"[..], &header, name.as_bytes(), content.as_bytes()].concat());
    }
    let count = (parts.len() as u16).to_le_bytes();
    let [size, offset] = [directory.len() as u32, file.len() as u32].map(u32::to_le_bytes);
    [&file[..], &directory, b"PK\x05\x06\0\0\0\0", &count, &count, &size, &offset, &[0; 2]].concat()
}

/// Relationships of these kinds. Each one's id is its target.
pub fn links(targets: &[(&str, &str)]) -> String {
    let link = |(kind, to): &(&str, &str)| {
        let mode = if to.contains("://") { "External" } else { "Internal" };
        format!("<Relationship Id='{to}' Type='x/{kind}' Target='{to}' TargetMode='{mode}'/>")
    };
    format!("<Relationships>{}</Relationships>", targets.iter().map(link).collect::<String>())
}

fn docx(body: &str, parts: &[(&str, &str)]) -> Vec<u8> {
    let top = links(&[("officeDocument", "main.xml")]);
    let own = links(&parts.iter().map(|(name, _)| (*name, *name)).collect::<Vec<_>>());
    let main = format!("<document><body>{body}</body></document>");
    zip(&[&[("_rels/.rels", &*top), ("_rels/main.xml.rels", &own), ("main.xml", &main)], parts].concat())
}

fn paragraph(properties: &str, text: &str) -> String {
    format!("<p><pPr>{properties}</pPr><r><t>{text}</t></r></p>")
}

fn epub(more: &[(&str, &str)]) -> Vec<u8> {
    let book = [
        (
            "META-INF/container.xml",
            "<container><rootfiles><rootfile full-path='b/book.opf'/></rootfiles></container>",
        ),
        (
            "b/book.opf",
            "<package><manifest><item id='a' href='a.html'/><item id='z' href='z%20z.html'/></manifest>\
             <spine><itemref idref='z'/><itemref idref='a'/></spine></package>",
        ),
        (
            "b/a.html",
            "<link rel='stylesheet' href='a.css'/><h1>Ebb</h1><footer>Mud.<i class='x'>Sand.</i></footer>",
        ),
        ("b/a.css", ".x { text-decoration: line-through }"),
        ("b/z z.html", "<head><title/></head><h1>Flood</h1>"),
    ];
    zip(&[&book, more].concat())
}

fn encrypted(part: &str) -> Vec<u8> {
    epub(&[("META-INF/encryption.xml", &format!("<encryption><CipherReference URI='{part}'/></encryption>"))])
}

/// A file of the project's only entity.
fn artifact(project: &Project, name: &str) -> String {
    let entities = project.path("library/artifacts").read_dir().unwrap();
    let file = entities.map(|entity| entity.unwrap().path().join("v1").join(name)).find(|file| file.exists());
    std::fs::read_to_string(file.unwrap()).unwrap()
}

#[track_caller]
pub fn check(extension: &str, bytes: Vec<u8>, expected: &str) -> Project {
    let project = Project::new();
    project.write(&format!("library/raw/a.{extension}"), bytes);
    project.run(&["ingest"]).ok();
    let text = artifact(&project, "source.md").replace('\x0c', "\n");
    assert_eq!(text.lines().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"), expected);
    project
}

#[test]
fn a_document_reads_as_word_shows_it() {
    let item =
        |depth: u8, text| paragraph(&format!("<numPr><ilvl val='{depth}'/><numId val='1'/></numPr>"), text);
    let cell = |properties: &str, text| format!("<tc><tcPr>{properties}</tcPr>{}</tc>", paragraph("", text));
    let text_box = format!("<txbxContent>{}</txbxContent>", paragraph("", "Boxed"));
    let body = [
        paragraph("<pStyle val='Mine'/>", "Moorings"),
        item(0, "Rope"),
        item(1, "Hemp"),
        item(0, "Chain"),
        item(1, "Steel"),
        "<sdt><sdtContent><p><del><r><t>Never </t></r></del><ins><r><t>Fore &amp; </t></r></ins>\
         <r><fldChar fldCharType='begin'/><instrText>REF x</instrText><fldChar fldCharType='separate'/>\
         <t>aft</t><fldChar fldCharType='end'/><footnoteReference id='7'/></r></p></sdtContent></sdt>"
            .to_owned(),
        format!(
            "<p><r><AlternateContent><Choice>{text_box}</Choice><Fallback>{text_box}</Fallback></AlternateContent></r></p>"
        ),
        "<p><oMath><f><num><r><t>a+b</t></r></num><den><r><t>2</t></r></den></f></oMath></p>".to_owned(),
        format!("<tbl><tr>{}{}</tr>", cell("<vMerge val='restart'/>", "Quay"), cell("", "North")),
        format!(
            "<tr>{}<tc><tbl><tr>{}{}</tr></tbl></tc></tr></tbl>",
            cell("<vMerge/>", ""),
            cell("", "x"),
            cell("", "y")
        ),
        "<sectPr><headerReference r:id='header'/></sectPr>".repeat(2),
    ];
    let parts = [
        (
            "styles",
            "<styles><style styleId='K'><name val='Überschrift 2'/></style>\
             <style styleId='Mine'><basedOn val='K'/></style></styles>",
        ),
        (
            "numbering",
            "<numbering><abstractNum abstractNumId='0'><lvl ilvl='0'><start val='3'/><lvlText val='%1.'/></lvl>\
             <lvl ilvl='1'><start val='1'/><numFmt val='lowerLetter'/><lvlText val='%1(%2)'/></lvl></abstractNum>\
             <num numId='1'><abstractNumId val='0'/></num></numbering>",
        ),
        ("footnotes", "<footnotes><footnote id='7'><p><r><t>Astern.</t></r></p></footnote></footnotes>"),
        ("header", "<hdr><p><r><t>Harbour</t></r></p></hdr>"),
    ];
    let expected = "Harbour\n## Moorings\n3. Rope\n  3(a) Hemp\n4. Chain\n  4(a) Steel\nFore & aft[^1]\n\
                    [^1]: Astern.\nBoxed\n(a+b)/2\n| Quay | North |\n| --- | --- |\n| Quay | x, y |";
    assert!(check("docx", docx(&body.concat(), &parts), expected).search("hemp")[0]["page"].is_null());
}

#[test]
fn formatting_that_changes_a_documents_meaning_is_kept() {
    let run = |properties: &str, text: &str| format!("<r><rPr>{properties}</rPr><t>{text}</t></r>");
    let row = |properties: &str, cells: [&str; 2]| {
        let cells = cells.map(|text| format!("<tc>{}</tc>", paragraph("", text)));
        format!("<tr><trPr>{properties}</trPr>{}</tr>", cells.concat())
    };
    let body = [
        format!("<p>{}{}", run("<dstrike/>", "30"), run("", "60 days, 10")),
        format!("{}{}</p>", run("<rStyle val='Up'/>", "6"), run("<rFonts ascii='Symbol'/>", " m")),
        paragraph("<pStyle val='Draft'/>", "Ask for 90."),
        format!("<p><sdt><sdtPr><showingPlcHdr/></sdtPr><sdtContent>{}</sdtContent></sdt>", run("", "Name")),
        "<r><sym font='Wingdings 2' char='F052'/></r>".to_owned(),
        format!(
            "<r><fldSimple instr='HYPERLINK https://quay.example'>{}</fldSimple></r></p>",
            run("", " Chart")
        ),
        paragraph("<pStyle val='Under'/>", "Berths."),
        format!("<tbl>{}{}", row("<tblHeader/>", ["Boat", "Berth"]), row("<tblHeader/>", ["name", "side"])),
        format!("{}</tbl><altChunk r:id='annex'/>", row("", ["Tern", "north"])),
    ];
    let styles = "<styles><style styleId='Up'><rPr><vertAlign val='superscript'/></rPr></style>\
        <style styleId='Unseen'><rPr><vanish/></rPr></style><style styleId='Draft'><basedOn val='Unseen'/></style>\
        <style styleId='Under'><name val='caption'/></style></styles>";
    let parts = [("styles", styles), ("annex", "<html><h2>Annex</h2><s>Closed</s>")];
    let expected = "~~30~~60 days, 10^6 μ\n⟦hidden: Ask for 90.⟧\n⟦hidden: Name⟧☑ Chart\n\
                    [Chart]: https://quay.example\nBerths.\n| Boat | Berth |\n| --- | --- |\n| name | side |\n\
                    | Tern | north |\n## Annex\n~~Closed~~";
    let project = check("docx", docx(&body.concat(), &parts), expected);
    let map: serde_json::Value = serde_json::from_str(&artifact(&project, "source.map.json")).unwrap();
    assert_eq!(map["tables"][0]["header_rows"], 2);
    assert_eq!(map["tables"][0]["caption"], "Berths.");
}

#[test]
fn a_comment_on_the_last_footnote_is_kept() {
    let parts = [
        (
            "footnotes",
            "<footnotes><footnote id='1'><p><r><t>Hemp.</t><commentReference id='2'/></r></p></footnote></footnotes>",
        ),
        ("comments", "<comments><comment id='2'><p><r><t>Or sisal?</t></r></p></comment></comments>"),
    ];
    let body = "<p><r><t>Rope</t><footnoteReference id='1'/></r></p>";
    check("docx", docx(body, &parts), "Rope[^1]\n[^1]: Hemp.\nComment: Or sisal?");
}

#[test]
fn an_embedded_file_is_read_by_its_own_loader() {
    let project = Project::new();
    let embedded = [("word/embeddings/dues.csv", "boat,dues\nTern,40\n")];
    project.write("library/raw/a.docx", docx(&paragraph("", "Rope"), &embedded));
    project.write("library/raw/b.xls", "<html><table><tr><th>boat<th>dues<tr><td>Petrel<td>7</table>");
    project.run(&["ingest"]).ok();
    assert_eq!(project.search("tern")[0]["source"], "library/raw/a.docx/dues.csv");
    assert_eq!(project.search("petrel")[0]["source"], "library/raw/b.xls");
}

#[test]
fn a_comment_or_a_link_does_not_show_a_hidden_cells_words() {
    let cell = |formula: &str, text: &str| format!("<c t='str'>{formula}<v>{text}</v></c>");
    let link = r#"<f>HYPERLINK("https://quay.example","Draft")</f>"#;
    let cells = [cell(link, "Draft"), cell("", "Tern"), cell("", "40")].concat();
    let sheet = format!("<worksheet><col min='1' max='1' hidden='1'/><row>{cells}</row></worksheet>");
    let workbook = zip(&[
        ("_rels/.rels", &links(&[("officeDocument", "main")])),
        ("_rels/main.rels", &links(&[("worksheet", "a")])),
        ("_rels/a.rels", &links(&[("comments", "c")])),
        ("main", "<workbook><sheet name='Dues' r:id='a'/></workbook>"),
        ("a", &sheet),
        ("c", "<comments><comment ref='C1'><text><t>Late</t></text></comment></comments>"),
    ]);
    let expected =
        "# Dues\n| ⟦hidden: Draft⟧ | Tern | 40 |\n| --- | --- | --- |\nComment on C1 (Tern: 40): Late";
    check("xlsx", workbook, expected);

    let content = "<content><body><spreadsheet><table name='Dues'><table-row visibility='collapse'><table-cell>\
        <p><a href='https://quay.example'>Draft</a></p><annotation><p>Late</p></annotation>\
        </table-cell></table-row></table></spreadsheet></body></content>";
    let expected = "# Dues\n| ⟦hidden: Draft⟧ |\n| --- |\n⟦hidden: Comment on A1 (Draft): Late⟧";
    check("ods", zip(&[("content.xml", content)]), expected);
}

#[test]
fn a_slide_reads_as_the_audience_sees_it() {
    let shape = |top: u32, run: &str| {
        format!(
            "<sp><spPr><xfrm><off x='0' y='{top}'/><ext cx='90' cy='9'/></xfrm></spPr><p><r>{run}</r></p></sp>"
        )
    };
    let points = |code: &str, value: &str| {
        format!(
            "<numRef><numCache><formatCode>{code}</formatCode><pt idx='0'><v>{value}</v></pt></numCache></numRef>"
        )
    };
    let shown = [
        shape(40, "<rPr><hlinkClick r:id='https://quay.example'/></rPr><t>Ebb</t>"),
        shape(0, "<rPr strike='sngStrike'/><t>Flood</t>"),
        "<chart r:id='chart'/>".to_owned(),
    ];
    let chart = format!(
        "<c><ser><cat>{}</cat><val>{}</val></ser></c>",
        points("mmm yyyy", "45292"),
        points("0%", "0.4")
    );
    let deck = zip(&[
        ("_rels/.rels", &links(&[("officeDocument", "main")])),
        ("_rels/main.rels", &links(&[("slide", "a"), ("slide", "b")])),
        (
            "_rels/a.rels",
            &links(&[("chart", "chart"), ("comments", "c"), ("hyperlink", "https://quay.example")]),
        ),
        ("main", "<presentation><sldIdLst><sldId r:id='a'/><sldId r:id='b'/></sldIdLst></presentation>"),
        ("a", &format!("<sld>{}</sld>", shown.concat())),
        ("b", &format!("<sld show='0'>{}</sld>", shape(0, "<t>Neap</t>"))),
        ("c", "<cmLst><cm><text>Too slow?</text></cm></cmLst>"),
        ("chart", &chart),
    ]);
    let expected = "~~Flood~~\nEbb\n|  | Jan 2024 |\n| --- | --- |\n|  | 40% |\n[Ebb]: https://quay.example\n\
                    Comment: Too slow?\n# (hidden slide)\n⟦hidden: Neap⟧";
    check("pptx", deck, expected);
}

#[test]
fn slides_are_numbered_in_the_order_of_the_show() {
    let shape =
        |role: &str, text| format!("<sp><nvSpPr><nvPr>{role}</nvPr></nvSpPr>{}</sp>", paragraph("", text));
    let deck = zip(&[
        ("_rels/.rels", &links(&[("officeDocument", "main")])),
        ("_rels/main.rels", &links(&[("slide", "a"), ("slide", "b")])),
        ("_rels/a.rels", &links(&[("notesSlide", "notes")])),
        (
            "main",
            "<presentation><sldIdLst><sldId id='1' r:id='b'/><sldId r:id='a'/></sldIdLst></presentation>",
        ),
        (
            "a",
            &format!(
                "<sld><grpSp>{}</grpSp>{}</sld>",
                shape("", "Neap"),
                shape("<ph type='title'/>", "Tides")
            ),
        ),
        ("b", "<sld><pic><blip/></pic></sld>"),
        (
            "notes",
            &format!(
                "<notes>{}{}</notes>",
                shape("<ph type='body'/>", "Pause."),
                shape("<ph type='sldNum'/>", "2")
            ),
        ),
    ]);
    let project = check("pptx", deck, "# Tides\nNeap\nSpeaker notes: Pause.");
    assert_eq!(project.search("neap")[0]["page"], 2);
    project.run(&["ingest", "--force"]).says("no text on slide 1");
}

#[test]
fn a_book_follows_its_spine_though_its_fonts_are_scrambled() {
    check("epub", encrypted("b/font.otf"), "# Flood\n# Ebb\nMud.~~Sand.~~");
}

#[test]
fn a_bad_file_fails_with_its_cause() {
    let sound = docx(&paragraph("", "Rope"), &[]);
    let stream = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes);
    let names: Vec<String> = (0..50_001).map(|number| number.to_string()).collect();
    let bad = [
        ("a.docx", sound[..sound.len() / 2].to_vec(), "damaged"),
        ("b.docx", b"\xd0\xcf\x11\xe0".iter().copied().chain(stream).collect(), "password"),
        ("c.docx", epub(&[]), "but an EPUB book"),
        ("d.docx", docx("<p/>", &[]), "empty"),
        ("e.docx", docx(&"<sdt>".repeat(300), &[]), "nested"),
        ("f.pptx", b"Plain words".to_vec(), "not a PowerPoint presentation"),
        ("g.epub", encrypted("b/a.html"), "DRM"),
        ("h.epub", zip(&names.iter().map(|name| (&**name, "")).collect::<Vec<_>>()), "entries"),
    ];
    let project = Project::new();
    bad.iter().for_each(|(name, bytes, _)| project.write(&format!("library/raw/{name}"), bytes));
    let said = project.run(&["ingest"]).exits(1).stderr;
    for (name, _, cause) in bad {
        assert!(said.lines().any(|line| line.contains(name) && line.contains(cause)), "{name}: {said}");
    }
}
