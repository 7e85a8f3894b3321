//! Which files are never served: those that hold credentials, and git's and reigner's own folders.

use std::sync::LazyLock;

use regex::Regex;
use reigner_core::Failure;

const NAMES: [&str; 11] = [
    ".git",
    ".reigner",
    ".envrc",
    ".ssh",
    ".gnupg",
    ".aws",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".git-credentials",
];
const EXTENSIONS: [&str; 9] = ["env", "pem", "key", "p8", "p12", "pfx", "ppk", "jks", "keystore"];
const SSH_KEYS: [&str; 4] = ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
/// A `.env` file with one of these extensions is meant to be committed.
const TEMPLATES: [&str; 3] = ["example", "sample", "template"];

/// Whether a file or folder of this name is secret, wherever it is.
pub(crate) fn is_named(name: &str) -> bool {
    // Windows ignores a name's trailing dots and spaces, and a `:stream` after it. Editors add `~` to a copy.
    let name = name.split(':').next().unwrap_or(name).trim_end_matches(['.', ' ', '~']).to_ascii_lowercase();
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    let is_env = name.strip_prefix(".env").is_some_and(|rest| rest.starts_with(['.', '-', '_']))
        && extension.is_none_or(|extension| !TEMPLATES.contains(&extension));
    let is_ssh_key =
        SSH_KEYS.iter().any(|key| name.starts_with(key)) && matches!(extension, None | Some("bak" | "old"));
    let is_draft = name.starts_with(".reigner-") && extension == Some("draft");
    is_env
        || is_draft
        || is_ssh_key
        || NAMES.contains(&name.as_str())
        || extension.is_some_and(|extension| EXTENSIONS.contains(&extension))
}

/// Whether a text that starts with `head` is a private key, or a cloud account's JSON file of one.
pub(crate) fn is_key(head: &str) -> bool {
    static KEY: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r#"(?:\A[ \t\r\n]*|"private_key" *: *")-----BEGIN [A-Z0-9 ]*PRIVATE KEY"#).ok()
    });
    KEY.as_ref().is_none_or(|key| key.is_match(head))
}

pub(crate) fn refusal(path: &str) -> Failure {
    Failure::Denied(format!(
        "`{path}` is protected: the file tools never serve .env files, keys, .git or reigner's own state. \
         Work from the code that uses it"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(test: fn(&str) -> bool, secret: &[&str], served: &[&str]) {
        let wrong: Vec<_> =
            secret.iter().filter(|case| !test(case)).chain(served.iter().filter(|case| test(case))).collect();
        assert!(wrong.is_empty(), "{wrong:?}");
    }

    #[test]
    fn names() {
        check(
            is_named,
            &[
                ".env",
                ".ENV. ",
                ".env:x",
                ".env~",
                ".env.local",
                ".env-prod",
                "a.env",
                "a.PEM",
                "id_rsa_work",
                ".Git",
            ],
            &[
                ".env.example",
                "env",
                "env.ts",
                ".environment",
                "key",
                "keys.rs",
                "id_rsa.pub",
                ".gitignore",
                "..",
            ],
        );
    }

    #[test]
    fn contents() {
        check(
            is_key,
            &["\n-----BEGIN OPENSSH PRIVATE KEY-----\n", r#"{"private_key": "-----BEGIN PRIVATE KEY-----"}"#],
            &["-----BEGIN PUBLIC KEY-----", r#"if line == "-----BEGIN PRIVATE KEY-----":"#, ""],
        );
    }
}
