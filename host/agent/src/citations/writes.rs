//! The files that a session wrote, which are the model's words and so no evidence.

use std::sync::Arc;

use reigner_core::event::EventKind;
use reigner_core::evidence::Evidence;

/// The failures that the host gives a call before it has changed anything.
const REFUSALS: [&str; 3] = ["invalid_input", "denied", "unknown_tool"];

/// A write counts from its call: the result may be lost to a kill or a failing hook, or rewritten by a hook.
#[derive(Clone, Default)]
pub(super) struct Writes {
    /// The id and path of each call that awaits its result.
    open: Vec<(String, String)>,
    paths: Vec<String>,
}

impl Writes {
    /// `failure` is the host's record of why a call failed, which no hook can set.
    pub fn observe(&mut self, event: &EventKind, failure: Option<&str>) {
        match event {
            EventKind::ToolCall { name, args, call_id } => {
                // An id may be used again after a kill, and the new call's result says nothing of the old.
                self.close(call_id);
                let path = args["path"].as_str().filter(|_| name == "fs_write");
                self.open.extend(path.map(|path| (call_id.clone(), path.to_owned())));
            }
            EventKind::ToolResult { call_id, result, .. } => {
                if failure.is_some_and(|failure| REFUSALS.contains(&failure)) {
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
    pub fn includes(&self, name: &str, evidence: &[Arc<dyn Evidence>]) -> bool {
        let key = path_key(name);
        let leads_there = |path: &String| {
            let mut exhibits = evidence.iter().filter_map(|store| store.exhibit(path).ok().flatten());
            path_key(path) == key || exhibits.next().is_some_and(|exhibit| path_key(&exhibit.path) == key)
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
    let mut steps = Vec::new();
    for step in path.split(['/', '\\']) {
        match step {
            "" | "." => {}
            ".." => _ = steps.pop(),
            name => steps.push(name),
        }
    }
    steps.join("/").to_lowercase()
}
