//! The files of `.reigner/knowledge/`: making, finding, reading and searching them.

use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use regex::RegexBuilder;
use reigner_core::files::{read_text, write_atomically};
use reigner_core::suggest::advice;
use serde::Serialize;

use crate::Error;
use crate::entry::{Document, without_comments};
use crate::sanitise::sanitise;

pub(crate) const FAILURES: &str = "common-failures";
pub(crate) const PATTERNS: &str = "success-patterns";
pub(crate) const CONVENTIONS: &str = "project-conventions";
const MAX_BYTES: u64 = 1 << 20;
/// How many characters a search shows on each side of a match.
const CONTEXT: usize = 50;

/// By their paths below `.reigner/`.
const TEMPLATES: [(&str, &str); 7] = [
    (".gitignore", include_str!("../templates/gitignore")),
    ("knowledge/common-failures.md", include_str!("../templates/common-failures.md")),
    ("knowledge/success-patterns.md", include_str!("../templates/success-patterns.md")),
    ("knowledge/project-conventions.md", include_str!("../templates/project-conventions.md")),
    ("knowledge/agents/chat.md", include_str!("../templates/agents/chat.md")),
    ("knowledge/agents/oracle.md", include_str!("../templates/agents/oracle.md")),
    ("knowledge/agents/extractor.md", include_str!("../templates/agents/extractor.md")),
];

/// A project's knowledge files. Each goes by its path below the folder, without `.md`.
#[derive(Clone, Debug)]
pub struct Folder {
    /// `.reigner/`.
    base: PathBuf,
}

#[derive(Debug, Serialize)]
pub struct Listed {
    pub file: String,
    #[serde(rename = "type")]
    pub kind: &'static str,
    /// `None` if the file cannot be used.
    pub entries: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct SearchHit {
    pub file: String,
    /// `None` for text that is under no entry's heading.
    pub title: Option<String>,
    pub excerpt: String,
}

impl Folder {
    pub fn of(project: &Path) -> Self {
        Self { base: project.join(".reigner") }
    }

    pub fn path(&self) -> PathBuf {
        self.base.join("knowledge")
    }

    pub fn exists(&self) -> bool {
        self.path().is_dir()
    }

    /// Restores the templates unless the folder has been set up. Says whether it was new.
    pub(crate) fn prepare(&self) -> Result<bool, Error> {
        let is_new = !self.exists();
        if is_new || !self.base.join(".gitignore").exists() {
            self.restore()?;
        }
        Ok(is_new)
    }

    /// Writes each template that is missing, and returns those, by their paths in the project.
    pub fn restore(&self) -> Result<Vec<PathBuf>, Error> {
        let mut written = Vec::new();
        for (below, text) in TEMPLATES {
            let path = self.base.join(below);
            let create = || {
                fs::create_dir_all(path.parent().unwrap_or(&self.base))?;
                // Another first run must not replace a file between its making and its filling.
                let _lock = self.lock();
                File::create_new(&path)?.write_all(text.as_bytes())
            };
            match create() {
                Ok(()) => written.push(Path::new(".reigner").join(below)),
                Err(error) if error.kind() == ErrorKind::AlreadyExists && path.is_file() => {}
                Err(error) => return Err(Error::file(&path, error)),
            }
        }
        Ok(written)
    }

    /// Where the file of this name is, or would be. `.md` is optional, and so is the right letter case.
    pub fn locate(&self, name: &str) -> Result<PathBuf, Error> {
        let name = name.trim().replace('\\', "/");
        let name = name.strip_suffix(".md").or_else(|| name.strip_suffix(".MD")).unwrap_or(&name);
        if name.is_empty() || !Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(Error::Usage(format!(
                "`{name}` is not the name of a knowledge file, such as agents/chat"
            )));
        }
        let exact = self.path().join(format!("{name}.md"));
        let alike = || self.files().into_iter().find(|file| file.eq_ignore_ascii_case(&format!("{name}.md")));
        Ok(if exact.exists() { exact } else { alike().map_or(exact, |file| self.path().join(file)) })
    }

    pub fn list(&self) -> Vec<Listed> {
        let describe = |file: String| {
            let kind = match file.to_lowercase().trim_end_matches(".md") {
                FAILURES => "failures",
                PATTERNS => "patterns",
                CONVENTIONS => "conventions",
                name if name.starts_with("agents/") => "agent tips",
                _ => "notes",
            };
            let entries = self.read_or_warn(&file).map(|text| Document::parse(&text).entries().count());
            Listed { file, kind, entries }
        };
        self.files().into_iter().map(describe).collect()
    }

