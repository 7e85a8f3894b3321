//! The rule for what an ingest does with one document: keep it, load it again, or extract it.

/// How a stored entity compares with what the pipeline would make of a document now.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Comparison {
    /// It was extracted from the same bytes, apart from line endings.
    pub same_bytes: bool,
    /// The schema, the extractor, its config and any model are the same, and the extraction fits the file's name.
    pub same_recipe: bool,
    /// No file of the extraction is missing or blank.
    pub is_whole: bool,
    /// Its text is undamaged, and came from this very file through the same loader.
    pub same_text: bool,
    /// A model wrote the extraction, and the pipeline's extractor only copies, so it could not make that again.
    pub is_protected: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Keep,
    /// Load the text again, which is free, and keep the extraction.
    Load,
    /// Load the text and extract from it, which may be paid for.
    Extract,
    /// The document has changed, but extracting it would put a copy in place of a model's work.
    Refuse,
}

pub(crate) fn decide(stored: Option<Comparison>, force: bool) -> Action {
    let Some(stored) = stored.filter(|_| !force) else { return Action::Extract };
    match stored {
        Comparison { same_bytes: false, is_protected: true, .. } => Action::Refuse,
        Comparison { same_bytes: false, .. } => Action::Extract,
        Comparison { is_protected: false, .. } if !stored.same_recipe || !stored.is_whole => Action::Extract,
        Comparison { same_text: false, .. } => Action::Load,
        Comparison { .. } => Action::Keep,
    }
}

#[test]
fn each_change_costs_only_what_it_must() {
    use Action::{Extract, Keep, Load, Refuse};
    // What differs, then the action if the extraction is not protected, and if it is.
    let table = [
        ("", Keep, Keep),
        ("text", Load, Load),
        ("recipe", Extract, Keep),
        ("files", Extract, Keep),
        ("recipe text", Extract, Load),
        ("files text", Extract, Load),
        ("bytes text", Extract, Refuse),
        ("bytes recipe files text", Extract, Refuse),
    ];
    for (differs, plain, protected) in table {
        for (is_protected, expected) in [(false, plain), (true, protected)] {
            let same = |part| !differs.contains(part);
            let stored = Comparison {
                same_bytes: same("bytes"),
                same_recipe: same("recipe"),
                is_whole: same("files"),
                same_text: same("text"),
                is_protected,
            };
            assert_eq!(decide(Some(stored), false), expected, "{stored:?}");
            assert_eq!(decide(Some(stored), true), Extract, "{stored:?}");
        }
    }
    assert_eq!(decide(None, false), Extract);
}
