//! The tools of a plain component: one for each function that it exports.

use reigner_core::Failure;
use serde_json::Value;
use wasmtime::component::Val;

use super::Listed;
use crate::bindings::common;
use crate::call::Call;
use crate::plain::{self, Function};
use crate::plugin::Plugin;

/// Nothing is compiled or run. A type cannot say that a function only reads, so none is read-only.
pub(super) fn list(plugin: &Plugin) -> Vec<Listed> {
    let listed = |function: &Function| Listed {
        name: function.tool.clone(),
        description: match function.docs.as_str() {
            "" => format!("The function `{}` of the component `{}`.", function.name, plugin.id().name),
            docs => docs.to_owned(),
        },
        input_schema: function.input_schema().to_string(),
        ..Listed::default()
    };
    plugin.code().functions.tools.iter().map(listed).collect()
}

pub(super) async fn call(plugin: &Plugin, call: Call, tool: &str, args: &Value) -> Result<Value, Failure> {
    let function = plugin.code().functions.tools.iter().find(|function| function.tool == tool);
    let function = function.ok_or_else(|| plugin.failed(&format!("has no function `{tool}`")))?;
    let params = function.arguments(args)?;
    let interface = function.interface.clone();
    let name = function.name.clone();
    let value = plugin.call(call, move |store, instance| {
        Box::pin(async move {
            let interface = interface.and_then(|name| instance.get_export_index(&mut *store, None, &name));
            let export = instance.get_export_index(&mut *store, interface.as_ref(), &name);
            let func = export.and_then(|export| instance.get_func(&mut *store, export));
            let func =
                func.ok_or_else(|| wasmtime::format_err!("it only passes on an import as `{name}`"))?;
            let mut results = vec![Val::Bool(false); func.ty(&*store).results().len()];
            func.call_async(store, &params, &mut results).await?;
            Ok(outcome(&name, results.pop()))
        })
    });
    Ok([("value", value.await?)].into_iter().collect())
}

/// A `result` that is the whole of what a function returns says whether the call succeeded.
fn outcome(function: &str, returned: Option<Val>) -> Result<Value, common::Failure> {
    match returned {
        Some(Val::Result(Ok(value))) => Ok(value.map_or(Value::Null, |value| plain::to_json(*value))),
        Some(Val::Result(Err(error))) => {
            let cause = error.map(|error| format!(": {}", plain::to_text(*error))).unwrap_or_default();
            Err(common::Failure::Failed(format!("`{function}` failed{cause}")))
        }
        other => Ok(other.map_or(Value::Null, plain::to_json)),
    }
}