    /// A file's text as the sanitiser leaves it.
    pub fn show(&self, name: &str) -> Result<String, Error> {
        let path = self.locate(name)?;
        let text = self.read(name)?.ok_or_else(|| {
            let files = self.files();
            let names: Vec<_> = files.iter().map(|file| file.trim_end_matches(".md")).collect();
            Error::file(&path, format!("there is no such file. {}", advice(name, &names)))
        })?;
        if text.trim().is_empty() {
            return Err(Error::file(&path, "it is empty"));
        }
        Ok(sanitise(&text, &path))
    }

    /// The entries whose title or text holds `query`, in any letter case.
    pub fn search(&self, query: &str) -> Result<Vec<SearchHit>, Error> {
        let words: Vec<_> = query.split_whitespace().map(regex::escape).collect();
        let pattern = format!("(?s).{{0,{CONTEXT}}}{}.{{0,{CONTEXT}}}", words.join(r"\s+"));
        let pattern =
            RegexBuilder::new(&pattern).case_insensitive(true).build().ok().filter(|_| !words.is_empty());
        let pattern = pattern.ok_or_else(|| Error::Usage("give a few words to search for".to_owned()))?;
        let mut found = Vec::new();
        for file in self.files() {
            let document = Document::parse(&self.read_or_warn(&file).unwrap_or_default());
            let entries = document.entries().map(|entry| (Some(entry.title()), entry.text()));
            for (title, text) in [(None, document.preamble())].into_iter().chain(entries) {
                found.extend(pattern.find(&without_comments(text)).map(|hit| SearchHit {
                    file: file.clone(),
                    title: title.map(str::to_owned),
                    excerpt: hit.as_str().split_whitespace().collect::<Vec<_>>().join(" "),
                }));
            }
        }
        Ok(found)
    }

    /// `None` if there is no such file.
    fn read(&self, name: &str) -> Result<Option<String>, Error> {
        let path = self.locate(name)?;
        let refuse = |cause: &str| Err(Error::file(&path, cause));
        let stays_inside =
            || Some(path.canonicalize().ok()?.starts_with(self.base.parent()?.canonicalize().ok()?));
        match path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Ok(file) if !file.is_file() => refuse("it is not a file"),
            Ok(file) if file.len() > MAX_BYTES => refuse("it is over the size limit of 1 MB. Shorten it"),
            // What is read here goes to a model, and a repository can hold a link to anything.
            Ok(_)
                if stays_inside() != Some(true)
                    || path.canonicalize().is_ok_and(|real| !is_markdown(&real)) =>
            {
                refuse("it is a link, and not to a Markdown file of this project")
            }
            _ => read_text(&path).map(Some).map_err(|error| Error::file(&path, error)),
        }
    }

    pub(crate) fn read_or_warn(&self, name: &str) -> Option<String> {
        self.read(name).inspect_err(|error| tracing::warn!("{error}\n  The file is left out.")).ok()?
    }

    /// Calls `change` on a file's entries, under a lock, and writes the file if they then differ.
    pub(crate) fn update<T>(
        &self,
        name: &str,
        change: impl FnOnce(&mut Document) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let path = self.locate(name)?;
        let _lock = self.lock()?;
        let template =
            || TEMPLATES.iter().find(|(below, _)| path.ends_with(below)).map(|(_, text)| (*text).to_owned());
        let before = self.read(name)?.or_else(template).unwrap_or_default();
        let mut document = Document::parse(&before);
        let result = change(&mut document)?;
        let after = document.to_string();
        if after == before {
            return Ok(result);
        }
        if Document::parse(&after).entries().count() != document.entries().count() {
            return Err(Error::file(&path, "a code fence or a comment in it is never closed. Close it"));
        }
        if after.len() as u64 > MAX_BYTES {
            return Err(Error::file(&path, "that would take it over the size limit of 1 MB. Shorten it"));
        }
        let real = path.canonicalize().unwrap_or_else(|_| path.clone());
        write_atomically(&real, after.as_bytes()).map_err(|error| Error::file(&path, error))?;
        Ok(result)
    }

    fn lock(&self) -> Result<File, Error> {
        let path = self.base.join("knowledge.lock");
        let file = File::options()
            .write(true)
            .truncate(false)
            .create(true)
            .open(&path)
            .map_err(|error| Error::file(&path, error))?;
        for _ in 0..1000 {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(5)),
                Err(TryLockError::Error(error)) => return Err(Error::file(&path, error)),
            }
        }
        Err(Error::file(&path, "another run has held it for five seconds"))
    }

    /// The Markdown files at any depth, sorted.
    fn files(&self) -> Vec<String> {
        let mut files = Vec::new();
        let mut pending = vec![String::new()];
        while let Some(below) = pending.pop() {
            for entry in fs::read_dir(self.path().join(&below)).into_iter().flatten().flatten() {
                let name = format!("{below}{}", entry.file_name().to_string_lossy());
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    pending.push(name + "/");
                } else if is_markdown(&entry.path()) {
                    files.push(name);
                }
            }
        }
        files.sort();
        files
    }
}

fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}
