//! Runs the calls of one turn. Each gets a `tool_call` and a `tool_result`, whatever happens.

use std::collections::HashSet;
use std::time::Instant;

use futures::{StreamExt, stream};
use reigner_checker::{Ledger, unedited};
use reigner_core::event::{Details, EventKind};
use reigner_core::hook::{FinishedCall, Point};
use reigner_core::model::{StopReason, ToolCall};
use reigner_core::tool::{CallContext, FileAccess, Tool, Window};
use reigner_core::{CallFailure, Failure, Input};
use serde_json::{Value, json};

use super::{Ending, Round};
use crate::cache::Cache;
use crate::cut::{clip, cut_edited, page_text, size};
use crate::history::PrivateEvent;
use crate::hooks::HookError;
use crate::toolbox::{Entry, Handler, LoopTool};
use crate::{Control, SessionError};

/// Limits memory, since each call may run a component.
const MAX_PARALLEL_CALLS: usize = 8;
/// How many times the usual budget a read of one whole page gets.
const PAGE_BUDGETS: usize = 6;

/// What became of a call.
#[derive(Default)]
pub(super) struct CallResult {
    pub result: Value,
    /// See [`Details::failure`].
    pub failure: Option<CallFailure>,
    /// See [`Details::wrong`].
    pub wrong: Option<Input>,
    /// The result before the hooks, if they changed it.
    pub raw: Option<Value>,
    /// Whether a hook masked a part of the result because of the text around it.
    pub masked_by_context: bool,
    cached: bool,
    truncated: bool,
    duration_ms: u64,
}

impl CallResult {
    pub fn ok(result: Value) -> Self {
        Self { result, ..Self::default() }
    }

    pub fn failed(kind: CallFailure, result: Value) -> Self {
        Self { result, failure: Some(kind), ..Self::default() }
    }

    /// For a call that was not run because the round ended first.
    pub fn not_run(ending: &Ending) -> Self {
        let error = match ending {
            Ending::Answer { stop_reason: StopReason::Stop, .. } => "not run: it came after `stop`",
            Ending::Answer { .. } => "not run: it came after the answer",
            Ending::Clarification { .. } => "not run: it came after `request_clarification`",
            Ending::Error { message, .. } => message,
        };
        Self::failed(CallFailure::NotRun, json!({ "error": error }))
    }
}

impl From<Result<Value, Failure>> for CallResult {
    fn from(result: Result<Value, Failure>) -> Self {
        let failure = match result {
            Ok(result) => return Self::ok(result),
            Err(failure) => failure,
        };
        let failed = Self::failed(failure.kind(), json!({ "error": failure.to_string() }));
        match failure {
            Failure::Wrong(input, _) => Self { wrong: Some(input), ..failed },
            _ => failed,
        }
    }
}

/// A call to an ordinary tool, on its way through a batch.
struct Job<'a> {
    /// With the arguments as the hooks left them.
    call: ToolCall,
    tool: Option<&'a Entry>,
    done: Option<CallResult>,
}

impl<'a> Round<'a> {
    /// Returns how the round ends, if a call ends it.
    pub async fn run_calls(&mut self, mut calls: &[ToolCall]) -> Result<Option<Ending>, SessionError> {
        let mut ending = None;
        // Whether each call to an ordinary tool failed.
        let mut failed = Vec::new();
        while let Some(call) = calls.first() {
            let loop_tool = self.loop_tool(call);
            if ending.is_none() && self.control.is_cancelled() {
                ending = Some(Ending::cancelled());
            }
            let mut taken = 1;
            if let Some(ending) = &ending {
                self.announce(call)?;
                self.report(call, CallResult::not_run(ending))?;
            } else if self.is_last_turn() && !matches!(loop_tool, Some(LoopTool::Stop | LoopTool::Submit)) {
                self.announce(call)?;
                self.report(
                    call,
                    CallResult::failed(CallFailure::NotRun, json!({ "error": "not run: no turns are left" })),
                )?;
            } else if let Some(tool) = loop_tool {
                ending = self.run_loop_tool(tool, call).await?;
            } else {
                taken = calls.iter().take_while(|call| self.loop_tool(call).is_none()).count();
                ending = self.run_batch(&calls[..taken], &mut failed).await?;
            }
            calls = &calls[taken..];
        }
        if !failed.is_empty() {
            self.failed_turns = if failed.contains(&false) { 0 } else { self.failed_turns + 1 };
        }
        Ok(ending)
    }

    /// Runs one call for a caller outside the loop. Takes that caller's `ledger`, and returns it with what the call added.
    pub async fn run_alone(
        mut self,
        session_id: &str,
        ledger: Ledger,
        call: ToolCall,
    ) -> (Ledger, Result<(), SessionError>) {
        self.ledger = ledger;
        session_id.clone_into(&mut self.context.session_id);
        let ran = self.run_calls(&[call]).await.map(drop);
        (self.ledger, ran)
    }

