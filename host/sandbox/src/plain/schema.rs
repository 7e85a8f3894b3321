//! The JSON Schema of each WIT type.

use reigner_core::Object;
use serde_json::{Value, json};

use super::{Case, Function, Integer, Kind, Type};

impl Function {
    pub fn input_schema(&self) -> Value {
        record(&self.params)
    }
}

/// Each has a `type`, which some providers insist on.
fn schema(ty: &Type) -> Value {
    let mut schema = match &ty.kind {
        Kind::Bool => json!({ "type": "boolean" }),
        Kind::Integer(width) => integer(*width),
        Kind::F32 | Kind::F64 => json!({ "type": "number" }),
        Kind::Char => json!({ "type": "string", "minLength": 1, "maxLength": 1 }),
        Kind::String => json!({ "type": "string" }),
        Kind::List(item) => json!({ "type": "array", "items": schema(item) }),
        Kind::Map(_, value) => json!({ "type": "object", "additionalProperties": schema(value) }),
        Kind::Tuple(items) => tuple(items),
        Kind::Record(fields) => record(fields),
        Kind::Enum(names) => one_of(names),
        Kind::Flags(names) => json!({ "type": "array", "items": one_of(names) }),
        // `null` could mean either level of an option in an option, so the inner one is wrapped.
        Kind::Option(inner) if inner.is_option() => nullable(wrapped("some", inner)),
        Kind::Option(inner) => nullable(schema(inner)),
        Kind::Variant(cases) | Kind::Result(cases) => variant(cases),
    };
    if !ty.docs.is_empty() {
        let inner = schema["description"].as_str().unwrap_or_default();
        schema["description"] = format!("{}\n{inner}", ty.docs).trim().into();
    }
    schema
}

/// The bounds of 64 bits are left out, as many readers of JSON would round them.
fn integer(width: Integer) -> Value {
    let bounded = |min: i64, max: i64| json!({ "type": "integer", "minimum": min, "maximum": max });
    match width {
        Integer::U8 => bounded(0, u8::MAX.into()),
        Integer::S8 => bounded(i8::MIN.into(), i8::MAX.into()),
        Integer::U16 => bounded(0, u16::MAX.into()),
        Integer::S16 => bounded(i16::MIN.into(), i16::MAX.into()),
        Integer::U32 => bounded(0, u32::MAX.into()),
        Integer::S32 => bounded(i32::MIN.into(), i32::MAX.into()),
        Integer::U64 => json!({ "type": "integer", "minimum": 0 }),
        Integer::S64 => json!({ "type": "integer" }),
    }
}

fn tuple(items: &[Type]) -> Value {
    let mut tuple = json!({ "type": "array", "minItems": items.len(), "maxItems": items.len() });
    match items {
        [first, rest @ ..] if rest.iter().all(|item| item == first) => tuple["items"] = schema(first),
        _ => tuple["prefixItems"] = items.iter().map(schema).collect(),
    }
    tuple
}

fn record(fields: &[(String, Type)]) -> Value {
    let properties: Object = fields.iter().map(|(name, ty)| (name.clone(), schema(ty))).collect();
    let required: Vec<_> = fields.iter().filter(|(_, ty)| !ty.is_option()).map(|(name, _)| name).collect();
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

fn wrapped(name: &str, payload: &Type) -> Value {
    let properties = json!({ name: schema(payload) });
    json!({ "type": "object", "properties": properties, "required": [name], "additionalProperties": false })
}

fn one_of(names: &[impl serde::Serialize]) -> Value {
    json!({ "type": "string", "enum": names })
}

/// A case with a payload is `{name: payload}`, and one without is its name.
fn variant(cases: &[Case]) -> Value {
    let bare: Vec<_> = cases.iter().filter(|(_, payload)| payload.is_none()).map(|(name, _)| name).collect();
    let mut forms: Vec<_> =
        cases.iter().filter_map(|(name, payload)| Some(wrapped(name, payload.as_ref()?))).collect();
    if forms.is_empty() {
        return one_of(&bare);
    }
    if bare.is_empty() {
        return json!({ "type": "object", "anyOf": forms });
    }
    forms.push(one_of(&bare));
    json!({ "type": ["object", "string"], "anyOf": forms })
}

fn nullable(mut schema: Value) -> Value {
    if schema["type"].is_string() {
        schema["type"] = json!([schema["type"]]);
    }
    for (keyword, null) in
        [("type", json!("null")), ("enum", Value::Null), ("anyOf", json!({ "type": "null" }))]
    {
        if let Some(Value::Array(choices)) = schema.get_mut(keyword) {
            choices.push(null);
        }
    }
    schema
}
