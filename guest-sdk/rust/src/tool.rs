//! What `#[tool]` expands to: a tool's schema, and the way from JSON to its function and back.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

use crate::{Failure, Object, Result, Value, json};

/// Makes [`#[tool]`](crate::tool) functions this component's tools: `export_tools!(add, dates::between)`.
#[macro_export]
macro_rules! export_tools {
    ($($tool:path),+ $(,)?) => {
        const _: () = {
            struct __ReignerTools;
            impl $crate::__private::Tools for __ReignerTools {
                const ALL: &[$crate::__private::Definition] =
                    &[$(<$tool as $crate::__private::Tool>::DEFINITION),+];
            }
            $crate::__export!(__ReignerTools, $crate::__private::Tools, tools);
        };
    };
}

#[doc(hidden)]
pub trait Tool {
    const DEFINITION: Definition;
}

#[doc(hidden)]
pub trait Tools {
    const ALL: &[Definition];
}

#[doc(hidden)]
pub struct Definition {
    pub name: &'static str,
    pub description: &'static str,
    pub readonly: bool,
    pub cache: bool,
    pub truncate_chars: Option<usize>,
    pub parameters: &'static [Parameter],
    pub run: fn(&Arguments) -> Result<Value>,
}

#[doc(hidden)]
impl Definition {
    pub fn input_schema(&self) -> Value {
        // Some providers do not follow references, so only a type that contains itself gets one.
        let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
        let mut generator = settings.into_generator();
        let mut properties = Object::new();
        for parameter in self.parameters {
            let mut schema = (parameter.schema)(&mut generator);
            schema.ensure_object();
            if !parameter.description.is_empty() {
                schema.insert("description".to_owned(), parameter.description.into());
            }
            properties.insert(parameter.name.to_owned(), schema.into());
        }
        let required: Vec<_> = self.parameters.iter().filter(|p| p.required).map(|p| p.name).collect();
        let mut schema = json!({
            "type": "object", "properties": properties, "required": required, "additionalProperties": false,
        });
        if !generator.definitions().is_empty() {
            schema["$defs"] = generator.take_definitions(true).into();
        }
        schema
    }

    pub fn call(&self, args: &str) -> Result<Value> {
        let args = serde_json::from_str(args).map_err(|error| {
            Failure::InvalidInput(format!("the arguments are not a JSON object: {error}"))
        })?;
        let result = (self.run)(&Arguments(args))?;
        Ok(if result.is_object() { result } else { json!({ "result": result }) })
    }
}

#[doc(hidden)]
pub struct Parameter {
    name: &'static str,
    description: &'static str,
    required: bool,
    schema: fn(&mut SchemaGenerator) -> Schema,
}

#[doc(hidden)]
impl Parameter {
    pub const fn of<T: JsonSchema>(name: &'static str, description: &'static str, required: bool) -> Self {
        Self { name, description, required, schema: SchemaGenerator::subschema_for::<T> }
    }
}

#[doc(hidden)]
pub struct Arguments(Object);

#[doc(hidden)]
impl Arguments {
    pub fn get<'a, T: Deserialize<'a>>(&'a self, name: &str) -> Result<T> {
        let value = self.0.get(name);
        T::deserialize(value.unwrap_or(&Value::Null)).map_err(|error| {
            Failure::InvalidInput(match value {
                Some(_) => format!("the argument `{name}` is wrong: {error}"),
                None => format!("the argument `{name}` is missing"),
            })
        })
    }
}

/// What a function returned. An inherent method wins over a trait's, which tells a `Result` under any
/// alias from a plain value.
#[doc(hidden)]
pub struct Returned<T>(pub T);

#[doc(hidden)]
impl<T, E> Returned<Result<T, E>> {
    pub fn finish(self) -> Result<Value>
    where
        T: Serialize,
        E: Into<Failure>,
    {
        Returned(self.0.map_err(Into::into)?).finish()
    }
}

#[doc(hidden)]
pub trait Plain {
    fn finish(self) -> Result<Value>;
}

impl<T: Serialize> Plain for Returned<T> {
    fn finish(self) -> Result<Value> {
        serde_json::to_value(self.0)
            .map_err(|error| Failure::Failed(format!("the tool's result cannot be written as JSON: {error}")))
    }
}
