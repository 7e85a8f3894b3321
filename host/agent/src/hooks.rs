//! Calls the hooks at each point, in list order, and applies the rules for when one fails.

use std::sync::Arc;

use reigner_core::Failure;
use reigner_core::event::{Citation, ErrorCause, Event};
use reigner_core::finding::{Finding, FindingKind};
use reigner_core::hook::{FinishedCall, Hook, Point, subscribers};
use reigner_core::model::ToolCall;
use reigner_core::tool::{CITE_TOOL, CallContext, Window};
use serde_json::{Value, json};

use crate::windows::Contexts;

pub(crate) struct Hooks(Vec<Arc<dyn Hook>>);

/// A transform that failed. It ends the round, unless it is a denial of one call.
#[derive(Debug, thiserror::Error)]
#[error("{cause}: `{hook}` failed in {point}: {failure}", cause = ErrorCause::Plugin)]
pub(crate) struct HookError {
    pub hook: String,
    pub point: Point,
    pub failure: Failure,
}

impl Hooks {
    pub fn new(hooks: Vec<Arc<dyn Hook>>) -> Self {
        Self(hooks)
    }

    pub fn any_at(&self, point: Point) -> bool {
        self.at(point).next().is_some()
    }

    fn at(&self, point: Point) -> impl Iterator<Item = &Arc<dyn Hook>> {
        subscribers(&self.0, point)
    }

    /// Returns the arguments as the hooks leave them.
    pub async fn before_tool_call(&self, call: &ToolCall, context: &CallContext) -> Result<Value, HookError> {
        let merge = |call: &mut Value, args: Value| {
            call["args"] = Some(args).filter(Value::is_object).ok_or("an object of arguments")?;
            Ok(())
        };
        Ok(self.transform(Point::BeforeToolCall, json!(call), context, merge).await?["args"].take())
    }

    /// Returns the result as the hooks leave it, and whether the text around its `windows` led a hook to mask more of
    /// them.
    pub async fn after_tool_call(
        &self,
        mut call: FinishedCall<'_>,
        windows: Vec<Window>,
        context: &CallContext,
    ) -> Result<(Value, bool), HookError> {
        let point = Point::AfterToolCall;
        let mut contexts = Contexts::new(&call.result, windows);
        let mut masked_more = false;
        for hook in self.at(point) {
            let failed = |failure| HookError { hook: hook.name().to_owned(), point, failure };
            contexts.attach(&mut call.result);
            let Some(mut result) = hook.handle(point, &json!(call), context).await.map_err(failed)? else {
                continue;
            };
            if contexts.follow(&mut result, &mut call.result) {
                masked_more = true;
                // The hook runs again on the masked strings, so that its other changes to them are kept.
                let again = hook.handle(point, &json!(call), context).await.map_err(failed)?;
                result = again.unwrap_or_else(|| call.result.take());
            }
            call.result = result;
        }
        contexts.detach(&mut call.result);
        Ok((call.result, masked_more))
    }

    pub async fn on_final_answer(&self, text: &str, context: &CallContext) -> Result<String, HookError> {
        let merge = |answer: &mut Value, new: Value| {
            answer["text"] = new["text"].as_str().ok_or("`{text}`, with a string")?.into();
            Ok(())
        };
        let answer = self.transform(Point::OnFinalAnswer, json!({ "text": text }), context, merge).await?;
        Ok(answer["text"].as_str().unwrap_or_default().to_owned())
    }

    /// A hook may change how a citation reads, but not its source, number or grounding.
    pub async fn on_citation(
        &self,
        mut citation: Citation,
        context: &CallContext,
    ) -> Result<Citation, HookError> {
        let quote = std::mem::take(&mut citation.quote);
        (citation.value, citation.quote) = self.show_cited(citation.value.take(), &quote, context).await?;
        // What a hook hid of the quote must not come back as the words of its cell.
        let is_hidden = |part: &str| quote.contains(part) && !citation.quote.contains(part);
        let cell = citation.cell.take();
        citation.cell = cell.filter(|cell| !cell.text.split("; ").chain(cell.row.split(' ')).any(is_hidden));
        if let Some(cell) = &mut citation.cell
            && !self.show_lines(cell.words_mut().collect(), context).await?
        {
            citation.cell = None;
        }
        self.drop_unseen_words(&mut citation);
        Ok(citation)
    }

