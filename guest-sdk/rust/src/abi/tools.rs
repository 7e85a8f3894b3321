//! The `tools` export.

use self::exports::reigner::plugin::tools::{Failure, Guest, Tool};
use super::{Export, enter, lower_failure};
use crate::json;
use crate::tool::{Definition, Tools};

super::world!("tool-plugin");

impl<T: Tools> Guest for Export<T> {
    fn list_tools() -> Result<Vec<Tool>, Failure> {
        Ok(T::ALL.iter().map(lower_tool).collect())
    }

    fn call(name: String, args: String, context: String) -> Result<String, Failure> {
        let tool = T::ALL.iter().find(|tool| tool.name == name);
        let tool = tool.ok_or_else(|| Failure::InvalidInput(format!("there is no tool named `{name}`")))?;
        enter(&context)
            .and_then(|()| tool.call(&args))
            .map(|result| result.to_string())
            .map_err(lower_failure)
    }
}

fn lower_tool(tool: &Definition) -> Tool {
    Tool {
        name: tool.name.to_owned(),
        description: tool.description.to_owned(),
        input_schema: tool.input_schema().to_string(),
        readonly: tool.readonly,
        options: json!({ "cache": tool.cache, "truncate_chars": tool.truncate_chars }).to_string(),
    }
}
