//! The tools of an agent: their order, who may call which, and whether arguments fit.

use std::sync::{Arc, OnceLock};

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use reigner_checker::{calculate_spec, register_citation_spec, submit_answer_spec};
use reigner_core::config::ConfigError;
use reigner_core::suggest::nearest;
use reigner_core::tool::{
    CITE_TOOL, CLARIFY_TOOL, NOTE_TOOL, Profile, STOP_TOOL, SUBMIT_TOOL, Tool, ToolSpec,
};
use reigner_core::{Failure, Input};
use serde_json::{Value, json};

/// How many problems in one call's arguments are reported.
const MAX_PROBLEMS: usize = 5;

/// A tool that acts on the loop itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LoopTool {
    SaveNote,
    Clarify,
    Stop,
    Cite,
    Submit,
    Escalate,
}

impl LoopTool {
    pub const ALL: [Self; 6] =
        [Self::SaveNote, Self::Clarify, Self::Stop, Self::Cite, Self::Submit, Self::Escalate];

    pub fn name(self) -> &'static str {
        match self {
            Self::SaveNote => NOTE_TOOL,
            Self::Clarify => CLARIFY_TOOL,
            Self::Stop => STOP_TOOL,
            Self::Cite => CITE_TOOL,
            Self::Submit => SUBMIT_TOOL,
            Self::Escalate => "escalate_to_oracle",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tool| tool.name() == name)
    }

    fn spec(self) -> ToolSpec {
        let text = json!({ "type": "string" });
        let (description, properties) = match self {
            Self::Cite => return register_citation_spec(),
            Self::Submit => return submit_answer_spec(),
            Self::SaveNote => (
                "Keep a short note of a finding. Notes stay when older turns are dropped to save space.",
                json!({ "text": text }),
            ),
            Self::Clarify => (
                "Ask the user what they mean, when the question has several readings that lead to different \
                 answers. List the readings as candidates. This ends your turn.",
                json!({ "question": text, "candidates": { "type": "array", "items": text } }),
            ),
            Self::Stop => (
                "Finish now, such as when the documents do not hold the answer. The user is shown `reason` as \
                 your answer.",
                json!({ "reason": text }),
            ),
            Self::Escalate => (
                "Hand the next turn to a stronger, more costly model. Use it only when you are stuck.",
                json!({ "reason": text }),
            ),
        };
        let required: Vec<_> = properties.as_object().into_iter().flat_map(|map| map.keys()).collect();
        let schema = json!({
            "type": "object", "properties": properties, "required": required, "additionalProperties": false,
        });
        ToolSpec::read_only(&register_citation_spec().source, self.name(), description, schema)
    }
}

/// Who runs a tool.
pub(crate) enum Handler {
    Loop(LoopTool),
    /// An ordinary tool, except that it reads the session's citations.
    Calculate,
    Tool(Arc<dyn Tool>),
}

pub(crate) struct Entry {
    pub spec: ToolSpec,
    pub handler: Handler,
    /// Built on first use: most runs call few of their tools.
    validator: OnceLock<Result<Validator, String>>,
}

pub(crate) struct Toolbox {
    entries: Vec<Entry>,
    specs: Vec<ToolSpec>,
}

impl Toolbox {
    pub fn new(own: impl Iterator<Item = LoopTool>, tools: Vec<Arc<dyn Tool>>) -> Result<Self, ConfigError> {
        // `submit_answer` comes last of these, since its description refers to the others.
        let mut builtin: Vec<_> = own.map(|tool| (tool.spec(), Handler::Loop(tool))).collect();
        builtin.push((calculate_spec(), Handler::Calculate));
        builtin.sort_by_key(|(spec, _)| spec.name == SUBMIT_TOOL);
        let all = builtin
            .into_iter()
            .chain(tools.into_iter().map(|tool| (tool.spec().clone(), Handler::Tool(tool))));
        let mut entries: Vec<Entry> = Vec::new();
        for (spec, handler) in all {
            let wired =
                entries.iter().map(|entry| &entry.spec).find(|other| other.name == spec.name).cloned();
            // A loop tool's name is taken even when it is not offered.
            let reserved = LoopTool::named(&spec.name).filter(|_| matches!(handler, Handler::Tool(_)));
            if let Some(first) = wired.or(reserved.map(LoopTool::spec)) {
                return Err(ConfigError::new(format!(
                    "two tools are named `{}`: one from `{}` and one from `{}`. In reigner.yaml, give a plugin's \
                     entry a `prefix`, or a `tools` list without that name",
                    spec.name, first.source, spec.source
                )));
            }
            entries.push(Entry { spec, handler, validator: OnceLock::new() });
        }
        Ok(Self { specs: entries.iter().map(|entry| entry.spec.clone()).collect(), entries })
    }

