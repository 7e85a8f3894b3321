//! Paths below the library's root, which have forward slashes on every platform.

use reigner_core::Input;

use crate::Error;

/// With its dot.
pub fn suffix(path: &str) -> Option<&str> {
    let name = path.rsplit('/').next()?;
    name.rfind('.').map(|at| &name[at..])
}

/// Tidies a path that a model wrote, and refuses one that is absolute, climbs or names a dot-folder.
pub fn clean(path: &str) -> Result<String, Error> {
    let parts: Vec<&str> = path.split(['/', '\\']).filter(|part| !["", "."].contains(part)).collect();
    let hidden = |part: &&str| part.starts_with('.') || part.contains('\0');
    if path.starts_with(['/', '\\']) || parts.iter().any(hidden) {
        return Err(Error::Missing(
            Input::Path,
            format!(
                "`{}` is outside the library. Give a relative path such as a search hit's `path`, \
             with no part that starts with a dot.",
                path.escape_debug()
            ),
        ));
    }
    Ok(parts.join("/"))
}

/// Names for a message, which stays short however many there are.
pub fn short_list(names: &[String]) -> String {
    const SHOWN: usize = 30;
    match names.len() {
        0 => "nothing".to_owned(),
        count if count <= SHOWN => names.join(", "),
        count => format!("{}, and {} more", names[..SHOWN].join(", "), count - SHOWN),
    }
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// Whether an entity's file `name` holds fields and not prose.
pub fn is_json(name: &str) -> bool {
    suffix(name).is_some_and(|suffix| suffix.eq_ignore_ascii_case(".json"))
}

/// Parts `path` into the id of an entity, which has `depth` parts, and the name of a file in it.
pub fn split(path: &str, depth: usize) -> Option<(&str, &str)> {
    let (at, _) = path.match_indices('/').nth(depth - 1)?;
    Some((&path[..at], &path[at + 1..]))
}
