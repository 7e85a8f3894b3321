//! Makes the names in a container, which are a stranger's text, into paths that stay below it and differ from each other.

use std::collections::HashMap;

use reigner_core::secrets;
use unicode_normalization::UnicodeNormalization;

/// The paths that are taken in one file on disk, at every depth.
#[derive(Default)]
pub(super) struct Names {
    /// By the path in lower case, since some file systems ignore it: the last number that a repeat of it was given.
    taken: HashMap<String, usize>,
}

/// What a container is to the files in it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holder {
    /// It has no text of its own, and is a packed folder. A name that starts with a dot is hidden, as it is on disk.
    Folder,
    /// It is a document, such as a mail. Somebody chose to attach each file, so a dot hides nothing.
    Document,
}

impl Holder {
    fn hides(self, part: &str) -> bool {
        // Office's lock files, and the attributes that macOS writes beside a file.
        let is_litter = part.starts_with("~$") || part.starts_with("._") || part == "__MACOSX";
        is_litter || (self == Self::Folder && part.starts_with('.'))
    }
}

impl Names {
    /// A name below `container` that no other child has, unless it is a secret's. `None` if the child is hidden.
    pub fn take(&mut self, container: &str, holder: Holder, written: &str) -> Option<String> {
        let clean = Some(clean(written)).filter(|clean| !clean.split('/').any(|part| holder.hides(part)))?;
        // A secret is passed over for its name, which a number would disguise.
        if clean.split('/').any(secrets::is_named) {
            return Some(clean);
        }
        let key = |name: &str| format!("{container}/{name}").to_lowercase();
        let dot = clean.rfind('.').filter(|&dot| !clean[dot..].contains('/')).unwrap_or(clean.len());
        let mut number = self.taken.get(&key(&clean)).copied().unwrap_or(1);
        let mut name = clean.clone();
        while self.taken.contains_key(&key(&name)) {
            number += 1;
            name = format!("{} ({number}){}", &clean[..dot], &clean[dot..]);
        }
        self.taken.insert(key(&name), 1);
        self.taken.insert(key(&clean), number);
        Some(name)
    }
}

fn clean(written: &str) -> String {
    let plain: String =
        written.nfc().map(|c| if c.is_control() || is_bidi_control(c) { ' ' } else { c }).collect();
    let parts = plain.split(['/', '\\']).map(str::trim);
    let parts: Vec<&str> = parts.filter(|part| part.chars().any(|c| c != '.')).collect();
    if parts.is_empty() { "unnamed".to_owned() } else { parts.join("/") }
}

/// These can make a name show another extension than it has.
fn is_bidi_control(c: char) -> bool {
    matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[test]
fn a_name_stays_below_its_container_and_apart_from_the_others() {
    let table = [
        ("a/b.txt", Some("a/b.txt")),
        ("../../a/./B.txt", Some("a/B (2).txt")),
        ("\\a\\b.txt", Some("a/b (3).txt")),
        ("a/b (2).txt", Some("a/b (2) (2).txt")),
        ("http://x/y\n.md", Some("http:/x/y .md")),
        ("v1.0/notes", Some("v1.0/notes")),
        ("v1.0/notes", Some("v1.0/notes (2)")),
        (" .. ", Some("unnamed")),
        ("id_rsa", Some("id_rsa")),
        ("id_rsa", Some("id_rsa")),
        (".git/config.txt", None),
        ("__MACOSX/a.txt", None),
    ];
    let mut names = Names::default();
    for (written, expected) in table {
        assert_eq!(names.take("c.zip", Holder::Folder, written).as_deref(), expected, "{written}");
    }
    assert_eq!(names.take("c.zip/a", Holder::Folder, "b.txt").as_deref(), Some("b (4).txt"));
}
