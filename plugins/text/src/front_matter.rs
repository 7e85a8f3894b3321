//! The YAML between two `---` lines at the top of a Markdown file.

use reigner_sdk::Object;

pub struct FrontMatter {
    /// The offset just past the closing line.
    pub end: usize,
    /// `None` if what lies between the lines is not a YAML mapping.
    pub fields: Option<Object>,
}

pub fn find(text: &str) -> Option<FrontMatter> {
    let mut lines = text.split_inclusive('\n');
    let start = lines.next().filter(|line| line.trim_end() == "---")?.len();
    let mut end = start;
    for line in lines {
        if matches!(line.trim_end(), "---" | "...") {
            let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
            let fields = serde_saphyr::from_str_with_options::<Object>(&text[start..end], options).ok();
            return Some(FrontMatter {
                end: end + line.len(),
                fields: fields.filter(|fields| !fields.is_empty()),
            });
        }
        end += line.len();
    }
    None
}
