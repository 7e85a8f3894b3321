//! Passes a cited source's text through the hooks before a reader sees it.
//!
//! The text is more than the session was shown. So if there are hooks, it is fetched by a real call to the tool that
//! reads the source, which they may deny or mask as they would for the model.

use std::ops::Range;

use reigner_core::event::{Citation, Event};
use reigner_core::hook::{FinishedCall, Point};
use reigner_core::model::ToolCall;
use reigner_core::tool::{CallContext, FileAccess};
use serde_json::json;

use crate::Agent;
use crate::align::change_at;
use crate::cut::page_text;
use crate::hooks::HookError;

/// How many bytes are read on each side. It is more than is shown, because `on_citation` sees nothing beyond it.
const MARGIN: usize = 3 * super::CONTEXT;

/// One source, as the hooks of one agent let it be read and quoted.
pub(super) struct Screen<'a> {
    agent: &'a Agent,
    path: &'a str,
    text: &'a str,
    citation: &'a Citation,
    context: CallContext,
}

impl<'a> Screen<'a> {
    /// `text` is all of the file at `path`. `events` end with the citation's own.
    pub fn new(
        agent: &'a Agent,
        path: &'a str,
        text: &'a str,
        citation: &'a Citation,
        events: &[Event],
    ) -> Self {
        let context = events.last().map_or_else(CallContext::default, |event| CallContext {
            session_id: event.session_id.clone(),
            round: u32::try_from(crate::session::rounds(events)).unwrap_or(u32::MAX),
            turn: event.turn,
        });
        Self { agent, path, text, citation, context }
    }

    /// What is shown of the text around `offsets`, which are in order, and where each of them falls in that.
    /// `None` if a hook refuses or fails.
    pub async fn around<const N: usize>(&self, offsets: [usize; N]) -> Option<(String, [usize; N])> {
        let start = self.text.ceil_char_boundary(offsets.first()?.saturating_sub(MARGIN));
        let end = self.text.floor_char_boundary(offsets.last()? + MARGIN);
        let shown = self.show(start..end).await?;
        let mut moved = [0; N];
        for (index, offset) in offsets.into_iter().enumerate() {
            let change = change_at(&self.text[start..end], &shown, offset - start).to;
            // A mask that lies across the first or the last offset is kept between them.
            moved[index] = if index == 0 { change.start } else { change.end.max(moved[index - 1]) };
        }
        Some((shown, moved))
    }

    /// Whether a reader may see the whole document. A hook on citations exists to change what is quoted, and a page
    /// can show words that its text lacks, so such a hook counts as hiding something even where it finds no match.
    pub async fn hides_nothing(&self) -> bool {
        if self.agent.masks_citations() {
            return false;
        }
        !self.hooks_see_reads() || self.show(0..self.text.len()).await.is_some_and(|shown| shown == self.text)
    }

    fn hooks_see_reads(&self) -> bool {
        self.agent.hooks.any_at(Point::BeforeToolCall) || self.agent.hooks.any_at(Point::AfterToolCall)
    }

    async fn show(&self, range: Range<usize>) -> Option<String> {
        let warn = |error: &HookError| tracing::warn!("{error}");
        let mut widened = self.citation.clone();
        widened.quote = if self.hooks_see_reads() {
            self.read_through_hooks(range).await.inspect_err(warn).ok()??
        } else {
            self.text[range].to_owned()
        };
        Some(self.agent.hooks.on_citation(widened, &self.context).await.inspect_err(warn).ok()?.quote)
    }

    /// Calls the reading tool that gives this part of the text, and returns what the hooks leave of it.
    async fn read_through_hooks(&self, range: Range<usize>) -> Result<Option<String>, HookError> {
        let Self { agent, context, .. } = self;
        let offset = self.text[..range.start].chars().count();
        let text = &self.text[range];
        let args = json!({ "path": self.path, "offset": offset, "limit": text.chars().count() });
        for tool in agent.toolbox.tools().filter(|tool| tool.spec().file_access == Some(FileAccess::Read)) {
            let Ok(result) = tool.call(args.clone(), context).await else { continue };
            if page_text(&result) != Some(text) {
                continue;
            }
            let Ok(windows) = tool.windows(&args, &result).await else { continue };
            let call = ToolCall { id: "passage".to_owned(), name: tool.spec().name.clone(), args };
            if agent.hooks.before_tool_call(&call, context).await?["path"] != self.path {
                return Ok(None);
            }
            let call = FinishedCall::made_by_host(&call, result);
            let (shown, _) = agent.hooks.after_tool_call(call, windows, context).await?;
            return Ok(shown["content"].as_str().map(str::to_owned));
        }
        Ok(None)
    }
}
