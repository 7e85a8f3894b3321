//! A signing key's password: from COSIGN_PASSWORD, else typed unseen on a terminal, else none.

use std::env::VarError;
use std::io;
use std::path::Path;

use console::Term;

use crate::output;
use crate::prompt::is_attended;

/// The password of the key in `file`.
pub fn existing(file: &Path) -> io::Result<String> {
    match from_environment()? {
        Some(password) => Ok(password),
        None if is_attended() => ask(&format!("Password for {}:", output::one_line(&file.to_string_lossy()))),
        None => Ok(String::new()),
    }
}

/// A password for a new key.
pub fn new() -> io::Result<String> {
    match from_environment()? {
        Some(password) => Ok(password),
        None if is_attended() => loop {
            let password = ask("Password for the new key:")?;
            if password == ask("The same again:")? {
                return Ok(password);
            }
            output::warning("the two differ");
        },
        None => Ok(String::new()),
    }
}

/// An empty value counts, as it does for cosign.
fn from_environment() -> io::Result<Option<String>> {
    match std::env::var("COSIGN_PASSWORD") {
        Ok(password) => Ok(Some(password)),
        Err(VarError::NotPresent) => Ok(None),
        // The error itself would print the value.
        Err(VarError::NotUnicode(_)) => Err(io::Error::other("COSIGN_PASSWORD is not UTF-8")),
    }
}

fn ask(prompt: &str) -> io::Result<String> {
    let terminal = Term::stderr();
    output::BARS.suspend(|| {
        terminal.write_str(&format!("{prompt} "))?;
        terminal.read_secure_line()
    })
}
