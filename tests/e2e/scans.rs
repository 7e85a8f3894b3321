//! Scans, read by the `scanner` guest, to which each pixel is a character. Tesseract's tests are in `tests/interop`.

use std::fs;

use serde_json::{Value, json};

use crate::children::{report, sources};
use crate::guests;
use crate::project::Project;

const WIDTH: usize = 600;
const HEIGHT: usize = 400;
const ENGINE: &str = "ocr: { engine: ./scanner.wasm, languages: [deu, fra] }\n";

fn project(pipeline: &str) -> Project {
    let project = Project::new();
    project.write("scanner.wasm", guests::component("scanner"));
    project.write("extractors/pipeline.yaml", pipeline);
    project
}

/// A page in which the guest finds `text`. It is blank if there is none.
fn page(text: &str) -> Vec<u8> {
    let mut pixels = if text.is_empty() { Vec::new() } else { format!(">{text}").into_bytes() };
    pixels.resize(WIDTH * HEIGHT, 255);
    pixels
}

/// An uncompressed grey TIFF.
fn tiff(pages: &[Vec<u8>]) -> Vec<u8> {
    let mut file = b"II*\0".to_vec();
    for pixels in pages {
        let start = file.len() + 4;
        file.extend(((start + pixels.len()) as u32).to_le_bytes());
        file.extend(pixels);
        let tags = [
            (256, WIDTH),
            (257, HEIGHT),
            (258, 8),
            (262, 1),
            (273, start),
            (278, HEIGHT),
            (279, pixels.len()),
        ];
        file.extend((tags.len() as u16).to_le_bytes());
        for (tag, value) in tags {
            file.extend([u16::to_le_bytes(tag), [4, 0], [1, 0], [0, 0]].as_flattened());
            file.extend((value as u32).to_le_bytes());
        }
    }
    file.extend([0; 4]);
    file
}

/// A PDF with a page of text, and then a page that is one image.
fn pdf(pixels: &[u8]) -> Vec<u8> {
    let stream =
        |keys: &str, data: &str| format!("<< {keys} /Length {} >>\nstream\n{data}\nendstream", data.len());
    let page = |contents: u8| {
        let resources =
            "/Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> /XObject << /I 7 0 R >>";
        format!(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 300 200] /Contents {contents} 0 R /Resources << {resources} >> >>"
        )
    };
    let image = format!(
        "/Subtype /Image /Width {WIDTH} /Height {HEIGHT} /ColorSpace /DeviceGray /BitsPerComponent 8"
    );
    let hex: String = pixels.iter().map(|grey| format!("{grey:02x}")).collect();
    let objects = [
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        "<< /Type /Pages /Kids [3 0 R 4 0 R] /Count 2 >>".to_owned(),
        page(5),
        page(6),
        stream("", "BT /F 12 Tf 40 100 Td (The covering letter is typed.) Tj ET"),
        stream("", "300 0 0 200 0 0 cm /I Do"),
        stream(&format!("{image} /Filter /ASCIIHexDecode"), &format!("{hex}>")),
    ];
    let body: String =
        (1..).zip(objects).map(|(number, object)| format!("{number} 0 obj\n{object}\nendobj\n")).collect();
    format!("%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF\n").into_bytes()
}

/// Ingests, and returns the report and how many pictures the engine was given.
fn ingest(project: &Project, flags: &[&str]) -> (Value, usize) {
    let run = project.run(&[&["ingest", "--json"], flags].concat());
    (report(&run), run.stderr.matches("recognized in deu+fra").count())
}

#[test]
fn a_scan_waits_for_an_engine_and_is_then_read() {
    let project = project("");
    project.write("library/raw/letter.pdf", pdf(&page("The quay is closed on Sundays.")));
    project.write("library/raw/memo.tif", tiff(&[page("Moorings cost 145? crowns a night.")]));
    project.write("library/raw/blank.tif", tiff(&[page("")]));
    let run = project.run(&["ingest"]).ok().prints("1 document ingested");
    run.says("OCR did not read page 2: Tesseract is not installed").says("1 other picture need OCR");

    project.write("extractors/pipeline.yaml", ENGINE);
    let (report, _) = ingest(&project, &[]);
    assert_eq!(json!([report["succeeded"], report["failed"], report["warnings"]]), json!([2, 0, []]));
    assert_eq!(sources(&report["passed_over"]), ["blank.tif"]);
    assert_eq!(project.search("quay")[0]["page"], 2);
    let source =
        project.search("moorings")[0]["path"].as_str().unwrap().replace("source.md", "source.map.json");
    let map: Value = project.read(&format!("library/artifacts/{source}")).parse().unwrap();
    let span = &map["spans"][0];
    assert_eq!(
        json!([span["ocr"], span["doubtful"], span["boxes"].is_string()]),
        json!([true, [[14, 17]], true])
    );

    // A machine with no engine keeps what another has read.
    project.write("extractors/pipeline.yaml", "ocr: { engine: none }");
    project.run(&["ingest"]).ok().prints("2 skipped");
}

#[test]
fn no_page_is_read_twice_and_forget_reaches_what_was_read() {
    let project = project(ENGINE);
    let upside_down = page("Herons wade in the shallows.").into_iter().rev().collect();
    let mut pages = vec![page("Gulls nest on the pier."), upside_down];
    project.write("library/raw/birds.tif", tiff(&pages));
    project.write("library/raw/copy.tif", tiff(&pages));
    assert_eq!(ingest(&project, &[]).1, 3);
    assert_eq!(project.search("herons")[0]["page"], 2);

    fs::remove_file(project.path("library/raw/copy.tif")).unwrap();
    fs::rename(project.path("library/raw/birds.tif"), project.path("library/raw/fowl.tif")).unwrap();
    assert_eq!(ingest(&project, &["--prune"]).1, 0);
    assert_eq!(ingest(&project, &["--force"]).1, 0);
    pages.insert(0, page("Terns dive for sprats."));
    project.write("library/raw/fowl.tif", tiff(&pages));
    assert_eq!(ingest(&project, &[]).1, 1);
    assert_eq!(project.search("herons")[0]["page"], 3);

    let kept = || fs::read_dir(project.path(".reigner/ocr/v1")).unwrap().count();
    assert_eq!(kept(), 1);
    project.run(&["forget", "library/raw/fowl.tif", "--yes"]).ok().prints("the pages that OCR read");
    assert_eq!(kept(), 0);
}

#[test]
fn a_damaged_or_oversized_picture_costs_only_itself() {
    let project = project(ENGINE);
    let good = tiff(&[page("Gulls nest on the pier.")]);
    let mut huge = good.clone();
    let width = 8 + WIDTH * HEIGHT + 2 + 8;
    huge[width..width + 4].copy_from_slice(&1_000_000_u32.to_le_bytes());
    project.write("library/raw/cut.tif", &good[..1000]);
    project.write("library/raw/huge.tif", huge);
    project.write("library/raw/text.png", "not a picture");
    project.write("library/raw/good.png", good);
    let run = project.run(&["ingest"]).exits(1).prints("1 document ingested, 3 failed");
    run.says("the picture is damaged").says("limit of 150 megapixels").says("not a PNG, JPEG or TIFF");
}
