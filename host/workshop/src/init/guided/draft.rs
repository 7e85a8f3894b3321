//! What the model may write: prose and plain names. It has no field for a plugin, a grant or a location.

use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

const MAX_REPLY_BYTES: usize = 64_000;
const MAX_NAME_BYTES: usize = 64;
/// Of sections, and of fields.
const MAX_ITEMS: usize = 30;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Draft {
    pub role: Role,
    pub sections: Vec<Section>,
    #[serde(default)]
    pub fields: Vec<Field>,
    #[serde(deserialize_with = "prose")]
    pub extraction_prompt: String,
}

/// Additions to the four parts of the recipe's role.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Role {
    #[serde(deserialize_with = "prose")]
    pub identity: String,
    #[serde(default, deserialize_with = "prose")]
    pub retrieval: String,
    #[serde(default, deserialize_with = "prose")]
    pub citations: String,
    #[serde(default, deserialize_with = "prose")]
    pub clarification: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Section {
    pub name: String,
    #[serde(deserialize_with = "prose")]
    pub description: String,
    #[serde(default)]
    pub required: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Field {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
}

impl Draft {
    /// It keeps to the keywords that every provider's strict mode takes.
    pub fn schema() -> Value {
        let text = |description: &str| json!({ "type": "string", "description": description });
        let list =
            |description: &str, item| json!({ "type": "array", "description": description, "items": item });
        let role = object(json!({
            "identity": text("To the agent, in two to four sentences: who asks, what about, and what a good answer is like."),
            "retrieval": text("Which of the sections to read for which kind of question, and what words to search for."),
            "citations": text("What in this subject must always be cited or stated, such as a clause, a unit or a period."),
            "clarification": text("Which ambiguities in this subject are worth a question back."),
        }));
        let section = object(json!({
            "name": text("In English snake_case, such as risk_factors."),
            "description": text("One sentence on what belongs in it."),
            "required": { "type": "boolean", "description": "A document that lacks a required section is rejected." },
        }));
        let field = object(json!({
            "name": text("In English snake_case, such as effective_date."),
            "type": { "type": "string", "enum": ["str", "int", "float", "bool", "list"] },
        }));
        object(json!({
            "role": role,
            "sections": list("Three to eight pieces of text to extract from each document.", section),
            "fields": list("Up to ten facts that identify a document, or that people look up.", field),
            "extraction_prompt": text(
                "To the extractor, in a paragraph: what these documents are, and what to keep exactly as written. \
                 Do not describe an output format."
            ),
        }))
    }

    /// Reads the object in `reply`, which may be in a code fence. An error is worded for the model to repair.
    pub fn parse(reply: &str) -> Result<Self, String> {
        if reply.len() > MAX_REPLY_BYTES {
            return Err(format!("the reply is longer than {MAX_REPLY_BYTES} bytes"));
        }
        // A sentence before the object may have braces too, but no quoted key after one.
        let mut objects = reply.match_indices('{').map(|(at, _)| &reply[at..]);
        let json = objects.find(|json| json[1..].trim_start().starts_with(['"', '}']));
        let json = json.ok_or("the reply holds no JSON object")?;
        let draft = Self::deserialize(&mut serde_json::Deserializer::from_str(json))
            .map_err(|error| format!("the reply does not fit the schema: {error}"))?;
        let problems = draft.problems();
        if problems.is_empty() { Ok(draft) } else { Err(problems.join("; ")) }
    }

    fn problems(&self) -> Vec<String> {
        let sections: Vec<_> = self.sections.iter().map(|section| section.name.as_str()).collect();
        let fields: Vec<_> = self.fields.iter().map(|field| field.name.as_str()).collect();
        let empty = [
            ("role.identity", self.role.identity.is_empty()),
            ("sections", sections.is_empty()),
            ("extraction_prompt", self.extraction_prompt.is_empty()),
        ];
        let mut problems: Vec<_> = empty
            .iter()
            .filter(|(_, is_empty)| *is_empty)
            .map(|(key, _)| format!("`{key}` is empty"))
            .collect();
        for (kind, names) in [("section", sections), ("field", fields)] {
            if names.len() > MAX_ITEMS {
                problems.push(format!("there are more than {MAX_ITEMS} {kind}s"));
                continue;
            }
            for (at, name) in names.iter().enumerate() {
                if !is_plain_name(name) {
                    problems.push(format!(
                        "the {kind} name {name:?} must be 1 to {MAX_NAME_BYTES} of a-z, 0-9 and `_`"
                    ));
                } else if names[..at].contains(name) {
                    problems.push(format!("the {kind} `{name}` is declared twice"));
                }
            }
        }
        problems
    }
}

/// A section's name becomes a file's.
fn is_plain_name(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
}

fn object(properties: Value) -> Value {
    let required: Vec<_> = properties.as_object().into_iter().flat_map(|all| all.keys().cloned()).collect();
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

/// Text whose only line break is `\n`, with nothing that YAML refuses or that hides from a reviewer.
fn prose<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let text = String::deserialize(deserializer)?.replace("\r\n", "\n");
    let kept = text.chars().filter_map(|c| match c {
        '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}' => Some('\n'),
        '\t' => Some(' '),
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => None,
        _ => (!c.is_control()).then_some(c),
    });
    Ok(kept.collect::<String>().trim().to_owned())
}
