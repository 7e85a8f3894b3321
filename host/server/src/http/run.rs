//! Starting a run and streaming its events; steering it and cancelling it.

use std::sync::Arc;

use axum::Json;
use axum::body::Bytes;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::Response;
use axum::response::sse::Event as Frame;
use futures::{StreamExt, stream};
use reigner::{Error, EventKind, Profile, Session, Update};
use reigner_agent::{Delivery, Signal};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::fields::{Fields, invalid};
use super::sessions::on_session;
use super::{App, sse};
use crate::problem::{INTERNAL, Problem};
use crate::record::Action;
use crate::runs::{CancelOnDrop, Slot};
use crate::threads::on_own_thread;
use crate::visit::{Right, Visit};

pub(super) async fn start(
    State(app): State<Arc<App>>,
    visit: Visit,
    body: Bytes,
) -> Result<Response, Problem> {
    let fields = Fields::parse(&body)?;
    let query = fields.required_text("query")?;
    let id = fields.optional::<String>("session_id")?;
    let scope = fields.optional::<Vec<String>>("scope")?.unwrap_or_default();
    let cap = app.options.profile;
    let profile = fields.optional::<Profile>("profile")?.unwrap_or(cap);
    if profile > cap {
        let detail =
            format!("the profile `{profile}` is above this server's `{cap}`. Ask for `{cap}`, or for none");
        return Err(Problem::new(StatusCode::FORBIDDEN, detail));
    }
    let slot = app.runs.admit()?;
    let session = match id {
        Some(id) => {
            let visit = visit.clone();
            app.as_reader(async move { Ok(visit.resume(&id)?) }).await?
        }
        None => visit.harness.session()?,
    };
    let session = if scope.is_empty() { session } else { app.as_reader(narrow(session, scope)).await? };
    let id = session.id().to_owned();
    visit.caller.admit(Action::Ask { session_id: id.clone(), question: query.clone() }).await?;
    let cancel = CancelOnDrop(slot.control().clone());
    slot.assign(&id, visit.user_id());

    // Unbounded, so that a slow client never holds up its run. A round has only so many events.
    let (sender, mut receiver) = mpsc::unbounded_channel();
    let finished = on_own_thread(ask(session.with_profile(profile), query, slot, sender));
    let last = async move { finished.await.ok().flatten().unwrap_or_else(|| failure(&id)) };
    let events = stream::poll_fn(move |context| receiver.poll_recv(context)).chain(stream::once(last));
    Ok(sse::reply(&app, events, cancel))
}

async fn narrow(session: Session, scope: Vec<String>) -> Result<Session, Problem> {
    session.within(&scope).map_err(|error| match error {
        Error::Usage(message) => invalid("value_error", &["body", "scope"], &message, &scope.into()),
        other => other.into(),
    })
}

/// Sends each event but the last, which it returns. By then the session and the slot are free, so a
/// client that has seen the answer may ask again at once.
async fn ask(
    mut session: Session,
    query: String,
    slot: Slot,
    sender: mpsc::UnboundedSender<Frame>,
) -> Option<Frame> {
    let mut held = None;
    let forward = |update: Update<'_>| {
        let Update::Event(event) = update else { return };
        let may_be_last = matches!(
            event.kind,
            EventKind::FinalAnswer { .. } | EventKind::Clarification { .. } | EventKind::Error { .. }
        );
        let frame = Frame::default().event(event.kind.name()).data(event.to_json());
        if may_be_last {
            held = Some(frame);
        } else {
            sender.send(frame).ok();
        }
    };
    let outcome = session.run_with(&query, slot.control(), forward).await;
    let id = session.id().to_owned();
    let control = slot.control().clone();
    drop((session, slot));
    // Nothing can steer the run now, so every message that got a 202 was either read or is handed back.
    for message in control.take_steering() {
        sender.send(unlogged("unread_steering", &id, [("message", message.into())])).ok();
    }
    match outcome.inspect_err(|error| tracing::error!("{error}")) {
        Ok(_) => held,
        Err(Error::Unavailable(cause)) => {
            Some(unlogged("error", &id, [("error", cause.into()), ("recoverable", true.into())]))
        }
        Err(_) => None,
    }
}

/// Ends a stream whose run could not save its session, or panicked.
fn failure(session_id: &str) -> Frame {
    unlogged("error", session_id, [("error", INTERNAL.into()), ("recoverable", false.into())])
}

/// An event that is in no session's log. Its `seq` and `turn` are -1 to say so.
fn unlogged<const N: usize>(kind: &str, session_id: &str, fields: [(&str, Value); N]) -> Frame {
    let ts = chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Micros, false);
    let mut event = json!({ "type": kind, "seq": -1, "session_id": session_id, "turn": -1, "ts": ts });
    for (key, value) in fields {
        event[key] = value;
    }
    Frame::default().event(kind).data(event.to_string())
}

pub(super) async fn steer(
    State(app): State<Arc<App>>,
    visit: Visit,
    id: Result<Path<String>, PathRejection>,
    body: Bytes,
) -> Result<(StatusCode, Json<Value>), Problem> {
    let message = Fields::parse(&body)?.required_text("message")?;
    let Path(id) = id?;
    check_run(&app, &visit, &id, Right::Use).await?;
    visit.record(Action::Steer { session_id: id.clone(), message: message.clone() }).await?;
    signal(&app, &visit, &id, Signal::Steer(message)).await
}

pub(super) async fn cancel(
    State(app): State<Arc<App>>,
    visit: Visit,
    id: Result<Path<String>, PathRejection>,
) -> Result<(StatusCode, Json<Value>), Problem> {
    let Path(id) = id?;
    check_run(&app, &visit, &id, Right::Oversee).await?;
    signal(&app, &visit, &id, Signal::Cancel).await
}

/// As [`Visit::check`], for a session that may be running here without being saved.
async fn check_run(app: &App, visit: &Visit, id: &str, right: Right) -> Result<(), Problem> {
    // An administrator whom a rule keeps out must pass the check of what the session drew on, as for any other.
    let unchecked = if visit.visibility().is_restricted() { Right::Use } else { right };
    if app.runs.is_running_for(id, |owner| visit.has(unchecked, owner)) {
        return Ok(());
    }
    on_session(app, visit.clone(), id.to_owned(), right, async |_, _| Ok(())).await
}

async fn signal(
    app: &App,
    visit: &Visit,
    id: &str,
    signal: Signal,
) -> Result<(StatusCode, Json<Value>), Problem> {
    match app.runs.signal(visit.harness.store(), id, signal).await? {
        Delivery::Taken => Ok((StatusCode::ACCEPTED, Json(json!({ "ok": true })))),
        Delivery::Full => {
            let most = Signal::MAX_STEERING_BYTES;
            let detail = format!("at most {most} bytes of steering may wait for the model's next turn");
            Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail))
        }
        Delivery::NotRunning => {
            let detail = format!("session `{id}` is not running. POST /run continues it");
            Err(Problem::new(StatusCode::CONFLICT, detail))
        }
    }
}
