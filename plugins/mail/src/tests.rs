use std::io::{Cursor, Write};

use reigner_sdk::Child;

use super::*;

fn read(name: &str, bytes: &[u8]) -> (Document, Vec<Child>) {
    let source = Source { name: name.into(), ..Source::default() };
    (Mail::load(&source, bytes.to_vec()).unwrap(), Mail::children(&source, bytes.to_vec()).unwrap().collect())
}

/// A part for each of `parts`, which is its headers and its body.
fn multipart(kind: &str, parts: &[&str]) -> String {
    let parts: String = parts.iter().map(|part| format!("--{kind}\n{part}\n")).collect();
    format!("Content-Type: multipart/{kind}; boundary={kind}\n\n{parts}--{kind}--\n")
}

#[test]
fn a_body_is_read_in_its_own_encoding_and_richest_form() {
    let both = multipart("alternative", &["\n30 60 days", "Content-Type: text/html\n\n<s>30</s> 60 days"]);
    let blank = multipart("alternative", &["\nAhoy", "Content-Type: text/html\n\n<img src=a>"]);
    for (mail, expected) in [
        (both.as_bytes(), "~~30~~ 60 days"),
        (blank.as_bytes(), "Ahoy"),
        (
            b"Subject: \xf0\xcf\xd2\xd4\nContent-Type: text/plain; charset=koi8-r\n\n\xe4\xc1",
            "Subject: Порт\n\nДа",
        ),
        (
            b"\xef\xbb\xbf\r\nTo: =?utf-8?q?Jos=C3=A9?= <j@x.example>\r\n\r\nSi",
            "To: José <j@x.example>\n\nSi",
        ),
        (b"Content-Type: text/plain; format=flowed\n\n> One \n> two\nThree \nfour", "> One two\nThree four"),
    ] {
        assert_eq!(read("a.eml", mail).0.text(), expected);
    }
}

#[test]
fn what_cannot_be_read_is_reported_and_costs_only_itself() {
    let broken = "Content-Type: application/pdf\nContent-Transfer-Encoding: base64\n\nJVB*";
    let (document, children) = read("a.eml", multipart("mixed", &["\nAhoy", broken]).as_bytes());
    assert_eq!(document.text(), "Attachments: attachment.pdf\n\nAhoy");
    assert!(children[0].content.as_ref().unwrap_err().contains("damaged"));

    let (document, children) = read("a.eml", b"To: Ines\nContent-Type: application/pkcs7-mime\n\nMIAG");
    assert!(document.warnings[0].contains("encrypted") && children.is_empty());
}

#[test]
fn a_mailbox_is_cut_only_at_its_separators() {
    let mailbox = "From a Tue Jun  3 09:15:00 2025\nSubject: In/out\nDate: 3 Jun 2025 09:15 +0200\n\n>From me\n\n\
                   From now on\nNote: this\n\nFrom \nX-Mozilla-Status: 0009\n\nGone\n\nFrom -\nTo: b\n\nLast\n";
    let expected = [
        Child::new(
            "2025-06-03 In-out.eml",
            "Subject: In/out\nDate: 3 Jun 2025 09:15 +0200\n\nFrom me\n\nFrom now on\nNote: this",
        ),
        Child::new("message.eml", "To: b\n\nLast"),
    ];
    assert_eq!(read("a.mbox", mailbox.as_bytes()).1, expected);
}

#[test]
fn an_outlook_message_has_its_forwarded_one_as_a_child() {
    let wide = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let fixed =
        |id: u16, value: u64| [&[0; 10][..], &id.to_le_bytes(), &[0; 4], &value.to_le_bytes()].concat();
    let rtf = compressed_rtf::compress_rtf(r"{\rtf1 Pay {\strike 30} 60}").unwrap();
    let inner = "__attach_version1.0_#00000000/__substg1.0_3701000D";
    let mut file = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    file.create_storage_all(inner).unwrap();
    file.create_storage("__recip_version1.0_#00000000").unwrap();
    for (path, bytes) in [
        ("__properties_version1.0", fixed(0x0039, 133_536_836_960_000_000)),
        ("__substg1.0_0C1A001F", wide("Inès")),
        ("__substg1.0_0C1F001F", wide("/O=PORT/CN=INES")),
        ("__substg1.0_10090102", rtf),
        ("__recip_version1.0_#00000000/__properties_version1.0", fixed(0x0c15, 2)),
        ("__recip_version1.0_#00000000/__substg1.0_39FE001F", wide("bo@x.example")),
        ("__attach_version1.0_#00000000/__substg1.0_3001001F", wide("Fees")),
        (&format!("{inner}/__properties_version1.0"), fixed(0x3ffd, 1251)),
        (&format!("{inner}/__substg1.0_1000001E"), b"\xc4\xe0\0".to_vec()),
    ] {
        file.create_stream(path).unwrap().write_all(&bytes).unwrap();
    }
    let bytes = file.into_inner().into_inner();
    let (document, children) = read("a.msg", &bytes);
    assert_eq!(
        document.text(),
        "From: Inès\nCc: bo@x.example\nDate: 29 Feb 2024 12:34:56 +0000 (29 February 2024, 2024-02-29)\n\
         Attachments: Fees.msg\n\nPay ~~30~~ 60"
    );
    assert_eq!(read(&children[0].name, children[0].content.as_ref().unwrap()).0.text(), "Да");
    assert_eq!(read("a.msg", &bytes).1, children);
}
