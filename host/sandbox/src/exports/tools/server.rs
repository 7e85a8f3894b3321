//! The tools of an MCP server, through the bundled `mcp` plugin.
//!
//! The plugin speaks the protocol, and like any other it forgets everything after each call. So the host keeps the
//! server's list of tools, and a session with the server for each conversation.
//!
//! Every call has full access, even for a read-only tool, as MCP sends everything by POST. The plugin asks for no
//! folder and no state, so there is nothing else that it could write.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use reigner_core::Failure;
use reigner_core::config::{ConfigError, PluginEntry};
use reigner_core::tool::CallContext;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::Listed;
use crate::bindings::server::{self, Guest, Reply};
use crate::cache::Key;
use crate::call::Call;
use crate::exports::convert;
use crate::limits::Budget;
use crate::plugin::Plugin;
use crate::text;

/// How long a list of tools is used before the server is asked again. This spares a start and its first question, or
/// a burst of requests, from each asking.
const LIST_LIFETIME: Duration = Duration::from_secs(5);
/// The same after a failure, so that a server that hangs does not hold up every question.
const RETRY_AFTER: Duration = Duration::from_secs(60);
/// Beyond this, the session that was used least recently is closed.
const MAX_SESSIONS: usize = 256;
/// The most that closing all sessions adds to an exit.
const CLOSING_TIME: Duration = Duration::from_secs(2);

/// One server for each entry, however many agents are wired to it.
#[derive(Default)]
pub struct Servers(Mutex<Vec<(PluginEntry, Arc<Server>)>>);

pub(super) struct Server {
    pub plugin: Arc<Plugin>,
    /// With the time until which it may be used.
    list: tokio::sync::Mutex<Option<(Vec<Listed>, Instant)>>,
    /// By conversation, the least recently used first.
    sessions: Mutex<VecDeque<(String, Session)>>,
}

/// It is opened by the first call that needs it.
type Session = Arc<OnceCell<String>>;

impl Servers {
    pub(super) fn get(&self, entry: &PluginEntry, plugin: Plugin) -> Arc<Server> {
        let mut servers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, server)) = servers.iter().find(|(known, _)| known == entry) {
            return Arc::clone(server);
        }
        let server =
            Arc::new(Server { plugin: Arc::new(plugin), list: None.into(), sessions: Mutex::default() });
        servers.push((entry.clone(), Arc::clone(&server)));
        server
    }
}

impl Server {
    /// A server that is down costs its own tools' calls and not the whole agent, if it has ever listed them.
    pub async fn list(&self) -> Result<Vec<Listed>, ConfigError> {
        let mut held = self.list.lock().await;
        if let Some((tools, _)) = held.as_ref().filter(|(_, until)| Instant::now() < *until) {
            return Ok(tools.clone());
        }
        let cache = self.plugin.cache();
        let key = self.key();
        let (tools, lifetime) = match self.ask_for_list().await {
            Ok(tools) => {
                cache.put_json(&key, &tools);
                (tools, LIST_LIFETIME)
            }
            Err(failure) => {
                // A wrong config or a missing grant will not mend itself.
                let is_temporary = !matches!(failure, Failure::InvalidInput(_) | Failure::Denied(_));
                let last = held.take().map(|(tools, _)| tools).or_else(|| cache.get_json(&key));
                let Some(last) = last.filter(|_| is_temporary) else {
                    return Err(ConfigError::new(format!("{}: {failure}", self.plugin.id().reference)));
                };
                tracing::warn!("{failure}\n  The tools that it last listed are used for now.");
                (last, RETRY_AFTER)
            }
        };
        *held = Some((tools.clone(), Instant::now() + lifetime));
        Ok(tools)
    }

