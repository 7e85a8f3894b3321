//! What can go wrong in a run and what can fix it, as enumerated fields, with the host's own words for each.

use serde::{Deserialize, Serialize};

use crate::AgentName;
use crate::sanitise::filter;

/// A tool, argument, section or field that the project has wired or declared, and that cannot be a sentence.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub struct Name(String);

impl TryFrom<String> for Name {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let words: Vec<_> = name.split(['_', '-', '.', '/']).collect();
        let is_plain = (1..=40).contains(&name.len())
            && words.len() <= 5
            && words.iter().all(|word| word.bytes().all(|byte| byte.is_ascii_alphanumeric()))
            && !name.contains("--")
            && filter(&words.join(" ")).1.is_empty();
        if is_plain { Ok(Self(name)) } else { Err("not a plain name") }
    }
}

impl Name {
    pub fn new(name: &str) -> Option<Self> {
        name.to_owned().try_into().ok()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

reigner_core::keywords! {
    /// The kind of a failure.
    pub enum Cause {
        UnknownTool = "unknown_tool",
        MissingArgument = "missing_argument",
        UnknownArgument = "unknown_argument",
        BadArgument = "bad_argument",
        UnknownSection = "unknown_section",
        UnknownPath = "unknown_path",
        UnknownPage = "unknown_page",
        Rejected = "invalid_input",
        Denied = "denied",
        Transient = "transient",
        Failed = "failed",
        EmptySearch = "empty_search",
        CitedSource = "citation_source",
        CitedQuote = "citation_quote",
        CitedValue = "citation_value",
        CitedPlace = "citation_place",
        Unsupported = "unsupported_answer",
        TurnLimit = "turn_limit",
        ErrorLimit = "error_limit",
        MissingPart = "missing_part",
        LongSection = "long_section",
        WrongType = "wrong_type",
        InvalidExtraction = "invalid_extraction",
        Extractor = "extractor_error",
        Unreadable = "unreadable_document",
        Provider = "provider_error",
    }
}

/// One kind of failure. A run has it or not, however often it happened there.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Mistake {
    pub agent: AgentName,
    #[serde(rename = "type")]
    pub cause: Cause,
    pub tool: Option<Name>,
    pub argument: Option<Name>,
    /// What worked next in the same run.
    pub fix: Option<Fix>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fix {
    /// The same tool worked after a call to this one.
    First(Name),
    /// It worked with another value for this argument.
    Changed(Name),
    Retried,
    /// The run succeeded with this tool in its place.
    Instead(Name),
    /// The answer passed once it was sent back.
    Repaired,
}

impl Fix {
    /// The fix as a phrase that can stand before "fixed it".
    pub fn words(&self) -> String {
        match self {
            Self::First(Name(tool)) => format!("calling `{tool}` first"),
            Self::Changed(Name(argument)) => format!("correcting `{argument}`"),
            Self::Retried => "calling it again".to_owned(),
            Self::Instead(Name(tool)) => format!("using `{tool}` instead"),
            Self::Repaired => "citing or removing those figures".to_owned(),
        }
    }
}

impl Mistake {
    /// The key under which its occurrences are counted.
    pub fn subject(&self) -> String {
        let name = |name: &Option<Name>| name.clone().map(|name| name.0).unwrap_or_default();
        format!("{}:{}:{}:{}", self.agent, name(&self.tool), self.cause, name(&self.argument))
    }

    /// Whether a model can do anything about it.
    pub fn teaches(&self) -> bool {
        !matches!(self.cause, Cause::Provider | Cause::Unreadable | Cause::Extractor)
    }

    pub fn title(&self) -> String {
        self.words().0
    }

    /// What to do about it, whatever the runs have shown.
    pub fn advice(&self) -> &'static str {
        self.words().1
    }

    fn words(&self) -> (String, &'static str) {
        let quoted = |name: &Option<Name>, or: &str| {
            name.as_ref().map_or(or.to_owned(), |name| format!("`{}`", name.0))
        };
        let tool = quoted(&self.tool, "A tool");
        let argument = quoted(&self.argument, "an argument");
        let part = quoted(&self.argument, "a part");
        let failed = |on: &str| format!("{tool} failed on {on}");
        let refused = |why: &str| format!("{tool} refused a citation {why}");
        match self.cause {
            Cause::UnknownTool => (
                "A call named an unknown tool".to_owned(),
                "Call only the tools that are offered, by their exact names.",
            ),
            Cause::MissingArgument => {
                (format!("{tool} was called without {argument}"), "Give every required argument.")
            }
            Cause::UnknownArgument => {
                (failed("an argument that it does not take"), "Give only the arguments in its schema.")
            }
            Cause::BadArgument => (
                failed(&format!("an invalid value for {argument}")),
                "Give the type and range that its schema asks for.",
            ),
            Cause::UnknownSection => (
                failed("an unknown section or document"),
                "Take identifiers and section names from a listing or a search hit. Do not guess them.",
            ),
            Cause::UnknownPath => {
                (failed("an unknown path"), "Copy the path from a listing or a search hit. Do not guess it.")
            }
            Cause::UnknownPage => (
                failed("an unknown page"),
                "Take the page from a search hit, and use `offset` where a document has no pages.",
            ),
            Cause::Rejected => (
                failed("invalid input"),
                "Read its description, and check the form of each value before calling it.",
            ),
            Cause::Denied => (
                format!("{tool} was denied"),
                "The project does not allow such a call. Do not repeat it: use another tool, or tell the user.",
            ),
            Cause::Transient => (failed("a passing fault"), "Call it once more before giving up on it."),
            Cause::Failed => (
                failed("an error of its own"),
                "Do not repeat the same call. Use another tool, or tell the user.",
            ),
            Cause::EmptySearch => (
                format!("{tool} found nothing"),
                "Use fewer words, in the documents' own terms, and leave out filters.",
            ),
            Cause::CitedSource => {
                (refused("of an unknown source"), "Give a search hit's `path` as the source.")
            }
            Cause::CitedQuote => (
                refused("whose quote was not in the source"),
                "Copy the quote word for word, with nothing left out.",
            ),
            Cause::CitedValue => (
                refused("whose value was not in the source"),
                "Read the passage first, and give the value as it is written there, unrounded.",
            ),
            Cause::CitedPlace => (
                refused("that did not say which place it meant"),
                "Give the sentence or row that holds the value as `quote`.",
            ),
            Cause::Unsupported => (
                "An answer had figures that no citation backed".to_owned(),
                "Register a citation for each figure before answering, and use `calculate` for any that is derived.",
            ),
            Cause::TurnLimit => (
                "A run used up its turns".to_owned(),
                "Make independent calls in one turn, and answer as soon as the evidence is in hand.",
            ),
            Cause::ErrorLimit => (
                "A run ended on repeated tool errors".to_owned(),
                "After an error, change the call as the error says, or answer from what you have.",
            ),
            Cause::MissingPart => (
                format!("An extraction lacked {part}"),
                "Write every required section and field. Use null for a field that the document does not give.",
            ),
            Cause::LongSection => (
                format!("An extraction made {part} too long"),
                "Keep it well within its limit on characters.",
            ),
            Cause::WrongType => (
                format!("An extraction gave {part} the wrong type"),
                "Use the type that the schema declares, or null.",
            ),
            Cause::InvalidExtraction => (
                "An extraction did not fit the schema".to_owned(),
                "Reply with exactly the sections and fields asked for, as valid JSON.",
            ),
            Cause::Extractor => (
                "The extractor failed on a document".to_owned(),
                "Ingest with --on-error dead_letter to keep the details.",
            ),
            Cause::Unreadable => (
                "A document could not be read or stored".to_owned(),
                "The ingest names each such file, with the cause.",
            ),
            Cause::Provider => (
                "The model's provider gave no reply".to_owned(),
                "Check the key, the address and the rate limits.",
            ),
        }
    }
}
