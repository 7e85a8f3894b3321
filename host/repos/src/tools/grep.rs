//! `fs_grep`: the first lines, in path order, that hold a literal text.

use std::io;
use std::num::NonZero;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkFinish, SinkMatch};
use regex::{Regex, RegexBuilder};
use reigner_core::Failure;
use reigner_core::tool::{ToolSpec, Window, arguments};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Repos;
use crate::place::Place;
use crate::text::Text;
use crate::walk::{Entry, Walk};

const MAX_MATCHES: usize = 20;
const MAX_QUERY: usize = 1000;
/// How much of a long line is shown on each side of its match, in bytes.
const MARGIN: usize = 150;
/// A line is searched whole, so this bounds each thread's memory.
const MAX_LINE_BYTES: usize = 64 << 20;
const MAX_THREADS: usize = 12;

#[derive(Deserialize)]
struct Args {
    query: String,
    path: Option<String>,
    extensions: Option<Vec<String>>,
    #[serde(default)]
    case_insensitive: bool,
    #[serde(default)]
    include_hidden: bool,
}

#[derive(Deserialize, Serialize)]
struct Match {
    path: String,
    line_no: u64,
    line: String,
}

/// What became of one file.
enum Outcome {
    Searched(Vec<Match>),
    /// Binary or secret.
    LeftOut,
    Unreadable(io::Error),
}

pub(super) fn spec() -> ToolSpec {
    let properties = json!({
        "query": {
            "type": "string", "minLength": 1, "maxLength": MAX_QUERY,
            "description": "Exact text within one line. Not a regular expression.",
        },
        "path": { "type": "string", "description": "A file or folder. Default: everywhere." },
        "extensions": {
            "type": "array", "items": { "type": "string" },
            "description": "Only files that end so, such as [\".py\"]. Default: every text file.",
        },
        "case_insensitive": { "type": "boolean" },
        "include_hidden": super::include_hidden(),
    });
    let description = "Find the first 20 lines that hold a text, in the files that git does not ignore. If \
        `truncated` is true, narrow the search.";
    super::spec("fs_grep", description, properties, &["query"])
}

pub(super) fn run(repos: &Repos, args: Value) -> Result<Value, Failure> {
    let args: Args = arguments(args)?;
    let query = Query::new(&args)?;
    let files = files(repos, &args)?;
    let mut matches = Vec::new();
    let mut searched = 0;
    let mut unreadable = Vec::new();
    for (at, outcome) in query.search_all(repos, &files) {
        match outcome {
            Outcome::Searched(found) => {
                searched += 1;
                matches.extend(found);
            }
            Outcome::LeftOut => {}
            Outcome::Unreadable(error) => unreadable.push(files[at].failure(&error).to_string()),
        }
        if matches.len() > MAX_MATCHES {
            break;
        }
    }
    let truncated = matches.len() > MAX_MATCHES;
    matches.truncate(MAX_MATCHES);
    let mut result = json!({ "matches": matches, "total_files_searched": searched, "truncated": truncated });
    if !unreadable.is_empty() {
        unreadable.truncate(MAX_MATCHES);
        result["unreadable"] = unreadable.into();
    }
    Ok(result)
}

pub(super) fn windows(repos: &Repos, _args: &Value, result: &Value) -> Result<Vec<Window>, Failure> {
    let window = |(at, Match { path, line_no, line }): (usize, Match)| {
        let (text, start) = Text::open(&repos.place(&path)?)?.around_line(line_no, Window::MARGIN)?;
        Window::of_line(format!("/matches/{at}/line"), &line, &text, start)
            .ok_or_else(|| Window::changed(&path))
    };
    arguments::<Vec<Match>>(result["matches"].clone())?.into_iter().enumerate().map(window).collect()
}

/// The files to search, in the order of their matches.
fn files<'a>(repos: &'a Repos, args: &Args) -> Result<Vec<Place<'a>>, Failure> {
    let ending = |given: &String| format!(".{}", given.trim().trim_start_matches(['*', '.']).to_lowercase());
    let endings: Vec<_> = args.extensions.iter().flatten().map(ending).collect();
    let wanted = |path: &Path| {
        endings.is_empty() || {
            let path = path.to_string_lossy().to_lowercase();
            endings.iter().any(|ending| path.ends_with(ending))
        }
    };
    let mut files = Vec::new();
    for start in repos.places(args.path.as_deref())? {
        if start.metadata().is_ok_and(|metadata| metadata.is_dir()) {
            let found =
                Walk { include_hidden: args.include_hidden, max_depth: None }.run(&start, |_| true)?;
            // A folder that cannot be listed fails to open as a file does, and so is named as unreadable.
            let is_searched = |Entry { place, kind }: &Entry<'_>| {
                (kind.is_file() && wanted(&place.below))
                    || (kind.is_dir() && place.full().read_dir().is_err())
            };
            files.extend(found.into_iter().filter(is_searched).map(|found| found.place));
        } else {
            Text::open(&start)?;
            files.push(start);
        }
    }
    Ok(files)
}

