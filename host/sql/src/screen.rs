//! Shows a table to the hooks before any query reads it.
//!
//! Masking a query's result is not enough, since SQL can cut a value into pieces that no pattern matches, or test a
//! guess at it. So the hooks are given the table as a read of its document, and the query gets what they leave.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use reigner_core::Failure;
use reigner_core::hook::{FinishedCall, Hook, Point, subscribers};
use reigner_core::model::ToolCall;
use reigner_core::table::Row;
use reigner_core::tool::{CallContext, READ_TOOL, Window};
use serde_json::{Value, json};

use crate::catalog::Located;

/// How much of a table the hooks get at once, in bytes.
const PIECE: usize = 512 << 10;

/// The lines that the hooks changed, by where each starts in the document.
pub type MaskedLines = HashMap<usize, String>;

#[derive(Clone)]
pub struct Screen(Vec<Arc<dyn Hook>>);

impl Screen {
    pub fn new(hooks: &[Arc<dyn Hook>]) -> Self {
        Self(hooks.to_vec())
    }

    /// Whether no hook could deny or mask a read.
    pub fn is_open(&self) -> bool {
        self.at(Point::BeforeToolCall).chain(self.at(Point::AfterToolCall)).next().is_none()
    }

    fn at(&self, point: Point) -> impl Iterator<Item = &Arc<dyn Hook>> {
        subscribers(&self.0, point)
    }

    /// Fails unless the hooks would let a model read `path`.
    pub async fn admit(&self, path: &str, context: &CallContext) -> Result<(), Failure> {
        let call = json!(read_call(json!({ "path": path })));
        for hook in self.at(Point::BeforeToolCall) {
            let args =
                hook.handle(Point::BeforeToolCall, &call, context).await.map_err(refused_by(&**hook))?;
            if args.is_some_and(|args| args["path"] != path) {
                return Err(refused_by(&**hook)(Failure::Denied(
                    "it redirects reads of this document".to_owned(),
                )));
            }
        }
        Ok(())
    }

    /// Shows `table` to `after_tool_call`, a piece at a time, and returns the lines that it changed.
    pub async fn mask(
        &self,
        text: &str,
        table: &Located,
        context: &CallContext,
    ) -> Result<MaskedLines, Failure> {
        let mut masked = MaskedLines::new();
        let extent = table.extent();
        let mut start = extent.start;
        while start < extent.end && self.at(Point::AfterToolCall).next().is_some() {
            let piece = whole_lines(text, start..extent.end.min(start + PIECE));
            // What a hook masks may depend on the words around it.
            let read =
                whole_lines(text, piece.start.saturating_sub(Window::MARGIN)..piece.end + Window::MARGIN);
            let raw = &text[read.clone()];
            let shown =
                self.show(&table.place.path, text[..read.start].chars().count(), raw, context).await?;
            if raw.split('\n').count() != shown.split('\n').count() {
                return Err(reshaped());
            }
            let mut at = read.start;
            for (raw, shown) in raw.split('\n').zip(shown.split('\n')) {
                if piece.contains(&at) && raw != shown {
                    let width = |line| Row { start: 0, line }.cells().count();
                    if width(raw) != width(shown) {
                        return Err(reshaped());
                    }
                    masked.insert(at, shown.to_owned());
                }
                at += raw.len() + 1;
            }
            start = piece.end + 1;
        }
        Ok(masked)
    }

    /// What the hooks leave of `content`, which is at character `offset` of `path`.
    async fn show(
        &self,
        path: &str,
        offset: usize,
        content: &str,
        context: &CallContext,
    ) -> Result<String, Failure> {
        let limit = content.chars().count();
        let read = read_call(json!({ "path": path, "offset": offset, "limit": limit }));
        let page = json!({ "content": content, "offset": offset, "limit": limit, "has_more": false });
        let mut call = FinishedCall::made_by_host(&read, page);
        for hook in self.at(Point::AfterToolCall) {
            let result = hook
                .handle(Point::AfterToolCall, &json!(call), context)
                .await
                .map_err(refused_by(&**hook))?;
            if let Some(result) = result {
                call.result = result;
            }
        }
        match call.result.get_mut("content").map(Value::take) {
            Some(Value::String(content)) => Ok(content),
            _ => Err(reshaped()),
        }
    }
}

/// The call as which hooks are shown a table.
fn read_call(args: Value) -> ToolCall {
    ToolCall { id: "table".to_owned(), name: READ_TOOL.to_owned(), args }
}

/// `range`, widened to the start of its first line and the end of its last.
fn whole_lines(text: &str, range: Range<usize>) -> Range<usize> {
    let start = text[..text.floor_char_boundary(range.start)].rfind('\n').map_or(0, |at| at + 1);
    let end = text.ceil_char_boundary(range.end);
    start..text[end..].find('\n').map_or(text.len(), |at| end + at)
}

fn refused_by(hook: &dyn Hook) -> impl Fn(Failure) -> Failure {
    move |failure| {
        Failure::Denied(format!("plugin `{}` did not let this table be read: {failure}", hook.name()))
    }
}

/// The error for a hook that adds or removes rows or cells. Figures would land in the wrong columns, or be missing from a sum.
fn reshaped() -> Failure {
    Failure::Denied(format!(
        "a plugin changes the rows or columns of this table or of the text around it, so it cannot be queried. \
         Read it with {READ_TOOL}."
    ))
}
