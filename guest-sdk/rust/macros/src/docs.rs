//! Reads a tool's description, and those of its parameters, from a doc comment.

#[derive(Debug, Default, PartialEq)]
pub struct Docs {
    pub description: String,
    /// Each name, with its text.
    pub arguments: Vec<(String, String)>,
}

enum Section {
    Description,
    Arguments,
    /// Written for programmers, and of no use to the model.
    Skipped,
}

impl Docs {
    pub fn parse(comment: &str) -> Self {
        let mut docs = Self::default();
        let mut description = Vec::new();
        let mut section = Section::Description;
        let mut in_code = false;
        for line in comment.lines().map(|line| line.strip_prefix(' ').unwrap_or(line).trim_end()) {
            in_code ^= line.starts_with("```");
            if let Some(heading) = heading(line).filter(|_| !in_code) {
                section = match heading.to_lowercase().as_str() {
                    "arguments" | "args" | "parameters" => Section::Arguments,
                    "example" | "examples" | "panics" | "safety" => Section::Skipped,
                    _ => Section::Description,
                };
            }
            match section {
                Section::Description => description.push(line),
                Section::Arguments => docs.add_argument_line(line),
                Section::Skipped => {}
            }
        }
        docs.description = description.join("\n").trim().to_owned();
        docs
    }

    fn add_argument_line(&mut self, line: &str) {
        if let Some(item) = line.strip_prefix("* ").or(line.strip_prefix("- ")) {
            let in_name = |c: char| c.is_alphanumeric() || c == '_';
            let item = item.trim_start_matches(['`', '*', ' ']);
            let (name, text) = item.split_at(item.find(|c| !in_name(c)).unwrap_or(item.len()));
            let text = text.trim_start_matches(['`', '*']).trim_start();
            let text = text.strip_prefix(['-', ':', '–', '—']).unwrap_or(text);
            self.arguments.push((name.to_owned(), text.trim().to_owned()));
        } else if let Some((_, text)) = self.arguments.last_mut() {
            *text = format!("{text} {}", line.trim()).trim().to_owned();
        }
    }
}

fn heading(line: &str) -> Option<&str> {
    Some(line.strip_prefix('#')?.trim_start_matches('#').strip_prefix(' ')?.trim_end_matches(':'))
}

#[cfg(test)]
mod tests {
    use super::Docs;

    #[track_caller]
    fn check(comment: &str, description: &str, arguments: &[(&str, &str)]) {
        let arguments = arguments.iter().map(|&(name, text)| (name.into(), text.into())).collect();
        assert_eq!(Docs::parse(comment), Docs { description: description.into(), arguments });
    }

    #[test]
    fn reads_the_usual_spellings() {
        check(" One.\n\n Two.", "One.\n\nTwo.", &[]);
        check(
            " A.\n # Arguments\n\n * `x` - one\n   more\n - y: -1",
            "A.",
            &[("x", "one more"), ("y", "-1")],
        );
        check(" A.\n ## Parameters:\n * **x** — `one`", "A.", &[("x", "`one`")]);
        check(" A.\n # Examples\n ```\n # hidden\n ```\n # Limits\n B.", "A.\n# Limits\nB.", &[]);
    }
}
