//! Between JSON and WIT's values, in the forms that `schema` describes.

use reigner_core::{Failure, Input};
use serde_json::{Number, Value, json};
use wasmtime::component::Val;

use super::{Case, Function, Integer, Kind, Type};
use crate::text;

/// Above this, a number that was written with a fraction or an exponent may have been rounded.
const MAX_EXACT_FLOAT: f64 = (1_u64 << 53) as f64;

impl Function {
    pub fn arguments(&self, args: &Value) -> Result<Vec<Val>, Failure> {
        let argument = |(name, ty): &(String, Type)| {
            from_json(&args[name], ty).map_err(|cause| {
                let message = format!("invalid arguments for `{}`: `{name}`: {cause}", self.tool);
                Failure::Wrong(Input::Argument(Some(name.as_str().into())), message)
            })
        };
        self.params.iter().map(argument).collect()
    }
}

fn from_json(value: &Value, ty: &Type) -> Result<Val, String> {
    let misfit = || format!("{} does not fit its type", text::line(&value.to_string()));
    let name_in =
        |names: &[String], name: &Value| names.iter().find(|it| name == *it).cloned().ok_or_else(misfit);
    Ok(match (&ty.kind, value) {
        (Kind::Bool, Value::Bool(truth)) => Val::Bool(*truth),
        (Kind::Integer(width), Value::Number(number)) => integer(*width, number).ok_or_else(misfit)?,
        (Kind::F32, _) => {
            let narrowed = value.as_f64().map(|number| number as f32);
            Val::Float32(narrowed.filter(|number| number.is_finite()).ok_or_else(misfit)?)
        }
        (Kind::F64, _) => Val::Float64(value.as_f64().ok_or_else(misfit)?),
        (Kind::Char, Value::String(text)) => Val::Char(text.parse().map_err(|_| misfit())?),
        (Kind::String, Value::String(text)) => Val::String(text.clone()),
        (Kind::List(ty), Value::Array(items)) => {
            Val::List(items.iter().map(|item| from_json(item, ty)).collect::<Result<_, _>>()?)
        }
        (Kind::Map(keys, values), Value::Object(entries)) => {
            let entries =
                entries.iter().map(|(key, value)| Ok((map_key(key, keys)?, from_json(value, values)?)));
            Val::Map(entries.collect::<Result<_, String>>()?)
        }
        (Kind::Tuple(types), Value::Array(items)) if types.len() == items.len() => Val::Tuple(
            items.iter().zip(types).map(|(item, ty)| from_json(item, ty)).collect::<Result<_, _>>()?,
        ),
        (Kind::Record(fields), Value::Object(_)) => {
            let fields = fields.iter().map(|(name, ty)| Ok((name.clone(), from_json(&value[name], ty)?)));
            Val::Record(fields.collect::<Result<_, String>>()?)
        }
        (Kind::Enum(names), _) => Val::Enum(name_in(names, value)?),
        (Kind::Flags(names), Value::Array(set)) => {
            Val::Flags(set.iter().map(|flag| name_in(names, flag)).collect::<Result<_, _>>()?)
        }
        (Kind::Option(_), Value::Null) => Val::Option(None),
        (Kind::Option(inner), _) => {
            let value = if inner.is_option() { value.get("some").ok_or_else(misfit)? } else { value };
            Val::Option(Some(from_json(value, inner)?.into()))
        }
        (Kind::Variant(cases), _) => {
            let (name, payload) = case(cases, value).ok_or_else(misfit)?;
            Val::Variant(name.to_owned(), payload?)
        }
        (Kind::Result(cases), _) => {
            let (name, payload) = case(cases, value).ok_or_else(misfit)?;
            Val::Result(if name == "ok" { Ok(payload?) } else { Err(payload?) })
        }
        _ => return Err(misfit()),
    })
}

