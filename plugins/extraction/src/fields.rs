//! The JSON fields that are never asked of a model, and the conversion of those that are.

use reigner_sdk::{Job, Object, Sections, Value, json};

use crate::config::scalar;
use crate::schema::is_alike;
use crate::{File, Kind, Schema, Section};

/// A field whose value the pipeline has, or that follows from which sections were filled.
pub enum Computed<'a> {
    Known,
    Filled,
    Score,
    Covered(&'a Section),
}

impl Schema {
    /// `flood_covered` is coverage only if there is a section `flood`. Otherwise it is a fact for the model to find.
    pub(crate) fn computed(&self, field: &str, kind: Kind) -> Option<Computed<'_>> {
        match field {
            _ if field == "filename" || self.is_identifier(field) => Some(Computed::Known),
            "sections_filled" => Some(Computed::Filled),
            "coverage_score" => Some(Computed::Score),
            _ => {
                let name = field.strip_suffix("_covered").filter(|_| kind == Kind::Boolean)?;
                let glob = || self.globs().find(|(_, prefix)| is_alike(prefix, name)).map(|(glob, _)| glob);
                self.meant(name).or_else(glob).map(Computed::Covered)
            }
        }
    }

    /// The fields of `file` that the model is asked for.
    pub fn asked<'a>(&'a self, file: &'a File) -> impl Iterator<Item = (&'a str, Kind)> {
        file.fields().filter(|(field, kind)| self.computed(field, *kind).is_none())
    }

    /// `None` for a field that is [`Computed::Known`].
    pub(crate) fn coverage(&self, computed: &Computed<'_>, kind: Kind, sections: &Sections) -> Option<Value> {
        let is_filled = |declared: &Section| {
            sections.keys().any(|name| self.section(name).is_some_and(|it| it.name == declared.name))
        };
        let share = || {
            self.sections.iter().filter(|it| is_filled(it)).count() as f64 / self.sections.len().max(1) as f64
        };
        Some(match (computed, kind) {
            (Computed::Known, _) => return None,
            (Computed::Filled, Kind::Array) => sections.keys().cloned().collect(),
            (Computed::Filled, _) => sections.len().into(),
            (Computed::Score, Kind::Integer) => json!((share() * 100.0).round() as u64),
            (Computed::Score, _) => json!((share() * 100.0).round() / 100.0),
            (Computed::Covered(section), _) => is_filled(section).into(),
        })
    }
}

/// What is known of a document without reading it. An identifier wins over the rest.
pub fn known(job: &Job) -> Object {
    let Job { source, document, .. } = job;
    let mut known = source.meta.get("identifiers").and_then(Value::as_object).cloned().unwrap_or_default();
    let counted = document.meta.get("pages").and_then(Value::as_u64);
    let pages =
        counted.or_else(|| document.blocks.iter().filter_map(|block| block.page).max().map(u64::from));
    let filename =
        source.meta.get("filename").cloned().unwrap_or_else(|| json!(source.name.rsplit('/').next()));
    for (key, value) in [("filename", filename), ("title", json!(document.title)), ("pages", json!(pages))] {
        if !value.is_null() {
            known.entry(key).or_insert(value);
        }
    }
    known
}

/// `value` as the declared type, if it can be that without changing what it says. `1,200` is not a number,
/// because in half the world it is 1.2.
pub fn convert(value: &Value, kind: Kind) -> Option<Value> {
    const EXACT: f64 = (1u64 << 53) as f64;
    match (kind, value) {
        (_, Value::Null)
        | (Kind::Boolean, Value::Bool(_))
        | (Kind::Array, Value::Array(_))
        | (Kind::Object, Value::Object(_))
        | (Kind::Number, Value::Number(_)) => Some(value.clone()),
        (Kind::Integer, Value::Number(number)) if !number.is_f64() => Some(value.clone()),
        (Kind::Integer, Value::Number(number)) => {
            number.as_f64().filter(|it| it.fract() == 0.0 && it.abs() <= EXACT).map(|it| json!(it as i64))
        }
        (Kind::Integer | Kind::Number, Value::String(text)) => {
            let whole = text.trim().parse::<i64>().ok().map(Value::from);
            convert(&whole.or_else(|| text.trim().parse().ok().map(Value::Number))?, kind)
        }
        (Kind::Boolean, Value::String(text)) => text.trim().to_lowercase().parse().ok().map(Value::Bool),
        (Kind::String, _) => scalar(value).map(Value::String),
        (Kind::Array, _) => Some(json!([value])),
        _ => None,
    }
}
