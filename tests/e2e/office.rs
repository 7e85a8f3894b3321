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
fn links(targets: &[(&str, &str)]) -> String {
    let link = |(kind, to): &(&str, &str)| format!("<Relationship Id='{to}' Type='x/{kind}' Target='{to}'/>");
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
        ("b/a.html", "<h1>Ebb</h1><footer>Mud.</footer>"),
        ("b/z z.html", "<head><title/></head><h1>Flood</h1>"),
    ];
    zip(&[&book, more].concat())
}

fn encrypted(part: &str) -> Vec<u8> {
    epub(&[("META-INF/encryption.xml", &format!("<encryption><CipherReference URI='{part}'/></encryption>"))])
}

#[track_caller]
fn check(extension: &str, bytes: Vec<u8>, expected: &str) -> Project {
    let project = Project::new();
    project.write(&format!("library/raw/a.{extension}"), bytes);
    project.run(&["ingest"]).ok();
    let entities = project.path("library/artifacts").read_dir().unwrap();
    let source =
        entities.map(|entity| entity.unwrap().path().join("v1/source.md")).find(|file| file.exists());
    let text = std::fs::read_to_string(source.unwrap()).unwrap().replace('\x0c', "\n");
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
    check("epub", encrypted("b/font.otf"), "# Flood\n# Ebb\nMud.");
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