    pub async fn call(&self, name: &str, args: &Value, context: &CallContext) -> Result<Value, Failure> {
        let session = self.session(context);
        let was_open = session.initialized();
        let mut reply = self.call_in(&session, name, args, context).await?;
        // The server has restarted, or has ended a session that was idle.
        if was_open && matches!(reply, Reply::Refused(_)) {
            self.sessions().retain(|(_, known)| !Arc::ptr_eq(known, &session));
            reply = self.call_in(&self.session(context), name, args, context).await?;
        }
        match reply {
            Reply::Done(result) => {
                Ok(convert::object(&result, "result").map_err(|cause| self.plugin.failed(&cause))?.into())
            }
            Reply::Refused(message) => Err(Failure::Failed(text::paragraph(&message))),
        }
    }

    /// A server may list other tools for another project's secret.
    fn key(&self) -> Key {
        let entry = self.plugin.entry();
        let inputs = json!([entry.services.root.to_string_lossy(), entry.id.config, entry.grant.secrets]);
        Key::description(&["mcp tools", &inputs.to_string()])
    }

    async fn ask_for_list(&self) -> Result<Vec<Listed>, Failure> {
        let tools = self.plugin.call(Call::new("list-tools", Budget::DEFAULT), |store, instance| {
            Box::pin(async move { Guest::of(store, instance)?.call_list_tools(store).await })
        });
        let listed = |server::Tool { name, description, input_schema }| Listed {
            name,
            description,
            input_schema,
            ..Listed::default()
        };
        Ok(tools.await?.into_iter().map(listed).collect())
    }

    async fn call_in(
        &self,
        session: &Session,
        name: &str,
        args: &Value,
        context: &CallContext,
    ) -> Result<Reply, Failure> {
        let open = || {
            self.plugin.call(Call::new("open", Budget::DEFAULT).within(context), |store, instance| {
                Box::pin(async move { Guest::of(store, instance)?.call_open(store).await })
            })
        };
        let session = session.get_or_try_init(open).await?.clone();
        let call = Call::new(&text::line(name), Budget::DEFAULT).within(context);
        let name = name.to_owned();
        let args = args.to_string();
        let reply = self.plugin.call(call, move |store, instance| {
            Box::pin(
                async move { Guest::of(store, instance)?.call_call(store, &session, &name, &args).await },
            )
        });
        reply.await
    }

    /// No two conversations share a session, so what one leaves on the server never reaches another.
    fn session(&self, context: &CallContext) -> Session {
        let mut sessions = self.sessions();
        let known = sessions.iter().position(|(conversation, _)| *conversation == context.session_id);
        let session = known.and_then(|index| sessions.remove(index)).unwrap_or_default().1;
        sessions.push_back((context.session_id.clone(), Arc::clone(&session)));
        if sessions.len() > MAX_SESSIONS
            && let Some((_, oldest)) = sessions.pop_front()
        {
            tokio::spawn(close(Arc::clone(&self.plugin), oldest));
        }
        session
    }

    fn sessions(&self) -> MutexGuard<'_, VecDeque<(String, Session)>> {
        self.sessions.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Server {
    /// This cannot await, and the caller's runtime may be about to stop, so a thread with its own does the closing.
    fn drop(&mut self) {
        let sessions = std::mem::take(&mut *self.sessions());
        if sessions.is_empty() {
            return;
        }
        let closing = sessions.into_iter().map(|(_, session)| close(Arc::clone(&self.plugin), session));
        let closing = futures::future::join_all(closing);
        let thread = std::thread::Builder::new().spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?;
            runtime.block_on(async { tokio::time::timeout(CLOSING_TIME, closing).await.ok() });
            // Without waiting for a name that is still being looked up.
            runtime.shutdown_background();
            Some(())
        });
        thread.map(|thread| thread.join()).ok();
    }
}

/// If this fails, the server forgets the session in its own time.
async fn close(plugin: Arc<Plugin>, session: Session) {
    let Some(session) = session.get().cloned() else { return };
    let closed = plugin.call(Call::new("close", Budget::DEFAULT), move |store, instance| {
        Box::pin(async move { Guest::of(store, instance)?.call_close(store, &session).await })
    });
    closed.await.ok();
}