    async fn show_cited(
        &self,
        value: Value,
        quote: &str,
        context: &CallContext,
    ) -> Result<(Value, String), HookError> {
        let merge = |shown: &mut Value, new: Value| {
            let (value, quote) = new.get("value").zip(new["quote"].as_str()).ok_or("`{value, quote}`")?;
            *shown = json!({ "value": value, "quote": quote });
            Ok(())
        };
        let shown = json!({ "value": value, "quote": quote });
        let mut shown = self.transform(Point::OnCitation, shown, context, merge).await?;
        Ok((shown["value"].take(), shown["quote"].as_str().unwrap_or_default().to_owned()))
    }

    /// Shows a document's words to `on_citation` as the lines of a quote, and changes them as it does. Returns false if
    /// it changed how many lines there are, so that they cannot be told apart.
    async fn show_lines(&self, lines: Vec<&mut String>, context: &CallContext) -> Result<bool, HookError> {
        let quote = lines.iter().map(|line| line.replace('\n', " ")).collect::<Vec<_>>().join("\n");
        let (_, shown) = self.show_cited("".into(), &quote, context).await?;
        let are_all_there = shown.split('\n').count() == lines.len();
        lines.into_iter().zip(shown.split('\n')).for_each(|(line, shown)| shown.clone_into(line));
        Ok(are_all_there)
    }

    /// Whether some hook may hide a document's words.
    pub fn may_hide_sources(&self) -> bool {
        self.any_at(Point::AfterToolCall) || self.any_at(Point::OnCitation)
    }

    /// A finding's reason may quote a document, so hooks must be able to redact it. The plugin interface has no point for
    /// findings, so `after_tool_call` sees the reasons as a refused citation, and `on_citation` as the lines of a quote.
    pub async fn on_findings(
        &self,
        findings: &mut [Finding],
        context: &CallContext,
    ) -> Result<(), HookError> {
        const HIDDEN: &str = "it does not match its source";
        let mut findings: Vec<&mut Finding> =
            findings.iter_mut().filter(|it| it.kind != FindingKind::Uncited).collect();
        if findings.is_empty() || !self.may_hide_sources() {
            return Ok(());
        }
        let reasons: Vec<&str> = findings.iter().map(|finding| finding.reason.as_str()).collect();
        let call = ToolCall { id: "check".to_owned(), name: CITE_TOOL.to_owned(), args: json!({}) };
        let call = FinishedCall::made_by_host(&call, json!({ "ok": false, "reasons": reasons }));
        let (shown, _) = self.after_tool_call(call, Vec::new(), context).await?;
        for (at, finding) in findings.iter_mut().enumerate() {
            shown["reasons"][at].as_str().unwrap_or(HIDDEN).clone_into(&mut finding.reason);
        }
        if !self.show_lines(findings.iter_mut().map(|finding| &mut finding.reason).collect(), context).await?
        {
            findings.iter_mut().for_each(|finding| HIDDEN.clone_into(&mut finding.reason));
        }
        Ok(())
    }

    /// The headings in an origin are the document's words too, and `on_citation` has no way to mask them.
    pub fn drop_unseen_words(&self, citation: &mut Citation) {
        if let Some(origin) = citation.origin.as_mut().filter(|_| self.any_at(Point::OnCitation)) {
            origin.position.headings.clear();
        }
    }

    /// Shows an event to the observers. One that fails is logged, and the next still runs.
    pub async fn observe(&self, point: Point, event: &Event, context: &CallContext) {
        for hook in self.at(point) {
            if let Err(failure) = hook.handle(point, &json!(event), context).await {
                tracing::warn!("plugin `{}` failed in {point}, and was skipped: {failure}", hook.name());
            }
        }
    }

    /// `merge` puts a hook's reply into the payload for the next, or says what the reply should have been.
    async fn transform(
        &self,
        point: Point,
        mut payload: Value,
        context: &CallContext,
        merge: fn(&mut Value, Value) -> Result<(), &'static str>,
    ) -> Result<Value, HookError> {
        for hook in self.at(point) {
            let failed = |failure| HookError { hook: hook.name().to_owned(), point, failure };
            if let Some(reply) = hook.handle(point, &payload, context).await.map_err(failed)? {
                merge(&mut payload, reply).map_err(|shape| {
                    failed(Failure::Failed(format!("it must return nothing, or {shape}")))
                })?;
            }
        }
        Ok(payload)
    }
}