#[derive(Clone)]
struct Query {
    /// Finds the lines.
    matcher: RegexMatcher,
    /// Finds the match in a line that is too long to show.
    within: Regex,
}

impl Query {
    fn new(Args { query, case_insensitive, .. }: &Args) -> Result<Self, Failure> {
        let invalid = |cause: String| Failure::InvalidInput(format!("invalid query: {cause}"));
        if query.contains(['\n', '\r']) {
            return Err(invalid("it has a line break; search for one line of it".to_owned()));
        }
        let literal = regex::escape(query);
        let matcher = RegexMatcherBuilder::new()
            .case_insensitive(*case_insensitive)
            .line_terminator(Some(b'\n'))
            .build(&literal);
        let within = RegexBuilder::new(&literal).case_insensitive(*case_insensitive).build();
        Ok(Self {
            matcher: matcher.map_err(|error| invalid(error.to_string()))?,
            within: within.map_err(|error| invalid(error.to_string()))?,
        })
    }

    /// The outcomes of the first files, by position. Threads take files in order and finish each that they take,
    /// so stopping early leaves no gap, and the first matches are the same on every run.
    fn search_all(&self, repos: &Repos, files: &[Place<'_>]) -> Vec<(usize, Outcome)> {
        let next = AtomicUsize::new(0);
        let matched = AtomicUsize::new(0);
        let work = || {
            // A matcher that threads share makes them queue for its scratch space.
            let query = self.clone();
            let mut searcher = SearcherBuilder::new()
                .binary_detection(BinaryDetection::quit(0))
                .heap_limit(Some(MAX_LINE_BYTES))
                .build();
            let mut outcomes = Vec::new();
            while matched.load(Ordering::Relaxed) <= MAX_MATCHES {
                let at = next.fetch_add(1, Ordering::Relaxed);
                let Some(file) = files.get(at) else { break };
                let outcome = query.search(repos, &mut searcher, file);
                if let Outcome::Searched(found) = &outcome {
                    matched.fetch_add(found.len(), Ordering::Relaxed);
                }
                outcomes.push((at, outcome));
            }
            outcomes
        };
        let threads =
            thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS).min(files.len());
        let mut outcomes: Vec<_> = thread::scope(|scope| {
            let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
            let finished = workers.into_iter().map(|worker| worker.join());
            finished
                .flat_map(|outcomes| outcomes.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        outcomes.sort_unstable_by_key(|(at, _)| *at);
        outcomes
    }

    fn search(&self, repos: &Repos, searcher: &mut Searcher, place: &Place<'_>) -> Outcome {
        let mut lines = Lines { query: self, place, matches: Vec::new(), is_binary: false };
        let file = place.root.dir.open(&place.below);
        let ended = file.and_then(|file| searcher.search_reader(&self.matcher, file, &mut lines));
        // These checks cost more than the search, so only a file with something to show pays for them.
        let is_served = || repos.follow(place, "").is_ok();
        match ended {
            Err(error) if is_served() => Outcome::Unreadable(error),
            Ok(()) if lines.matches.is_empty() && !lines.is_binary => Outcome::Searched(Vec::new()),
            Ok(()) if !lines.matches.is_empty() && is_served() && Text::open(place).is_ok() => {
                Outcome::Searched(lines.matches)
            }
            // Counted as it would be with no match, or the count would tell what a secret holds.
            Ok(()) if !lines.matches.is_empty() && !lines.is_binary => Outcome::Searched(Vec::new()),
            _ => Outcome::LeftOut,
        }
    }

    /// `line`, or the part of a long one around its first match.
    fn window(&self, line: &str) -> String {
        let found = self.within.find(line).map_or(0..0, |found| found.range());
        if line.len() <= found.len() + 2 * MARGIN {
            return line.to_owned();
        }
        let start = line.floor_char_boundary(found.start.saturating_sub(MARGIN));
        let end = line.ceil_char_boundary(found.end + MARGIN);
        let mark = |is_cut: bool| if is_cut { "…" } else { "" };
        format!("{}{}{}", mark(start > 0), &line[start..end], mark(end < line.len()))
    }
}

/// Collects one file's matches.
struct Lines<'a> {
    query: &'a Query,
    place: &'a Place<'a>,
    matches: Vec<Match>,
    is_binary: bool,
}

impl Sink for Lines<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        let line = String::from_utf8_lossy(found.bytes());
        self.matches.push(Match {
            path: self.place.name(),
            line_no: found.line_number().unwrap_or_default(),
            line: self.query.window(line.trim_start_matches('\u{feff}').trim_end_matches(['\n', '\r'])),
        });
        Ok(self.matches.len() <= MAX_MATCHES)
    }

    fn finish(&mut self, _: &Searcher, finish: &SinkFinish) -> io::Result<()> {
        self.is_binary = finish.binary_byte_offset().is_some();
        Ok(())
    }
}
