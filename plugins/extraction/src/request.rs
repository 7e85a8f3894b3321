//! What a schema asks of a model: in words for the prompt, and as the JSON Schema of the reply.

use reigner_sdk::{Object, Value, json};

use crate::{File, Kind, Schema, Section};

const QUOTES: &str = "Give null for a field that the material does not state. Under `quotes`, give for each \
    field that you filled the short passage of the document that states it, copied letter for letter.";
const UNSAFE_NAME: &str = "an unsafe name: use letters, digits and underscores, and none of the names that reigner keeps for itself";

/// The sections and JSON artifacts that one request is for.
pub struct Request<'a> {
    schema: &'a Schema,
    sections: &'a [Section],
    files: Vec<&'a File>,
}

impl<'a> Request<'a> {
    pub fn everything(schema: &'a Schema) -> Self {
        let is_asked = |file: &&File| file.is_open() || schema.asked(file).next().is_some();
        Self {
            schema,
            sections: &schema.sections,
            files: schema.json_artifacts.iter().filter(is_asked).collect(),
        }
    }

    pub fn fields(schema: &'a Schema, files: Vec<&'a File>) -> Self {
        Self { schema, sections: &[], files }
    }

    /// The list of sections.
    pub fn section_spec(&self) -> String {
        self.sections.iter().map(describe).collect::<Vec<_>>().join("\n")
    }

