//! Points in the agent's loop at which a plugin may look, change or refuse, and what it is given at each.

use serde::{Deserialize, Serialize};

use crate::{Failure, Object, Result, Value, json};

/// Write only the methods that you need, under [`#[hooks]`](crate::hooks), and export the type with
/// [`export_hooks!`](crate::export_hooks). The host calls the plugin at those points and no others.
///
/// The methods that return an `Option` transform: `None` changes nothing, and a failure ends the run. The
/// rest observe, and their failures are only logged.
///
/// ```
/// use reigner_sdk::{Failure, Hooks, Object, Result, hook::ToolCall};
///
/// struct NoWrites;
///
/// #[reigner_sdk::hooks]
/// impl Hooks for NoWrites {
///     fn before_tool_call(call: ToolCall) -> Result<Option<Object>> {
///         match call.name.as_str() {
///             "fs_write" => Err(Failure::Denied("this project is read-only".into())),
///             _ => Ok(None),
///         }
///     }
/// }
///
/// reigner_sdk::export_hooks!(NoWrites);
/// ```
pub trait Hooks {
    /// The names of the methods to call. `#[reigner_sdk::hooks]` writes this for you.
    const POINTS: &'static [&'static str];

    /// Runs at start-up, so that a wrong `config:` stops the project before any question.
    fn check_config() -> Result<()> {
        Ok(())
    }

    /// May return new arguments. [`Failure::Denied`] refuses this one call, and the run goes on.
    fn before_tool_call(_call: ToolCall) -> Result<Option<Object>> {
        Ok(None)
    }

    /// May return a new result, before the model sees it.
    fn after_tool_call(_call: ToolResult) -> Result<Option<Value>> {
        Ok(None)
    }

    /// May return a new answer, before the reader sees it.
    fn on_final_answer(_text: String) -> Result<Option<String>> {
        Ok(None)
    }

    /// May change how a citation is shown and stored, but not its source or whether it was checked.
    fn on_citation(_citation: Citation) -> Result<Option<Citation>> {
        Ok(None)
    }

    /// The history was shortened.
    fn on_compaction(_event: Compaction) -> Result<()> {
        Ok(())
    }

    /// The round ended in an error.
    fn on_error(_event: RunError) -> Result<()> {
        Ok(())
    }

    /// The next turn goes to the oracle.
    fn on_oracle_escalation(_event: Escalation) -> Result<()> {
        Ok(())
    }

    /// A message from the user joined a round under way.
    fn on_steering(_event: Steering) -> Result<()> {
        Ok(())
    }
}

/// A call that is about to run.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ToolCall {
    /// Pairs it with its result.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// As the model, or an earlier hook, wrote them.
    pub args: Object,
}

/// A call that has run. Of the loop's own tools, only `register_citation` is shown.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ToolResult {
    /// Pairs it with its call.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// What it was called with. It is not an object if the model's call was malformed.
    pub args: Value,
    /// All that it returned, before any cut.
    pub result: Value,
    /// Whether the result is over its budget.
    pub truncated: bool,
    /// Whether an earlier result was reused.
    pub cached: bool,
    /// How long it took.
    pub duration_ms: u64,
}

/// A citation that the host has checked.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Citation {
    /// A number, a text, or a list of them.
    pub value: Value,
    /// The line that holds the value.
    pub quote: String,
}

/// A shortening of the history.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Compaction {
    /// Which of `settings.compaction_thresholds` was passed, from 1.
    pub level: u8,
    /// An estimate.
    pub tokens_freed: u64,
}

/// The error that ended a round.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RunError {
    /// The message.
    pub error: String,
    /// Whether asking again may work.
    pub recoverable: bool,
}

/// A hand-over to the oracle.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Escalation {
    /// In the model's words.
    pub reason: String,
    /// The project's model.
    pub from_model: String,
    /// The oracle.
    pub to_model: String,
}

/// A message sent during a round.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Steering {
    /// In the user's words.
    pub message: String,
    /// How it was delivered, such as `queue`.
    pub mode: String,
}

#[derive(Deserialize)]
struct Answer {
    text: String,
}

#[doc(hidden)]
pub fn handle<T: Hooks>(point: &str, payload: &str) -> Result<Option<Value>> {
    use serde_json::from_str;
    Ok(match point {
        "before_tool_call" => T::before_tool_call(from_str(payload)?)?.map(Value::Object),
        "after_tool_call" => T::after_tool_call(from_str(payload)?)?,
        "on_final_answer" => {
            T::on_final_answer(from_str::<Answer>(payload)?.text)?.map(|text| json!({ "text": text }))
        }
        "on_citation" => T::on_citation(from_str(payload)?)?.map(|citation| json!(citation)),
        "on_compaction" => T::on_compaction(from_str(payload)?).map(|()| None)?,
        "on_error" => T::on_error(from_str(payload)?).map(|()| None)?,
        "on_oracle_escalation" => T::on_oracle_escalation(from_str(payload)?).map(|()| None)?,
        "on_steering" => T::on_steering(from_str(payload)?).map(|()| None)?,
        _ => return Err(Failure::InvalidInput(format!("there is no hook named `{point}`"))),
    })
}

/// Makes a type that implements [`Hooks`] this component's hooks.
#[macro_export]
macro_rules! export_hooks {
    ($plugin:ty) => {
        $crate::__export!($plugin, $crate::Hooks, hooks);
    };
}
