//! One project in a PostgreSQL database.
//!
//! Every table's name starts with `reigner_`, and each has a `project` column that holds [`Postgres::project`].
//!
//! Every error is an [`io::Error`] that names the server and holds no password. Its kind is `NotConnected` or
//! `TimedOut` if trying again later may help, `AlreadyExists` for a duplicate key, and never `NotFound`.

mod address;
mod connection;
mod migrations;
mod plugin_state;
mod record;
mod sessions;
mod store;
mod tls;
mod users;

use std::fmt;
use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;

use deadpool_postgres::{ClientWrapper, Manager, Object, Pool, PoolError};
use reigner_core::files::sha256;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio_postgres::AsyncMessage;
use tokio_postgres::error::SqlState;

use self::address::Address;
pub use self::connection::{Connection, Params};
pub use self::plugin_state::PostgresState;
pub use self::record::PostgresRecord;
pub use self::sessions::PostgresLog;
pub use self::store::PostgresStore;
pub use self::users::PostgresUsers;
use crate::runtime::{block_on, handle};

/// Of one process. A connection that holds a lock or listens is not counted.
const POOL_SIZE: usize = 12;

/// The server drops a connection, and frees its locks, half a minute after its machine falls silent. Keepalives cover
/// an idle one. The timeout covers one that is sent something meanwhile, such as a notification.
const KEEPALIVES: &str = "SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5;
    SET tcp_keepalives_count = 3; SET tcp_user_timeout = '30s'";

/// Clones share one pool.
#[derive(Clone)]
pub struct Postgres(Arc<Shared>);

struct Shared {
    address: Address,
    pool: Pool,
    project: String,
    timeout: Duration,
}

impl Postgres {
    /// Connects to nothing yet. `timeout` limits each wait for the server. The error says what is wrong with `url`.
    pub fn new(url: &str, project: &str, timeout: Duration) -> Result<Self, String> {
        let address = Address::parse(url)?;
        let manager = Manager::new(address.config.clone(), address.tls.clone());
        let pool = Pool::builder(manager).max_size(POOL_SIZE).build().map_err(|error| error.to_string())?;
        Ok(Self(Arc::new(Shared { address, pool, project: project.to_owned(), timeout })))
    }

    /// The project's `name`.
    pub fn project(&self) -> &str {
        &self.0.project
    }

    /// The same for this project wherever its database is reached or restored, and different in a new database.
    pub fn identity(&self) -> io::Result<String> {
        let token: String = self.connection()?.query_one("SELECT token FROM reigner_identity", &[])?.get(0);
        Ok(format!("{token} {}", self.project()))
    }

    /// A connection from the pool, to a database whose tables are current. Do not ask for a second while holding one.
    pub fn connection(&self) -> io::Result<Connection> {
        let client = self.wait(self.0.pool.get())?.map_err(|error| match error {
            PoolError::Backend(error) => self.error(&error),
            other => self.failure(ErrorKind::NotConnected, other),
        })?;
        let is_new = Object::metrics(&client).recycle_count == 0;
        let connection = Connection::pooled(self.clone(), client);
        if is_new { prepare(connection) } else { Ok(connection) }
    }

    /// A connection outside the pool, for locks that last. Dropping it frees them, and so does the end of the process.
    pub fn dedicated(&self) -> io::Result<Connection> {
        Ok(self.connect()?.0)
    }

    /// A dedicated connection, and the payload of each notification on `channel`. They end when it is lost or dropped.
    pub fn listen(&self, channel: &str) -> io::Result<(Connection, UnboundedReceiver<String>)> {
        let (connection, payloads) = self.connect()?;
        connection.batch(&format!("LISTEN \"{}\"", channel.replace('"', "\"\"")))?;
        Ok((connection, payloads))
    }

    /// The key of the advisory lock on the thing called `name`, of this `kind`, in this project.
    pub fn lock_key(&self, kind: &str, name: &str) -> i64 {
        let digest = sha256(format!("reigner\0{}\0{kind}\0{name}", self.project()).as_bytes());
        i64::from_str_radix(&digest[..15], 16).expect("a digest is hexadecimal")
    }

    /// An error that names the server. `what` continues the sentence "PostgreSQL at …".
    pub fn failure(&self, kind: ErrorKind, what: impl fmt::Display) -> io::Error {
        io::Error::new(kind, format!("{self} {what}"))
    }

    fn connect(&self) -> io::Result<(Connection, UnboundedReceiver<String>)> {
        let Address { config, tls, .. } = &self.0.address;
        let (client, mut socket) = self.wait(config.connect(tls.clone()))?.map_err(|it| self.error(&it))?;
        let (sender, payloads) = unbounded_channel();
        let task = handle().spawn(async move {
            while let Some(Ok(message)) = poll_fn(|context| socket.poll_message(context)).await {
                if let AsyncMessage::Notification(notification) = message {
                    _ = sender.send(notification.payload().to_owned());
                }
            }
        });
        Ok((prepare(Connection::dedicated(self.clone(), ClientWrapper::new(client, task)))?, payloads))
    }

    fn wait<T>(&self, reply: impl Future<Output = T>) -> io::Result<T> {
        let timeout = self.0.timeout;
        block_on(async { tokio::time::timeout(timeout, reply).await }).map_err(|_| {
            // The idle connections may lead to a machine that is gone, and each would cost another wait.
            _ = self.0.pool.retain(|_, _| false);
            let what = format!("did not answer within {} s (`storage.timeout_seconds`)", timeout.as_secs());
            self.failure(ErrorKind::TimedOut, what)
        })
    }

    fn error(&self, error: &tokio_postgres::Error) -> io::Error {
        let Some(reply) = error.as_db_error() else {
            let cause = std::error::Error::source(error).map(|it| format!(": {it}")).unwrap_or_default();
            return self.failure(ErrorKind::NotConnected, format!("cannot be reached: {error}{cause}"));
        };
        let kind = match reply.code() {
            code if *code == SqlState::UNIQUE_VIOLATION => ErrorKind::AlreadyExists,
            code if *code == SqlState::LOCK_NOT_AVAILABLE => ErrorKind::WouldBlock,
            // A standby, as during a failover.
            code if *code == SqlState::READ_ONLY_SQL_TRANSACTION => ErrorKind::NotConnected,
            // The classes for a failed connection, a refused login, a missing database, exhausted resources, and a server
            // that is stopping or starting.
            code if matches!(&code.code()[..2], "08" | "28" | "3D" | "53" | "57") => ErrorKind::NotConnected,
            _ => ErrorKind::Other,
        };
        // The reply's detail is left out, since it may quote a row.
        self.failure(kind, format!("says: {}", reply.message()))
    }
}

/// Each new connection checks the tables, so a process notices a database that was upgraded or replaced under it.
fn prepare(connection: Connection) -> io::Result<Connection> {
    let prepared = connection.batch(KEEPALIVES).and_then(|()| migrations::apply(&connection));
    prepared.inspect_err(|_| connection.discard())?;
    Ok(connection)
}

/// Such as "PostgreSQL at db.example.com:5432/reigner".
impl fmt::Display for Postgres {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PostgreSQL at {}", self.0.address.shown)
    }
}

impl fmt::Debug for Postgres {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