    fn loop_tool(&self, call: &ToolCall) -> Option<LoopTool> {
        match self.agent.toolbox.find(&call.name, self.profile)?.handler {
            Handler::Loop(tool) => Some(tool),
            Handler::Calculate | Handler::Tool(_) => None,
        }
    }

    /// Runs adjacent calls to ordinary tools: all are announced, then all are answered, in order. Adds to `failed`
    /// whether each one failed.
    pub(super) async fn run_batch(
        &mut self,
        calls: &[ToolCall],
        failed: &mut Vec<bool>,
    ) -> Result<Option<Ending>, SessionError> {
        let mut ending = None;
        let mut jobs = Vec::with_capacity(calls.len());
        for call in calls {
            let tool = self.agent.toolbox.find(&call.name, self.profile);
            let mut job = Job { call: call.clone(), tool, done: None };
            if ending.is_none() {
                ending = self.admit(&mut job).await.err().map(Ending::from);
            }
            self.announce(&job.call)?;
            jobs.push(job);
        }
        // Finding the revision reads the disk or asks a server, and only the cache needs it.
        if jobs.iter().any(|job| job.tool.is_some_and(|tool| tool.spec.cache)) {
            self.session.cache.follow((self.agent.revision)(self.context.round));
        }
        let only_reads = jobs.iter().all(|job| job.tool.is_none_or(|tool| tool.spec.readonly));
        if ending.is_none() && only_reads && self.agent.settings.parallel_reads {
            self.read_together(&mut jobs).await;
        }
        for Job { call, tool, done } in jobs {
            let done = match (&ending, tool) {
                (Some(ending), _) => CallResult::not_run(ending),
                (None, None) => CallResult::failed(
                    CallFailure::UnknownTool,
                    self.agent.toolbox.unknown(&call.name, self.profile),
                ),
                (None, Some(tool)) => self.complete(tool, &call, done).await.unwrap_or_else(|cause| {
                    let done = CallResult::not_run(&cause);
                    ending = Some(cause);
                    done
                }),
            };
            failed.push(done.failure.is_some());
            if let Some(cause) = done.result["error"].as_str().filter(|_| done.failure.is_some()) {
                self.last_error = clip(&format!("{}: {cause}", call.name), 400);
            }
            self.report(&call, done)?;
        }
        Ok(ending)
    }

    /// Lets the hooks change or deny a call, then validates what they left.
    async fn admit(&mut self, job: &mut Job<'a>) -> Result<(), HookError> {
        let (Some(tool), call) = (job.tool, &mut job.call) else { return Ok(()) };
        if call.args.is_object() {
            match self.agent.hooks.before_tool_call(call, &self.context).await {
                Ok(args) => call.args = args,
                Err(HookError { hook, failure: Failure::Denied(why), .. }) => {
                    job.done = Some(Err(Failure::Denied(format!("denied by plugin `{hook}`: {why}"))).into());
                    return Ok(());
                }
                Err(error) => return Err(error),
            }
        }
        match tool.validate(&call.args) {
            Ok(args) => call.args = args,
            Err(failure) => job.done = Some(Err(failure).into()),
        }
        Ok(())
    }

