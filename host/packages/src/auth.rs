//! Which logins a registry is offered, and in what order.
//!
//! Each of Docker's logins is for one host. A login in the `REIGNER_REGISTRY_*` variables may be for any, unless
//! `REIGNER_REGISTRY_HOST` says which. So that it does not reach the wrong one, it is then sent only after the registry
//! has refused Docker's login or an anonymous request, and never if the project uses several registries.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use docker_credential::{CredentialRetrievalError, DockerCredential};
use oci_client::secrets::RegistryAuth;
use reigner_core::env::{Env, resolve_path};
use reigner_core::files::read_text;

use crate::reference::{DOCKER_HUB, parse_registry};
use crate::{Error, Reference, Result};

const HOST: &str = "REIGNER_REGISTRY_HOST";
const TOKEN: &str = "REIGNER_REGISTRY_TOKEN";
const USER: &str = "REIGNER_REGISTRY_USER";
const PASSWORD: &str = "REIGNER_REGISTRY_PASSWORD";
/// Azure's registry, which issues identity tokens, takes one as this user's password.
const IDENTITY_USER: &str = "00000000-0000-0000-0000-000000000000";

pub struct Logins {
    /// In the order in which they are tried. Never empty.
    pub offers: Vec<RegistryAuth>,
    /// Where they came from, or why one is lacking: clauses for the message if all are refused.
    notes: Vec<String>,
}

impl Logins {
    /// Blocks while Docker's credential helper runs. `in_use` are all the registries that the project uses.
    pub fn find(env: &Env, registry: &str, in_use: &[String]) -> Result<Self> {
        let mut logins = Self { offers: Vec::new(), notes: Vec::new() };
        let hosts = env.get(HOST).map(|list| parse_hosts(&list)).transpose()?;
        let is_named = hosts.map(|hosts| hosts.iter().any(|host| host == registry));
        if is_named == Some(true) {
            logins.add_variables(env)?;
        }
        if logins.offers.is_empty() {
            let login = logins.docker(env, registry);
            logins.offers.push(login.unwrap_or(RegistryAuth::Anonymous));
        }
        match is_named {
            None if in_use.iter().all(|other| other == registry) => logins.add_variables(env)?,
            None => {
                logins.notes.push(format!("several registries are in use, so the variables need {HOST} too"))
            }
            Some(false) => logins.notes.push(format!("{HOST} does not name {registry}")),
            Some(true) => {}
        }
        Ok(logins)
    }

    pub fn refusal(&self, reference: &Reference) -> Error {
        let is_anonymous = self.offers == [RegistryAuth::Anonymous];
        let lead = is_anonymous.then(|| "it needs a login, and none was found".to_owned());
        Error::Refused {
            reference: reference.to_string(),
            cause: lead.into_iter().chain(self.notes.iter().cloned()).collect::<Vec<_>>().join("; "),
            fix: format!(
                "Log in with `docker login {}`, or set {TOKEN}, or {USER} and {PASSWORD}. The account needs \
                 rights to {}.",
                reference.registry(),
                reference.repository()
            ),
        }
    }

    fn add_variables(&mut self, env: &Env) -> Result<()> {
        // A secret that was read from a file often keeps the file's last line break.
        let get = |name: &str| env.get(name).map(|value| value.trim_end_matches(['\r', '\n']).to_owned());
        let user = get(USER).or_else(|| get("REIGNER_REGISTRY_USERNAME"));
        let token = get(TOKEN).map(|token| token.trim().to_owned());
        if let Some(token) = &token {
            if !is_token(token) {
                return Err(Error::Invalid(format!(
                    "{TOKEN} holds a space or a character that no token has\n  Set it to the token alone."
                )));
            }
            // Some registries take a token as it is, and others as the password of any user.
            self.offers.push(RegistryAuth::Bearer(token.clone()));
            self.offers
                .push(RegistryAuth::Basic(user.clone().unwrap_or_else(|| "token".into()), token.clone()));
            self.notes.push(format!("the login in {TOKEN} was not accepted"));
        }
        match (user, get(PASSWORD)) {
            (Some(user), Some(password)) => {
                self.offers.push(RegistryAuth::Basic(user, password));
                self.notes.push(format!("the login in {USER} and {PASSWORD} was not accepted"));
            }
            (Some(_), None) if token.is_none() => {
                self.notes.push(format!("{USER} is set without {PASSWORD}"))
            }
            (None, Some(_)) => self.notes.push(format!("{PASSWORD} is set without {USER}")),
            _ => {}
        }
        Ok(())
    }

    /// A broken Docker set-up is only noted, since the package may be public.
    fn docker(&mut self, env: &Env, registry: &str) -> Option<RegistryAuth> {
        let folder = PathBuf::from(env.get("DOCKER_CONFIG").unwrap_or_else(|| "~/.docker".to_owned()));
        let file = resolve_path(Path::new(""), &folder).join("config.json");
        let (login, note) = match docker_login(&file, registry) {
            Ok(login) => (Some(login?), "was not accepted".to_owned()),
            Err(cause) => (None, format!("cannot be read ({cause})")),
        };
        self.notes.push(format!("Docker's login, from {}, {note}", file.display()));
        login
    }
}

/// Whether `text` can stand in an `Authorization` header.
pub fn is_token(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_graphic())
}

fn parse_hosts(list: &str) -> Result<Vec<String>> {
    let hosts = list.split([',', ' ']).map(str::trim).filter(|host| !host.is_empty());
    let invalid = |cause| {
        Error::Invalid(format!("{HOST}: {cause}\n  Write it as registry.example.com,other.example.com:5000"))
    };
    hosts.map(|host| parse_registry(host).map_err(invalid)).collect()
}

fn docker_login(file: &Path, registry: &str) -> Result<Option<RegistryAuth>, String> {
    let config = match read_text(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        other => other.map_err(|error| error.to_string())?,
    };
    let server = if registry == DOCKER_HUB { "https://index.docker.io/v1/" } else { registry };
    match docker_credential::get_credential_from_reader(config.as_bytes(), server) {
        Ok(DockerCredential::UsernamePassword(_, password)) if password.is_empty() => Ok(None),
        Ok(DockerCredential::UsernamePassword(user, password)) => {
            Ok(Some(RegistryAuth::Basic(user, password)))
        }
        Ok(DockerCredential::IdentityToken(token)) => {
            Ok(Some(RegistryAuth::Basic(IDENTITY_USER.into(), token)))
        }
        Err(CredentialRetrievalError::NoCredentialConfigured) => Ok(None),
        // What a helper printed is not repeated, since it may hold a secret.
        Err(CredentialRetrievalError::HelperFailure { helper, stdout, .. }) => {
            if stdout.contains("credentials not found") { Ok(None) } else { Err(format!("{helper} failed")) }
        }
        Err(CredentialRetrievalError::HelperCommunicationError) => {
            Err("its credential helper is not on PATH, or does not run".to_owned())
        }
        Err(CredentialRetrievalError::ConfigReadError) => {
            Err("it is not JSON as Docker writes it".to_owned())
        }
        Err(other) => Err(other.to_string().to_lowercase()),
    }
}
