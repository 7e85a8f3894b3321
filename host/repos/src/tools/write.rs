//! `fs_write`: replaces a text file in one step.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use cap_std::fs::{OpenOptions, Permissions};
use reigner_core::Failure;
use reigner_core::protected::{Use, reserved_name};
use reigner_core::tool::{FileAccess, ToolSpec, arguments};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Repos;
use crate::place::Place;
use crate::text::Text;

#[derive(Deserialize)]
struct Args {
    path: String,
    content: String,
}

pub(super) fn spec() -> ToolSpec {
    let properties = json!({
        "path": { "type": "string", "minLength": 1 },
        "content": { "type": "string", "description": "The whole of the new file." },
    });
    let description =
        "Create a text file, with its folders, or replace one whole. It can no longer be cited.";
    let spec = super::spec("fs_write", description, properties, &["path", "content"]);
    ToolSpec { readonly: false, cache: false, file_access: Some(FileAccess::Write), ..spec }
}

pub(super) fn run(repos: &Repos, args: Value) -> Result<Value, Failure> {
    let Args { path, mut content } = arguments(args)?;
    let place = repos.place(&path)?;
    let existing = match place.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        other => Some(other.map_err(|error| place.failure(&error))?),
    };
    if path.ends_with('/') || existing.as_ref().is_some_and(|existing| existing.is_dir()) {
        return Err(Failure::InvalidInput(format!("`{path}` is a folder; give the path of a file")));
    }
    let denied = |cause: String| Failure::Denied(format!("`{path}` {cause}; ask the user to change it"));
    let reserved = reserved_name(&path, Use::Write).or(reserved_name(&place.name(), Use::Write));
    let conflict = repos.protected.conflict(&place.full(), Use::Write);
    if let Some(what) = conflict.map(ToString::to_string).or(reserved.map(|name| format!("any `{name}`"))) {
        return Err(denied(format!("is protected: no tool may write {what}")));
    }
    let permissions = existing.map(|existing| existing.permissions());
    if let Some(permissions) = &permissions {
        // What cannot be read is not replaced. `fs_read` hides line endings, so the model cannot keep them.
        if Text::open(&place)?.is_crlf() && !content.contains('\r') {
            content = content.replace('\n', "\r\n");
        }
        if permissions.readonly() {
            return Err(denied("is read-only".to_owned()));
        }
    }
    let created = permissions.is_none();
    replace(&place, content.as_bytes(), permissions).map_err(|error| place.failure(&error))?;
    Ok(json!({ "path": repos.proper_name(&place), "bytes_written": content.len(), "created": created }))
}

/// A reader, or a kill, sees the old content or the new.
fn replace(place: &Place<'_>, content: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let dir = &place.root.dir;
    let folder = place.below.parent().unwrap_or(Path::new(""));
    dir.create_dir_all(folder)?;
    // The name is a secret one, so a draft that a kill leaves behind is never served or cited.
    let draft = folder.join(format!(".reigner-{}.draft", uuid::Uuid::new_v4().simple()));
    let mut file = dir.open_with(&draft, OpenOptions::new().write(true).create_new(true))?;
    let filled = permissions
        .map_or(Ok(()), |permissions| file.set_permissions(permissions))
        .and_then(|()| file.write_all(content))
        .and_then(|()| file.sync_all());
    drop(file);
    filled.and_then(|()| dir.rename(&draft, dir, &place.below)).inspect_err(|_| _ = dir.remove_file(&draft))
}
