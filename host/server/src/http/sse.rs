//! A reply that is a stream of server-sent events.

use std::convert::Infallible;

use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::{Stream, StreamExt};

use super::App;
use crate::runs::CancelOnDrop;

/// Streams `events`. When the client goes away `cancel` is dropped, which stops the run that makes them.
pub(super) fn reply(
    app: &App,
    events: impl Stream<Item = Event> + Send + 'static,
    cancel: CancelOnDrop,
) -> Response {
    let frames = events.map(move |event| {
        let _owned_by_the_stream = &cancel;
        Ok::<_, Infallible>(event)
    });
    let headers = [("content-type", "text/event-stream; charset=utf-8"), ("x-accel-buffering", "no")];
    let keep_alive = KeepAlive::new().interval(app.options.client_timeout / 2).text("keep-alive");
    (headers, Sse::new(frames).keep_alive(keep_alive)).into_response()
}
