//! `fs_ls` and `fs_glob`: the names in a folder, and the paths that fit a pattern.

use std::path::Path;

use cap_std::fs::Metadata;
use globset::GlobBuilder;
use reigner_core::Failure;
use reigner_core::tool::{ToolSpec, arguments};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Repos;
use crate::place::{Place, is_top};
use crate::walk::Walk;

const MAX_ITEMS: usize = 200;
const MAX_PATTERN: usize = 1000;

#[derive(Deserialize)]
struct LsArgs {
    path: Option<String>,
    #[serde(default)]
    include_hidden: bool,
}

#[derive(Deserialize)]
struct GlobArgs {
    pattern: String,
    base: Option<String>,
    #[serde(default)]
    include_hidden: bool,
}

pub(super) fn ls_spec() -> ToolSpec {
    let properties = json!({
        "path": { "type": "string", "description": "A folder. Leave it out for the top of the tree." },
        "include_hidden": super::include_hidden(),
    });
    super::spec(
        "fs_ls",
        "List up to 200 files and folders in a folder, less what git ignores.",
        properties,
        &[],
    )
}

pub(super) fn glob_spec() -> ToolSpec {
    let properties = json!({
        "pattern": {
            "type": "string", "minLength": 1, "maxLength": MAX_PATTERN,
            "description": "Such as `**/*.py` or `src/*.{ts,tsx}`. Only `**` crosses folders.",
        },
        "base": { "type": "string", "description": "The folder that the pattern starts in. Default: each root." },
        "include_hidden": super::include_hidden(),
    });
    let description = "Find up to 200 files and folders by a glob pattern, less what git ignores.";
    super::spec("fs_glob", description, properties, &["pattern"])
}

pub(super) fn ls(repos: &Repos, args: Value) -> Result<Value, Failure> {
    let LsArgs { path, include_hidden } = arguments(args)?;
    let path = path.unwrap_or_default();
    let roots = repos.root_names();
    if is_top(&path) && !roots.is_empty() {
        let entries = roots.iter().map(|name| json!({ "name": name, "type": "dir", "size": null }));
        return Ok(capped("entries", entries.collect()));
    }
    let folder = repos.place(&path)?;
    folder.expect_folder()?;
    let found = Walk { include_hidden, max_depth: Some(1) }.run(&folder, |_| true)?;
    let entries = found.iter().filter_map(|found| {
        let target = target(repos, &found.place)?;
        let (kind, size) = if target.is_dir() { ("dir", None) } else { ("file", Some(target.len())) };
        Some(json!({ "name": found.place.below.file_name()?.to_string_lossy(), "type": kind, "size": size }))
    });
    Ok(capped("entries", entries.take(MAX_ITEMS + 1).collect()))
}

pub(super) fn glob(repos: &Repos, args: Value) -> Result<Value, Failure> {
    let GlobArgs { pattern, base, include_hidden } = arguments(args)?;
    if pattern.starts_with(['/', '\\']) || pattern.split('/').any(|step| step == "..") {
        let message = format!("the pattern `{pattern}` is absolute or has `..`; give one inside a root");
        return Err(Failure::Denied(message));
    }
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
    let mut paths = matching(repos, base.as_deref(), pattern, include_hidden)?;
    // A pattern applies inside each root, but models also start one with a root's name, as they do a path.
    if paths.is_empty()
        && base.as_deref().is_none_or(is_top)
        && let Some((root, rest)) = pattern.split_once('/')
        && repos.root_named(root).is_some()
    {
        paths = matching(repos, Some(root), rest, include_hidden)?;
    }
    Ok(capped("paths", paths))
}

/// Up to one more than the cap.
fn matching(
    repos: &Repos,
    base: Option<&str>,
    pattern: &str,
    include_hidden: bool,
) -> Result<Vec<Value>, Failure> {
    let invalid = |error: globset::Error| Failure::InvalidInput(format!("invalid pattern: {error}"));
    // A set, unlike a lone matcher, reports a pattern that is too complex and does not panic.
    let glob = GlobBuilder::new(pattern).literal_separator(true).build().map_err(invalid)?;
    let glob = globset::GlobSetBuilder::new().add(glob).build().map_err(invalid)?;
    let max_depth = (!pattern.contains("**")).then(|| pattern.split('/').count());
    let mut paths = Vec::new();
    for folder in repos.places(base)? {
        folder.expect_folder()?;
        let found = Walk { include_hidden, max_depth }.run(&folder, |path: &Path| glob.is_match(path))?;
        let shown = found.iter().filter(|found| target(repos, &found.place).is_some());
        paths.extend(shown.map(|found| Value::from(found.place.name())).take(MAX_ITEMS + 1 - paths.len()));
        if paths.len() > MAX_ITEMS {
            break;
        }
    }
    Ok(paths)
}

/// The file or folder that `place` is or links to, if the tools may go there.
fn target(repos: &Repos, place: &Place<'_>) -> Option<Metadata> {
    repos.follow(place, "").ok()?.metadata().ok().filter(|target| target.is_file() || target.is_dir())
}

fn capped(key: &str, mut items: Vec<Value>) -> Value {
    let truncated = items.len() > MAX_ITEMS;
    items.truncate(MAX_ITEMS);
    json!({ key: items, "truncated": truncated, "count": items.len() })
}
