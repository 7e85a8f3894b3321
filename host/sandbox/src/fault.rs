//! Why the sandbox ended a call, as one short message that names the plugin, the cause and the fix.

use reigner_core::Failure;
use reigner_core::document::PluginId;
use wasmtime::Trap;
use wasmtime_wasi::I32Exit;

use crate::export_kind::Export;
use crate::limits::Budget;
use crate::text;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    #[error("ran out of time")]
    Timeout,
    #[error("ran out of memory")]
    Memory,
    #[error("handed over too much data")]
    Transfer,
    #[error("wrote too much to its folders")]
    Written,
    #[error("made too many files")]
    Files,
    /// A granted folder cannot be opened. Continues "plugin `name` …".
    #[error("{0}")]
    Folder(String),
    /// Continues "plugin `name` …".
    #[error("{0}")]
    Crash(String),
}

impl Fault {
    /// Reads the engine's error, with the end of what the guest wrote to its stderr.
    pub fn of(error: &wasmtime::Error, stderr: &str) -> Self {
        if let Some(fault) = error.downcast_ref::<Self>() {
            return fault.clone();
        }
        // wasmtime keeps this error's type private.
        if error.root_cause().to_string().contains("fuel allocated for hostcalls") {
            return Self::Transfer;
        }
        let cause = match (error.downcast_ref::<Trap>(), error.downcast_ref::<I32Exit>()) {
            (Some(Trap::UnreachableCodeReached), _) => "crashed".to_owned(),
            (Some(Trap::StackOverflow), _) => "overflowed its stack".to_owned(),
            (Some(Trap::MemoryOutOfBounds), _) => "overflowed its stack or followed a bad pointer".to_owned(),
            (Some(trap), _) => format!("crashed ({trap})"),
            (_, Some(I32Exit(status))) => format!("exited with status {status} instead of returning"),
            _ => format!("was stopped ({})", text::line(&format!("{error:#}"))),
        };
        Self::Crash(match last_words(stderr) {
            words if words.is_empty() => cause,
            words => format!("{cause}: {words}"),
        })
    }

    pub fn explain(&self, id: &PluginId, export: Export, budget: Budget) -> Failure {
        let raise = |limit: String| {
            format!("To allow more, {}", export.setting(&id.reference, &format!("limits: {{ {limit} }}")))
        };
        let more_memory = || raise(format!("memory_mb: {}", budget.memory_mb.saturating_mul(2)));
        let seconds = budget.timeout.as_secs_f64();
        let rest = match self {
            Self::Timeout => format!(
                "{self}: its limit is {seconds} s. {}",
                raise(format!("timeout_seconds: {}", (seconds * 2.0).min(86_400.0)))
            ),
            Self::Memory => format!("{self}: its limit is {} MB. {}", budget.memory_mb, more_memory()),
            Self::Transfer => format!(
                "{self}: its limit is {} MB, an eighth of its memory. {}",
                budget.transfer_bytes() as f64 / f64::from(1 << 20),
                more_memory()
            ),
            Self::Written => format!(
                "{self}: its limit is {} MB in a call, a quarter of its memory. {}",
                budget.written_bytes() as f64 / f64::from(1 << 20),
                more_memory()
            ),
            Self::Files => format!(
                "{self}: its limit is {} in a call, four for each MB of its memory. {}",
                budget.files(),
                more_memory()
            ),
            Self::Folder(cause) => cause.clone(),
            Self::Crash(cause) => {
                format!(
                    "{}. Tell its author; REIGNER_DEBUG=plugins shows its output.",
                    cause.trim_end_matches('.')
                )
            }
        };
        Failure::Failed(format!("plugin `{}` {rest}", id.name))
    }
}

/// How the line starts in which Go and Python give the cause of a crash. A stack trace follows it.
const FATAL_PREFIXES: [&str; 3] = ["panic: ", "fatal error: ", "Fatal Python error: "];

/// The guest's own account of its crash, without the stack trace or the runtime's remarks around it.
fn last_words(stderr: &str) -> String {
    // Stack frames are indented in every language.
    fn is_message(line: &&str) -> bool {
        line.starts_with(|c: char| !c.is_whitespace())
    }

    let rust_panic = || {
        let lines =
            stderr[stderr.rfind("panicked at ")?..].lines().filter(|line| !line.starts_with("note: "));
        Some(lines.filter(|line| !line.trim().is_empty()).collect::<Vec<_>>().join(" "))
    };
    // The runtime that embeds Python is written in Rust, and panics after it has printed the exception.
    let python_exception = || {
        let (_, traceback) = stderr.rsplit_once("Traceback (most recent call last):")?;
        traceback.lines().find(is_message)
    };
    // ComponentizeJS prints an exception's message alone, and then its frames with no indent.
    let js_exception = || stderr.rsplit_once("\nStack:\n")?.0.lines().next_back();
    let last = |fits: fn(&str) -> bool| stderr.lines().filter(is_message).rfind(|line| fits(line));
    let words = last(|line| FATAL_PREFIXES.iter().any(|prefix| line.starts_with(prefix)))
        .or_else(python_exception)
        .map(str::to_owned)
        .or_else(rust_panic)
        .or_else(|| {
            let line = last(|line| line.contains("Error: ")).or_else(js_exception);
            line.or_else(|| last(|_| true)).map(str::to_owned)
        });
    text::line(&words.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    #[track_caller]
    fn check(stderr: &str, expected: &str) {
        assert_eq!(super::last_words(stderr), expected);
    }

    #[test]
    fn picks_the_error_out_of_stderr() {
        check("", "");
        check(
            "noise\nthread 'main' (1) panicked at a.rs:1:2:\nno rows\nnote: run with `RUST_BACKTRACE=1` to see\n",
            "panicked at a.rs:1:2: no rows",
        );
        check("Traceback (most recent call last):\n  File \"a.py\"\nKeyError: 'id'\n\n", "KeyError: 'id'");
        check(
            "Traceback (most recent call last):\n  File \"a.py\"\nKeyError: 'id'\n\nthread panicked at lib.rs:1:2:\nthrew\n",
            "KeyError: 'id'",
        );
        check(
            "panic: no rows\n\ngoroutine 1 [running]:\nmain.count()\n\tplugin.go:9 +0x2\n",
            "panic: no rows",
        );
        check(
            "a.js:3:9 TypeError: no rows\nStack:\n  count@a.js:3:9\nRedirecting call\n",
            "a.js:3:9 TypeError: no rows",
        );
        check("no rows\nStack:\ncount@a.js:3:9\nRedirecting call\n", "no rows");
        check("Assertion failed: rows (a.c: count: 3)\n", "Assertion failed: rows (a.c: count: 3)");
    }
}