    /// Runs at once the reads that need running. A repeated one is left to find the first in the cache.
    async fn read_together(&mut self, jobs: &mut [Job<'a>]) {
        let Self { control, context, .. } = &*self;
        let mut seen = HashSet::new();
        let mut reads = Vec::new();
        for Job { call, tool, done } in jobs {
            if let (None, Some(Entry { spec, handler: Handler::Tool(tool), .. })) = (&done, *tool)
                && Cache::key(spec, &call.args)
                    .is_none_or(|key| self.session.cache.get(&key).is_none() && seen.insert(key))
            {
                reads.push(async move { *done = invoke(tool.as_ref(), call, context, control).await });
            }
        }
        stream::iter(reads).buffer_unordered(MAX_PARALLEL_CALLS).count().await;
    }

    /// Runs a call unless it is `done` already, and makes its result what the model will see.
    async fn complete(
        &mut self,
        tool: &Entry,
        call: &ToolCall,
        done: Option<CallResult>,
    ) -> Result<CallResult, Ending> {
        if !tool.spec.readonly {
            // First, because even a write that fails or is cancelled may have changed something.
            self.session.cache.clear();
        }
        let key = Cache::key(&tool.spec, &call.args);
        let mut done = match (done, key.as_ref().and_then(|key| self.session.cache.get(key)), &tool.handler) {
            (Some(done), ..) => done,
            (None, Some(result), _) => CallResult { cached: true, ..CallResult::ok(result.clone()) },
            (None, None, Handler::Tool(tool)) => invoke(tool.as_ref(), call, &self.context, self.control)
                .await
                .ok_or_else(Ending::cancelled)?,
            (None, None, _) => self.ledger.calculate(&call.args).into(),
        };
        if let Some(key) = key.filter(|_| done.failure.is_none() && !done.cached) {
            self.session.cache.insert(key, done.result.clone());
        }

        let mut windows = Vec::new();
        if let (Handler::Tool(tool), None) = (&tool.handler, done.failure)
            && self.agent.hooks.any_at(Point::AfterToolCall)
        {
            match tool.windows(&call.args, &done.result).await {
                Ok(found) => windows = found,
                Err(failure) => {
                    // The source has changed under the result, so it must not be served again.
                    self.session.cache.clear();
                    done = Err(failure).into();
                }
            }
        }
        let budget = self.budget(tool, call);
        let original = page_text(&done.result).map(str::to_owned);
        let done = self
            .show_to_hooks(call, CallResult { truncated: size(&done.result) > budget, ..done }, windows)
            .await?;
        Ok(match cut_edited(&done.result, original.as_deref(), budget) {
            Some(result) => CallResult { result, truncated: true, ..done },
            None => CallResult { truncated: false, ..done },
        })
    }

    /// The most characters of the result of `call` that the model is shown.
    fn budget(&self, tool: &Entry, call: &ToolCall) -> usize {
        let settings = &self.agent.settings;
        let configured = settings.tool_result_char_limits.get(&call.name).map(|limit| limit.get());
        let reads_page = tool.spec.file_access == Some(FileAccess::Read) && call.args["page"].is_u64();
        let usual = settings.max_tool_result_chars.saturating_mul(if reads_page { PAGE_BUDGETS } else { 1 });
        configured.or(tool.spec.truncate_chars).unwrap_or(usual)
    }

    /// Passes a result through `after_tool_call`, and remembers what was masked so that it can be cited as it was seen.
    pub(super) async fn show_to_hooks(
        &mut self,
        call: &ToolCall,
        mut done: CallResult,
        windows: Vec<Window>,
    ) -> Result<CallResult, HookError> {
        let raw = self.agent.hooks.any_at(Point::AfterToolCall).then(|| done.result.clone());
        let CallResult { result, truncated, cached, duration_ms, .. } = done;
        let finished = FinishedCall { call, result, truncated, cached, duration_ms };
        (done.result, done.masked_by_context) =
            self.agent.hooks.after_tool_call(finished, windows, &self.context).await?;
        done.raw = raw.filter(|raw| *raw != done.result);
        if let Some(raw) = &done.raw {
            let named = call.args["source"].as_str().or(call.args["path"].as_str());
            let source = named.filter(|_| !self.agent.toolbox.is_citable(&call.name));
            self.session.masks.learn(source.map_or(&call.name, str::trim), raw, &done.result);
        }
        if done.failure.is_some() && done.result.get("error").is_none() {
            done.result = json!({ "error": "the call failed", "detail": done.result });
        }
        Ok(done)
    }

    /// Emits the `tool_call` event.
    pub(super) fn announce(&mut self, call: &ToolCall) -> Result<(), SessionError> {
        // These arguments are for the reader, and must not get out before they are checked and redacted.
        let args = match (LoopTool::named(&call.name), self.may_hide_text()) {
            (Some(LoopTool::Stop), true) => json!({ "reason": "(see the final answer)" }),
            (Some(LoopTool::Clarify), true) => json!({ "question": "(see the clarification)" }),
            (Some(LoopTool::Submit), true) => json!({ "answer": "(see the final answer)" }),
            // Its citations and calculations follow as calls of their own.
            (Some(LoopTool::Submit), false) => json!({ "answer": call.args["answer"] }),
            _ => call.args.clone(),
        };
        let kind = EventKind::ToolCall { name: call.name.clone(), args, call_id: call.id.clone() };
        self.emit_with(kind, Details { within: self.within.clone(), ..Details::default() })
    }

    /// Emits the `tool_result` event.
    pub(super) fn report(&mut self, call: &ToolCall, done: CallResult) -> Result<(), SessionError> {
        let CallResult { result, raw, failure, wrong, cached, truncated, .. } = done;
        if self.agent.toolbox.is_citable(&call.name) && self.agent.hooks.any_at(Point::AfterToolCall) {
            self.session.append_private(PrivateEvent::Returned {
                unedited: raw.map(|raw| unedited(&raw, &result)),
            })?;
        }
        let details = Details { failure: failure.map(|kind| kind.to_string()), wrong, ..Details::default() };
        self.emit_with(EventKind::ToolResult { call_id: call.id.clone(), result, truncated, cached }, details)
    }
}

/// `None` if the run is cancelled first.
async fn invoke(
    tool: &dyn Tool,
    call: &ToolCall,
    context: &CallContext,
    control: &Control,
) -> Option<CallResult> {
    let start = Instant::now();
    let done = CallResult::from(control.unless_cancelled(tool.call(call.args.clone(), context)).await?);
    Some(CallResult { duration_ms: u64::try_from(start.elapsed().as_millis()).unwrap_or(u64::MAX), ..done })
}
