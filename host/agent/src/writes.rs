//! The files that a session wrote, which are the model's words and so no evidence.

use reigner_core::CallFailure;
use reigner_core::event::{Event, EventKind};
use reigner_core::files::path_steps;
use reigner_core::tool::FileAccess;

use crate::sources::Sources;
use crate::toolbox::Toolbox;

/// The failures that the host gives a call before it has changed anything.
const REFUSALS: [CallFailure; 3] = [CallFailure::InvalidInput, CallFailure::Denied, CallFailure::UnknownTool];

/// A write counts from its call: the result may be lost to a kill or a failing hook, or rewritten by a hook.
#[derive(Clone, Default)]
pub(crate) struct Writes {
    /// The id and path of each call that awaits its result.
    open: Vec<(String, String)>,
    paths: Vec<String>,
}

impl Writes {
    /// Takes in the session's next event, even an imported one: a write only rules evidence out.
    pub fn observe(&mut self, event: &Event, toolbox: &Toolbox) {
        match &event.kind {
            EventKind::ToolCall { name, args, call_id } => {
                // An id may be used again after a kill, and the new call's result says nothing of the old.
                self.close(call_id);
                let writes = match toolbox.spec(name) {
                    Some(spec) => spec.file_access == Some(FileAccess::Write),
                    // The tool has been turned off since, so only its arguments say what it did.
                    None => args["content"].is_string(),
                };
                let path = args["path"].as_str().filter(|_| writes);
                self.open.extend(path.map(|path| (call_id.clone(), path.to_owned())));
            }
            EventKind::ToolResult { call_id, result, .. } => {
                // No hook can set `failure`.
                if event.failure().is_some_and(|failure| REFUSALS.contains(&failure)) {
                    self.open.retain(|(id, _)| id != call_id);
                } else if self.close(call_id) {
                    // Where the path led at the time, which a link may no longer do.
                    self.paths.extend(result["path"].as_str().map(str::to_owned));
                }
            }
            _ => {}
        }
    }

    /// Whether the exhibit whose proper name is `name` was written, under any spelling or through a link.
    pub fn includes(&self, name: &str, sources: &Sources) -> bool {
        let key = path_key(name);
        let leads_there = |path: &String| {
            path_key(path) == key || sources.get(path).is_some_and(|exhibit| path_key(&exhibit.path) == key)
        };
        self.paths.iter().chain(self.open.iter().map(|(_, path)| path)).any(leads_there)
    }

    /// Says whether the call was open.
    fn close(&mut self, call_id: &str) -> bool {
        let at = self.open.iter().position(|(id, _)| id == call_id);
        self.paths.extend(at.map(|at| self.open.swap_remove(at).1));
        at.is_some()
    }
}

/// One spelling for all the ways to write a path. Case is dropped because some file systems ignore it.
fn path_key(path: &str) -> String {
    path_steps(path).join("/").to_lowercase()
}
