//! Reads a connection URL as libpq does. No error repeats the URL, which may hold a password.

use std::time::Duration;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::Host;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::tls::TlsOptions;

const FORM: &str = "postgresql://USER:PASSWORD@HOST:PORT/DATABASE";

pub(super) struct Address {
    pub config: Config,
    pub tls: MakeRustlsConnect,
    /// The hosts, ports and database, for messages.
    pub shown: String,
}

impl Address {
    pub fn parse(url: &str) -> Result<Self, String> {
        let url = url.trim();
        let Some(rest) = url.strip_prefix("postgresql://").or_else(|| url.strip_prefix("postgres://")) else {
            return Err(format!("it is not a URL of the form {FORM}"));
        };
        let (login, place) = rest.split_at(rest.find('@').map_or(0, |at| at + 1));
        // Otherwise a part of the password would be taken for the host or the user, and be shown.
        if place.contains('@') || login.split(':').next().is_some_and(|user| user.contains(['/', '?'])) {
            return Err("it has an `@` that is not the one before the host. Write that as %40".to_owned());
        }

        let (place, query) = place.split_once('?').unwrap_or((place, ""));
        let mut tls = TlsOptions::default();
        let mut others = Vec::new();
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            let value = Some(percent_decode_str(value).decode_utf8_lossy().into_owned());
            match key {
                "sslmode" => tls.mode = value,
                "sslrootcert" => tls.root_cert = value,
                "sslcert" => tls.cert = value,
                "sslkey" => tls.key = value,
                _ => others.push(pair),
            }
        }
        let parsed = format!("postgresql://{login}{place}?{}", others.join("&")).parse::<Config>();
        let mut config = parsed.map_err(|error| match std::error::Error::source(&error) {
            Some(cause) => format!("{cause}. Its form is {FORM}"),
            None => error.to_string(),
        })?;
        if config.get_hosts().is_empty() {
            return Err(format!("it names no host. Its form is {FORM}"));
        }
        if config.get_application_name().is_none() {
            config.application_name("reigner");
        }
        // Shorter than the two hours of the default, so that a connection to a machine that is gone is noticed.
        if !query.contains("keepalives") {
            config.keepalives_idle(Duration::from_secs(15)).keepalives_interval(Duration::from_secs(5));
        }
        let (mode, tls) = tls.resolve()?;
        config.ssl_mode(mode);
        Ok(Self { shown: shown(&config), config, tls })
    }
}

fn shown(config: &Config) -> String {
    let ports = config.get_ports();
    let hosts = config.get_hosts().iter().enumerate().map(|(at, host)| {
        let port = ports.get(at).or(ports.first()).unwrap_or(&5432);
        match host {
            Host::Tcp(name) if name.contains(':') => format!("[{name}]:{port}"),
            Host::Tcp(name) => format!("{name}:{port}"),
            #[cfg(unix)]
            Host::Unix(folder) => format!("{}:{port}", folder.display()),
        }
    });
    let database = config.get_dbname().map(|name| format!("/{name}")).unwrap_or_default();
    hosts.collect::<Vec<_>>().join(",") + &database
}