    /// The list of fields, and the form of the reply.
    pub fn instructions(&self) -> String {
        let mut parts = Vec::new();
        let mut form = Vec::new();
        if !self.sections.is_empty() {
            form.push(r#""sections": {"SECTION": "its text"}"#);
            parts.push("Leave out an optional section that the document has nothing for.".to_owned());
        }
        if !self.files.is_empty() {
            form.push(
                r#""json_artifacts": {"FILE": {"FIELD": value}}, "quotes": {"FILE": {"FIELD": "passage"}}"#,
            );
            let line = |file: &&File| format!("- {}: {}", file.name, self.schema.field_spec(file));
            let lines: Vec<_> = self.files.iter().map(line).collect();
            parts.push(format!("JSON files, and their fields:\n{}\n{QUOTES}", lines.join("\n")));
        }
        parts.push(format!("Reply with one JSON object and nothing else: {{{}}}", form.join(", ")));
        parts.join("\n\n")
    }

    /// All that makes a reply invalid is in here, so the host's one repair is the only one.
    pub fn output_schema(&self) -> Value {
        let mut properties = Object::new();
        if !self.sections.is_empty() {
            properties.insert("sections".to_owned(), self.sections_shape());
        }
        if !self.files.is_empty() {
            let quote = json!({ "type": ["string", "array", "null"], "items": { "type": "string" } });
            properties.insert("json_artifacts".to_owned(), self.files_shape(field_shape));
            properties.insert("quotes".to_owned(), self.files_shape(|_| quote.clone()));
        }
        let mut shape = json!({ "type": "object", "properties": properties });
        if !self.sections.is_empty() {
            // Under a condition that always holds. The host checks these rules, but a server that constrains
            // its decoding passes over them, where it would meet a `maxLength` by stopping in mid-word.
            shape["if"] = json!({ "type": "object" });
            shape["then"] = self.rules();
        }
        shape
    }

    fn sections_shape(&self) -> Value {
        let text = |section: &Section| {
            let kind = if section.required { json!("string") } else { json!(["string", "null"]) };
            (section.name.clone(), json!({ "type": kind, "description": describe(section) }))
        };
        let mut shape = object(self.schema.named().map(text).collect());
        let required: Vec<_> = self.schema.named().filter(|it| it.required).map(|it| &it.name).collect();
        if !required.is_empty() {
            shape["required"] = json!(required);
        }
        let globs: Vec<_> = self.schema.globs().map(|(glob, _)| describe(glob)).collect();
        if !globs.is_empty() {
            shape["additionalProperties"] =
                json!({ "type": ["string", "null"], "description": globs.join("\n") });
        }
        shape
    }

    fn files_shape(&self, field: impl Fn(Kind) -> Value) -> Value {
        let file = |file: &&File| {
            let fields = self.schema.asked(file).map(|(name, kind)| (name.to_owned(), field(kind)));
            let shape = if file.is_open() { field_shape(Kind::Object) } else { object(fields.collect()) };
            (file.name.clone(), shape)
        };
        object(self.files.iter().map(file).collect())
    }

    /// Lengths, names and required sections, whether the sections are under `sections` or at the top.
    fn rules(&self) -> Value {
        let limit = |section: &Section| section.max_chars().map(|limit| json!({ "maxLength": limit }));
        let named: Object =
            self.schema.named().filter_map(|it| Some((it.name.clone(), limit(it)?))).collect();
        let reserved = self.schema.reserved().map(escape).join("|");
        let is_unsafe = format!(r"(^|/) *(\.|/|$)|[\\:\x00-\x1f\x7f]|[^/]{{201}}|^({reserved})(/|$)");
        let mut patterns = Object::from_iter([(is_unsafe, json!({ "not": { "description": UNSAFE_NAME } }))]);
        // A name belongs to its own declaration, or else to the first glob that matches.
        let mut earlier: String =
            self.schema.named().map(|it| format!("(?!{}$)", escape(&it.name))).collect();
        for (glob, prefix) in self.schema.globs() {
            patterns.extend(limit(glob).map(|limit| (format!("^{earlier}{}", escape(prefix)), limit)));
            earlier += &format!("(?!{})", escape(prefix));
        }
        let mut rules = json!({ "properties": named, "patternProperties": patterns });
        let mut nested = rules.clone();
        // A name without its folder is filed under the first glob.
        if let Some(limit) = self.schema.globs().next().and_then(|(glob, _)| limit(glob)) {
            let aliases = self.schema.named().flat_map(Section::aliases);
            let others: String = aliases.map(|alias| format!("(?!{}$)", escape(alias))).collect();
            nested["patternProperties"][format!("^{earlier}{others}[^/]+$")] = limit;
        }
        rules["properties"]["sections"] = nested;
        let required: Vec<_> = self.schema.named().filter(|it| it.required).map(presence).collect();
        if !required.is_empty() {
            rules["allOf"] = required.into();
        }
        rules
    }
}

impl Schema {
    /// The fields of `file` that a model is to find, on one line.
    pub fn field_spec(&self, file: &File) -> String {
        if file.is_open() {
            return "the few facts that best describe the document, under short names of your choice"
                .to_owned();
        }
        let field = |(name, kind)| format!("{name} ({})", json!(kind).as_str().unwrap_or_default());
        self.asked(file).map(field).collect::<Vec<_>>().join(", ")
    }
}

fn describe(section: &Section) -> String {
    let need = match section.prefix() {
        Some(prefix) => format!(
            "any number of sections, each named `{prefix}` and then a short name of your choice in lower-case \
             letters, digits and underscores"
        ),
        None if section.required => "required".to_owned(),
        None => "optional".to_owned(),
    };
    let size = section.max_chars().map(|limit| format!("; at most {limit} characters")).unwrap_or_default();
    let description = section.description().map(|text| format!(": {text}")).unwrap_or_default();
    format!("- {} ({need}{size}){description}", section.name)
}

/// The rule that a section has text, written so that a breach names the section.
fn presence(section: &Section) -> Value {
    let has = |name: &str| json!({ "type": "object", "required": [name], "properties": { name: { "type": "string", "pattern": r"\S" } } });
    json!({
        "if": { "anyOf": section.aliases().map(has).collect::<Vec<_>>() },
        "else": {
            "if": { "required": ["sections"], "properties": { "sections": { "type": "object" } } },
            "then": { "properties": { "sections": has(&section.name) } },
            "else": has(&section.name),
        },
    })
}

fn object(properties: Object) -> Value {
    json!({ "type": ["object", "null"], "properties": properties })
}

fn field_shape(kind: Kind) -> Value {
    let mut shape = json!({ "type": [kind, "null"] });
    match kind {
        // Some servers refuse an array without `items`, or take an object without this to be empty.
        Kind::Array => {
            let kinds = ["string", "number", "boolean", "object", "array", "null"];
            shape["items"] = json!({ "type": kinds, "items": {}, "additionalProperties": true });
        }
        Kind::Object => shape["additionalProperties"] = true.into(),
        _ => {}
    }
    shape
}

/// A regular expression for exactly `text`.
fn escape(text: &str) -> String {
    text.chars().flat_map(|c| r"\^$.|?*+()[]{}".contains(c).then_some('\\').into_iter().chain([c])).collect()
}