    pub fn specs(&self) -> &[ToolSpec] {
        &self.specs
    }

    /// The tools that the loop does not run itself.
    pub fn tools(&self) -> impl Iterator<Item = &Arc<dyn Tool>> {
        self.entries.iter().filter_map(|entry| match &entry.handler {
            Handler::Tool(tool) => Some(tool),
            Handler::Loop(_) | Handler::Calculate => None,
        })
    }

    pub fn offered(&self, profile: Profile) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| match (profile, &entry.handler) {
            (Profile::Full, _) => true,
            (Profile::Eval, Handler::Loop(LoopTool::Clarify | LoopTool::Escalate)) => false,
            _ => entry.spec.readonly,
        })
    }

    /// A tool that the profile hides is not found.
    pub fn find(&self, name: &str, profile: Profile) -> Option<&Entry> {
        self.offered(profile).find(|entry| entry.spec.name == name)
    }

    /// The result of a call to a tool that was not found.
    pub fn unknown(&self, name: &str, profile: Profile) -> Value {
        let mut result = json!({ "error": format!("unknown tool: {name}") });
        if self.find(name, Profile::Full).is_some() {
            result["hint"] = format!("The `{profile}` profile does not allow it.").into();
        } else if let Some(meant) = nearest(name, self.offered(profile).map(|entry| entry.spec.name.as_str()))
        {
            result["hint"] = format!("Did you mean `{meant}`?").into();
        }
        result
    }

    pub fn spec(&self, name: &str) -> Option<&ToolSpec> {
        self.specs.iter().find(|spec| spec.name == name)
    }

    pub fn is_citable(&self, name: &str) -> bool {
        self.spec(name).is_some_and(|spec| spec.citable)
    }
}

/// The arguments that an agent would call `tool` with, if they fit its schema.
pub fn check_arguments(tool: &Arc<dyn Tool>, args: &Value) -> Result<Value, Failure> {
    let handler = Handler::Tool(Arc::clone(tool));
    Entry { spec: tool.spec().clone(), handler, validator: OnceLock::new() }.validate(args)
}

impl Entry {
    /// The arguments to call the tool with, if they fit its schema.
    pub fn validate(&self, args: &Value) -> Result<Value, Failure> {
        let ToolSpec { name, source, input_schema, .. } = &self.spec;
        let invalid =
            |input, cause: &str| Failure::Wrong(input, format!("invalid arguments for `{name}`: {cause}"));
        let Value::Object(given) = args else {
            return Err(invalid(Input::Argument(None), "they must be one JSON object"));
        };
        let validator = self
            .validator
            .get_or_init(|| jsonschema::validator_for(input_schema).map_err(|error| error.to_string()))
            .as_ref()
            .map_err(|cause| {
                Failure::Failed(format!(
                    "the input schema of `{name}` is not valid: {cause}. Fix it in `{source}`"
                ))
            })?;
        if validator.is_valid(args) {
            return Ok(args.clone());
        }
        // Models write `null` for an optional argument that they mean to leave out.
        let mut present = given.clone();
        present.retain(|_, value| !value.is_null());
        let present = Value::Object(present);
        let problems: Vec<_> = validator.iter_errors(&present).take(MAX_PROBLEMS).collect();
        let describe = |problem: &ValidationError| match problem.instance_path().as_str().strip_prefix('/') {
            Some(path) => format!("`{path}`: {problem}"),
            None => problem.to_string(),
        };
        let causes: Vec<_> = problems.iter().map(describe).collect();
        // A misspelt argument is both unknown and missing, and it helps more to name the one that is missing.
        let inputs = problems.iter().map(wrong_input);
        match inputs.min_by_key(|input| !matches!(input, Input::MissingArgument(_))) {
            Some(input) => Err(invalid(input, &causes.join("; "))),
            None => Ok(present),
        }
    }
}

fn wrong_input(problem: &ValidationError) -> Input {
    match (problem.instance_path().as_str().split('/').nth(1), problem.kind()) {
        (None, ValidationErrorKind::Required { property: Value::String(name) }) => {
            Input::MissingArgument(name.as_str().into())
        }
        (None, ValidationErrorKind::AdditionalProperties { .. }) => Input::UnknownArgument,
        (name, _) => Input::Argument(name.map(Box::from)),
    }
}
