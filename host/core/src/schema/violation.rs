//! How an extraction, or a model's reply, breaks its schema.

/// One broken rule of a schema.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Violation {
    /// The kind of rule.
    pub rule: SchemaRule,
    /// The section, artifact or field that breaks it. A plugin or a model may have chosen this name.
    pub name: Option<String>,
    /// The violation in words.
    pub message: String,
}

/// A kind of rule that a schema sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SchemaRule {
    /// A section, artifact or field must be there.
    Required,
    /// A section has a limit on its length.
    MaxLength,
    /// A field has a type.
    Type,
    /// Any other, such as that the text is JSON.
    Other,
}

impl Violation {
    /// `name` breaks `rule`.
    pub fn new(rule: SchemaRule, name: &str, message: String) -> Self {
        Self { rule, name: Some(name.to_owned()), message }
    }

    /// A violation of no rule in particular.
    pub fn other(message: String) -> Self {
        Self { rule: SchemaRule::Other, name: None, message }
    }

    /// The messages of `violations`, on one line.
    pub fn list(violations: &[Self]) -> String {
        violations.iter().map(|violation| violation.message.as_str()).collect::<Vec<_>>().join("; ")
    }
}
