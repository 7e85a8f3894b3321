//! PDF files. The loader's own tests have the details of layout.

use serde_json::Value;

use crate::project::Project;

/// A file of one page. It has no table of its objects, which readers rebuild.
fn pdf(catalog: &str, content: &str, more: &str) -> String {
    format!(
        "%PDF-1.7\n1 0 obj\n<</Type/Catalog/Pages 2 0 R{catalog}>>\nendobj\n\
         2 0 obj\n<</Type/Pages/Kids[3 0 R]/Count 1>>\nendobj\n\
         3 0 obj\n<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R\
         /Resources<</Font<</R<</Subtype/Type1/BaseFont/Helvetica>>>>>>>>\nendobj\n\
         4 0 obj\n<</Length {}>>\nstream\n{content}\nendstream\nendobj\n{more}trailer\n<</Root 1 0 R>>\n%%EOF\n",
        content.len()
    )
}

#[test]
fn a_table_reaches_the_map_with_its_header_boxes_and_page_label() {
    let content = "BT /R 10 Tf 50 700 Td (Boat) Tj 100 0 Td (Paid) Tj 100 0 Td (Owed) Tj \
                   -200 -16 Td (Heron) Tj 100 0 Td (410) Tj -100 -16 Td (Otter) Tj 200 0 Td (275) Tj ET";
    let file = pdf("/PageLabels<</Nums[0<</S/D/P(A-)>>]>>", content, "");
    let project = Project::with_documents(&[("tolls.pdf", &file)]);
    let path = project.search("Heron")[0]["path"].as_str().unwrap().to_owned();
    let entity = format!("library/artifacts/{}", path.trim_end_matches("source.md"));
    let text = project.read(&format!("{entity}source.md"));
    assert!(text.contains("| Heron | 410 |  |\n| Otter |  | 275 |"), "{text}");
    let map: Value = serde_json::from_str(&project.read(&format!("{entity}source.map.json"))).unwrap();
    assert_eq!(map["tables"][0]["header_rows"], 1);
    assert_eq!(map["spans"][0]["page_label"], "A-1");
    assert_eq!(map["spans"][0]["boxes"].as_str().unwrap().split(',').count(), 7);
}

#[test]
fn a_portfolios_files_are_documents_of_their_own() {
    let catalog = "/Collection<<>>/Names<</EmbeddedFiles<</Names[(a)<</F(survey.txt)/EF<</F 5 0 R>>>>]>>>>";
    let attached = "5 0 obj\n<</Length 19>>\nstream\nThe sluice is worn.\nendstream\nendobj\n";
    let project = Project::with_documents(&[("pack.pdf", &pdf(catalog, "", attached))]);
    let source = &project.search("sluice")[0]["source"];
    assert!(source.as_str().unwrap().ends_with("pack.pdf/survey.txt"), "{source}");
}
