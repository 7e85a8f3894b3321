//! Which files are never read for a model: those that hold credentials, and git's and reigner's own folders.
//!
//! Ingest, `ask`, MCP and the `fs_*` tools all ask [`is_named`] and [`is_key`].

/// How much of a file's start to give to [`is_key`].
pub const HEAD_BYTES: usize = 64 * 1024;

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
pub fn is_named(name: &str) -> bool {
    // Windows ignores a name's trailing dots and spaces, and a `:stream` after it. Editors add `~` to a copy.
    let name = name.split(':').next().unwrap_or(name).trim_end_matches(['.', ' ', '~']).to_ascii_lowercase();
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    let is_ssh_key =
        SSH_KEYS.iter().any(|key| name.starts_with(key)) && matches!(extension, None | Some("bak" | "old"));
    let is_draft = name.starts_with(".reigner-") && extension == Some("draft");
    is_dotenv_variant(&name)
        || is_draft
        || is_ssh_key
        || NAMES.contains(&name.as_str())
        || extension.is_some_and(|extension| EXTENSIONS.contains(&extension))
}

/// Whether a lower-case `name` is such as `.env.production`.
pub(crate) fn is_dotenv_variant(name: &str) -> bool {
    name.strip_prefix(".env").is_some_and(|rest| rest.starts_with(['.', '-', '_']))
        && name.rsplit('.').next().is_none_or(|extension| !TEMPLATES.contains(&extension))
}

/// Whether a text that starts with `head` is a private key, or holds one, as a cloud account's JSON file does.
pub fn is_key(head: &str) -> bool {
    head.match_indices("-----BEGIN ").any(|(at, opening)| {
        let Some((label, rest)) = head[at + opening.len()..].split_once('-') else { return false };
        let before = head[..at].trim_end();
        let is_field = before.trim_end_matches(['"', ':', ' ']).ends_with("\"private_key");
        // Code and manuals name the opening line too, but with no key after it.
        let body = rest.trim_start_matches('-').split(|c: char| c.is_whitespace() || c == '\\');
        let is_base64 = |word: &str| {
            word.len() >= 40 && word.bytes().all(|c| c.is_ascii_alphanumeric() || b"+/=".contains(&c))
        };
        let has_body = body.filter(|word| word.len() > 1).take(5).any(is_base64);
        label.contains("PRIVATE KEY") && (before.is_empty() || is_field || has_body)
    })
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
            &[
                "\n-----BEGIN OPENSSH PRIVATE KEY-----\n",
                r#"{"private_key": "-----BEGIN PRIVATE KEY-----"}"#,
                &format!(r#"{{"signer": "-----BEGIN EC PRIVATE KEY-----\n{}\n"}}"#, "QUJD".repeat(16)),
                &format!("Bag Attributes\r\n-----BEGIN PRIVATE KEY-----\r\n{}\r\n", "QUJD".repeat(16)),
            ],
            &["-----BEGIN PUBLIC KEY-----", r#"if line == "-----BEGIN PRIVATE KEY-----":"#, ""],
        );
    }
}
