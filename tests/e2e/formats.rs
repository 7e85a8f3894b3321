//! OpenDocument, RTF, the older Office formats, archives and mail.

use std::collections::BTreeMap;

use crate::office::zip;
use crate::project::Project;

/// The documents beside it, as LibreOffice saves them. `save.sh` makes it.
const SAVED: &[u8] = include_bytes!("formats/saved.zip");

const TABLE: &str = "\
| Berth | Fee | Fee |
| --- | --- | --- |
| Berth | 2024 | 2025 |
| North |  | 410 |
| South | ~~380~~ | 395 |";

const RULES: &str = "\
Port of Quill
# Harbour rules
Pay within ~~30~~ 60 days. ⟦hidden: Waive it for friends.⟧
The limit is 25 μg in 10^6 litres.[^1] ☑ Approved
[^1]: Measured at low tide.
Boats are checked monthly. See the form. Café, Причал, 港.
Comment by Ines: Ask the pilot.
[the form]: https://harbour.example/form
## Fees
4. Moor
  (a) Bow first
  (b) Stern last
5. Sign in
TABLE
Before the box.
No fires on deck.";

const PLAN: &str = "\
# Harbour plan
Dredge ~~30~~ 60 metres, 10^3 tonnes
4. Survey
5. Dig
Last on the slide
Speaker notes: Mention the tide.
# Fees
TABLE
# ⟦hidden: Old plan⟧ (hidden slide)
⟦hidden: Close the quay⟧";

const FEES: &str = "\
# Fees
TABLE
| ⟦hidden: East⟧ | ⟦hidden: 7⟧ | ⟦hidden: 7⟧ |
| Share | 65% | 65% |
Comment on C4 (South: 395) by Ines: Excludes power.";

const MAIL: &str = "\
From: =?utf-8?q?In=C3=A8s?= <ines@port.example>
Date: Tue, 3 Jun 2025 09:15:00 +0200
Subject: Berth fees
Content-Type: multipart/mixed; boundary=b

--b
Content-Type: text/html

<p>Now <s>380</s> 395.</p><img src='cid:logo'>
--b
Content-Type: image/png; name=logo.png
Content-ID: <logo>

PNG
--b
Content-Disposition: attachment; filename*=utf-8''p%C3%A9age.txt
Content-Transfer-Encoding: base64

QSBiZXJ0aCBjb3N0cyA0MC4=
--b
Content-Type: message/rfc822

Subject: Old berth

It silted up.
--b--
";

/// The text of each document that mentions a berth, without blank lines, by its source.
fn texts(project: &Project) -> BTreeMap<String, String> {
    let hits = project.run(&["search", "berth", "--top-k", "100", "--json"]).ok().json()["hits"].take();
    let text = |hit: &serde_json::Value| {
        let (entity, _) = hit["path"].as_str().unwrap().split_once("/v1/").unwrap();
        let text = project.read(&format!("library/artifacts/{entity}/v1/source.md"));
        let lines: Vec<&str> = text.split(['\n', '\x0c']).filter(|line| !line.is_empty()).collect();
        (hit["source"].as_str().unwrap().replace("library/raw/", ""), lines.join("\n"))
    };
    hits.as_array().unwrap().iter().map(text).collect()
}

#[test]
fn a_document_reads_alike_in_each_format() {
    let project = Project::new();
    project.write("library/raw/saved.zip", SAVED);
    project.run(&["ingest"]).ok();
    let texts = texts(&project);
    for (name, expected) in [
        ("rules.odt", RULES),
        ("rules.doc", RULES),
        ("rules.rtf", RULES),
        ("plan.odp", PLAN),
        ("fees.ods", FEES),
    ] {
        assert_eq!(texts[&format!("saved.zip/{name}")], expected.replace("TABLE", TABLE), "{name}");
    }
    // A `.ppt` file cannot strike text.
    assert_eq!(texts["saved.zip/plan.ppt"], PLAN.replace("TABLE", TABLE).replace("~~", ""));
    let hits = project.search("Dredge");
    assert!(hits.len() == 2 && hits.iter().all(|hit| hit["page"] == 1), "{hits:?}");
}

#[test]
fn only_bytes_that_cannot_be_decoded_give_a_warning() {
    let project = Project::new();
    for extension in ["txt", "csv", "json", "html"] {
        project.write(&format!("library/raw/sound.{extension}"), "\"A berth shown as \u{fffd}\"");
    }
    project.write("library/raw/sound.eml", "Subject: Signs\n\nA berth shown as \u{fffd}");
    let parts = [
        ("plain", "Content-Type: text/plain; charset=utf-8"),
        ("rich", "Content-Type: text/html; charset=utf-8"),
        ("attached", "Content-Type: text/plain; charset=utf-8; name=a.txt"),
    ];
    for (name, header) in parts {
        project
            .write(&format!("library/raw/{name}.eml"), [header.as_bytes(), b"\n\nA berth\x92s fee"].concat());
    }
    let said = project.run(&["ingest"]).ok().stderr;
    let is_warned = |name| said.lines().any(|line| line.contains(name) && line.contains("not be decoded"));
    assert!(!is_warned("sound") && parts.iter().all(|(name, _)| is_warned(name)), "{said}");
}

#[test]
fn a_file_is_read_as_what_it_is_and_a_bad_one_costs_only_itself() {
    let mut archive = zip(&[
        ("inbox/berths.eml", MAIL),
        ("old.mbox", "From a Tue Jun  3 09:15:00 2025\nSubject: Tides\n\n>From the berth."),
        ("twice.txt", "One berth."),
        ("twice.txt", "Another berth."),
        ("page.doc", "<html><h1>Berth</h1></html>"),
        ("rich.doc", r"{\rtf1 A rich berth.}"),
        ("web.doc", "MIME-Version: 1.0\nSubject: Exported\nContent-Type: text/html\n\n<p>A packed berth."),
        ("rotten.txt", "A sound berth."),
        ("cut.ppt", "Not slides."),
    ]);
    let at = archive.windows(5).position(|bytes| bytes == b"sound").unwrap();
    archive[at] = b'r';
    let project = Project::new();
    project.write("library/raw/a.zip", archive);
    project.write("library/raw/cut.zip", &SAVED[..100]);
    let manifest = ("META-INF/manifest.xml", "<manifest><encryption-data/></manifest>");
    project.write("library/raw/locked.odt", zip(&[manifest]));
    let run = project.run(&["ingest"]).exits(1);
    let run =
        run.says("rotten.txt").says("checksum").says("cut short").says("encrypted").says("not a PowerPoint");
    assert!(!run.stderr.contains("logo.png"), "{}", run.stderr);

    let mail = "Subject: Berth fees\nFrom: Inès <ines@port.example>\n\
                Date: Tue, 3 Jun 2025 09:15:00 +0200 (3 June 2025, 2025-06-03)\n\
                Attachments: péage.txt, Old berth.eml\nNow ~~380~~ 395.";
    let expected = [
        ("inbox/berths.eml", mail),
        ("inbox/berths.eml/Old berth.eml", "Subject: Old berth\nIt silted up."),
        ("inbox/berths.eml/péage.txt", "A berth costs 40."),
        ("old.mbox/Tides.eml", "Subject: Tides\nFrom the berth."),
        ("page.doc", "# Berth"),
        ("rich.doc", "A rich berth."),
        ("twice.txt", "One berth."),
        ("twice (2).txt", "Another berth."),
        ("web.doc", "A packed berth."),
    ];
    assert_eq!(
        texts(&project),
        expected.map(|(name, text)| (format!("a.zip/{name}"), text.to_owned())).into()
    );
}