/// JSON Schema counts `2.0` as an integer.
fn integer(width: Integer, number: &Number) -> Option<Val> {
    let whole = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < MAX_EXACT_FLOAT);
    let number = number.as_i128().or(whole.map(|float| float as i128))?;
    let fitted = match width {
        Integer::U8 => number.try_into().map(Val::U8),
        Integer::S8 => number.try_into().map(Val::S8),
        Integer::U16 => number.try_into().map(Val::U16),
        Integer::S16 => number.try_into().map(Val::S16),
        Integer::U32 => number.try_into().map(Val::U32),
        Integer::S32 => number.try_into().map(Val::S32),
        Integer::U64 => number.try_into().map(Val::U64),
        Integer::S64 => number.try_into().map(Val::S64),
    };
    fitted.ok()
}

/// JSON's keys are strings, so a number or a boolean is written inside one.
fn map_key(key: &str, ty: &Type) -> Result<Val, String> {
    let is_text = matches!(ty.kind, Kind::String | Kind::Char);
    let parsed = if is_text { None } else { serde_json::from_str(key).ok() };
    from_json(&parsed.unwrap_or_else(|| key.into()), ty)
}

type Payload = Option<Box<Val>>;

/// The case that `value` names, with its payload or why that does not fit.
fn case<'a>(cases: &'a [Case], value: &Value) -> Option<(&'a str, Result<Payload, String>)> {
    cases.iter().find_map(|(name, ty)| {
        let payload = match ty {
            None => (value == name).then_some(Ok(None))?,
            Some(ty) => from_json(value.get(name)?, ty).map(|payload| Some(payload.into())),
        };
        Some((name.as_str(), payload))
    })
}

pub fn to_json(value: Val) -> Value {
    let case = |name: &str, payload: Payload| payload.map_or_else(|| json!(name), |it| wrap(name, *it));
    match value {
        Val::Bool(truth) => truth.into(),
        Val::U8(number) => number.into(),
        Val::S8(number) => number.into(),
        Val::U16(number) => number.into(),
        Val::S16(number) => number.into(),
        Val::U32(number) => number.into(),
        Val::S32(number) => number.into(),
        Val::U64(number) => number.into(),
        Val::S64(number) => number.into(),
        // By way of its digits, so that 0.1 does not become 0.10000000149011612.
        Val::Float32(number) => float(number.to_string().parse().unwrap_or(number.into())),
        Val::Float64(number) => float(number),
        Val::Char(letter) => letter.to_string().into(),
        Val::String(text) | Val::Enum(text) => text.into(),
        Val::Flags(names) => names.into(),
        Val::List(items) | Val::Tuple(items) | Val::FixedLengthList(items) => {
            items.into_iter().map(to_json).collect()
        }
        Val::Map(entries) => entries.into_iter().map(|(key, value)| (to_text(key), to_json(value))).collect(),
        Val::Record(fields) => fields.into_iter().map(|(name, value)| (name, to_json(value))).collect(),
        Val::Option(None) => Value::Null,
        Val::Option(Some(inner)) if matches!(*inner, Val::Option(_)) => wrap("some", *inner),
        Val::Option(Some(inner)) => to_json(*inner),
        Val::Variant(name, payload) => case(&name, payload),
        Val::Result(Ok(payload)) => case("ok", payload),
        Val::Result(Err(payload)) => case("err", payload),
        // No function that returns one of these is a tool.
        Val::Resource(_) | Val::Future(_) | Val::Stream(_) | Val::ErrorContext(_) => Value::Null,
    }
}

/// A string as it is, and anything else as JSON.
pub fn to_text(value: Val) -> String {
    match to_json(value) {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

fn wrap(name: &str, payload: Val) -> Value {
    [(name, to_json(payload))].into_iter().collect()
}

/// JSON has no NaN or infinity, and `null` would read as "no result".
fn float(number: f64) -> Value {
    Number::from_f64(number).map_or_else(|| number.to_string().into(), Value::Number)
}
