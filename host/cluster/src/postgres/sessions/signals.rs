//! Steering and cancelling a run that is in another process.
//!
//! The sender looks up which connection holds the session's lock, leaves the signal in a table, and notifies that
//! connection. Its process deletes the row, acts on it, and notifies the sender of the outcome. A sender that tires of
//! waiting deletes the row itself, so that the signal cannot reach a later run.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::thread;

use reigner_agent::{Delivery, Signal, SignalReceiver};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc::UnboundedReceiver;
use uuid::Uuid;

use super::lanes::{Lane, Lanes, guard};
use crate::postgres::Postgres;

const HOLDER: &str = "
    SELECT pid FROM pg_locks
    WHERE locktype = 'advisory' AND granted AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = $1
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";

/// A row is left behind only if its sender and its receiver are both killed.
const SEND: &str = "
    WITH abandoned AS (DELETE FROM reigner_signals WHERE sent < now() - interval '1 hour'),
    sent AS (INSERT INTO reigner_signals (token, project, session, signal) VALUES ($1, $2, $3, $4))
    SELECT pg_notify($5, $6)";

const TAKE: &str = "DELETE FROM reigner_signals WHERE token = $1 AND project = $2 RETURNING session, signal";

/// The payload of a notification. Any user of the database can listen, so it holds nothing of the session.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Notice {
    /// `to` is the [`Lane::pid`] that should take it.
    Sent {
        token: String,
        to: i32,
    },
    Answered {
        token: String,
        delivery: Delivery,
    },
}

/// This process's end of all signals.
#[derive(Default)]
pub(super) struct Exchange {
    receiver: OnceLock<SignalReceiver>,
    /// Those who wait for an answer, by their token.
    senders: Mutex<HashMap<String, mpsc::Sender<Delivery>>>,
}

/// Every lane of the project listens on this.
pub(super) fn channel(postgres: &Postgres) -> String {
    format!("reigner_signals_{:x}", postgres.lock_key("signals", ""))
}

/// See [`reigner_agent::SessionLog::signal`].
pub(super) fn send(lanes: &Lanes, id: &str, signal: &Signal) -> io::Result<Delivery> {
    let postgres = &lanes.postgres;
    let key = lanes.key(id);
    // The answer comes on this lane.
    let lane = lanes.lane(key)?;
    let token = Uuid::new_v4().simple().to_string();
    let (sender, answer) = mpsc::channel();
    let deliver = || {
        let Some(holder) = lane.connection.query_opt(HOLDER, &[&key])? else {
            return Ok(Delivery::NotRunning);
        };
        let notice = serde_json::to_string(&Notice::Sent { token: token.clone(), to: holder.get(0) })?;
        let signal = serde_json::to_vec(signal)?;
        lane.connection
            .execute(SEND, &[&token, &postgres.project(), &id, &signal, &channel(postgres), &notice])?;
        answer.recv_timeout(postgres.0.timeout).or_else(|_| {
            lane.connection.execute(TAKE, &[&token, &postgres.project()])?;
            let what = "brought no answer from the server that runs this session (`storage.timeout_seconds`)";
            Err(postgres.failure(ErrorKind::TimedOut, what))
        })
    };
    guard(&lanes.exchange.senders).insert(token.clone(), sender);
    let delivery = deliver();
    guard(&lanes.exchange.senders).remove(&token);
    lanes.closing_if_lost(key, &lane, delivery)
}

impl Exchange {
    pub fn set_receiver(&self, receiver: SignalReceiver) {
        _ = self.receiver.set(receiver);
    }

    /// Handles a lane's `notices` on a thread of their own, which ends with the connection.
    pub fn attend(
        self: &Arc<Self>,
        lane: &Arc<Lane>,
        mut notices: UnboundedReceiver<String>,
    ) -> io::Result<()> {
        let exchange = self.clone();
        let lane = Arc::downgrade(lane);
        let attend = move || {
            while let Some(payload) = notices.blocking_recv()
                && let Some(lane) = lane.upgrade()
            {
                if let Err(error) = exchange.handle(&lane, &payload) {
                    tracing::warn!("a signal from another server was not handled: {error}");
                }
            }
        };
        thread::Builder::new().name("signals".to_owned()).spawn(attend).map(drop)
    }

    fn handle(&self, lane: &Lane, payload: &str) -> io::Result<()> {
        match serde_json::from_str(payload)? {
            Notice::Sent { token, to } if to == lane.pid => self.receive(lane, token)?,
            Notice::Sent { .. } => {}
            Notice::Answered { token, delivery } => {
                if let Some(sender) = guard(&self.senders).get(&token) {
                    _ = sender.send(delivery);
                }
            }
        }
        Ok(())
    }

    fn receive(&self, lane: &Lane, token: String) -> io::Result<()> {
        let postgres = &lane.connection.postgres;
        let Some(row) = lane.connection.query_opt(TAKE, &[&token, &postgres.project()])? else {
            return Ok(());
        };
        let signal = serde_json::from_slice(row.get(1))?;
        // A command such as `reigner chat` holds a session and takes no signals.
        let delivery =
            self.receiver.get().map_or(Delivery::NotRunning, |receiver| receiver(row.get(0), signal));
        let notice = serde_json::to_string(&Notice::Answered { token, delivery })?;
        lane.connection.execute("SELECT pg_notify($1, $2)", &[&channel(postgres), &notice]).map(drop)
    }
}
