//! Which of a repository's tags are versions, and which of those are newer.

use semver::{BuildMetadata, Version};

/// The tags that name releases, oldest first. `1.2.0` and `v1.2.0` do. Tags such as `1.2` usually follow a release
/// that has a full tag too, so they count only in a repository that has no full one.
fn releases(tags: &[String]) -> Vec<(Version, &String)> {
    let read = |parse: fn(&str) -> Option<Version>| -> Vec<_> {
        tags.iter().filter_map(|tag| Some((parse(tag)?, tag))).collect()
    };
    let mut releases = read(full);
    if releases.is_empty() {
        releases = read(partial);
    }
    releases.sort();
    releases
}

/// The tag to show for a repository: its highest stable release, or else its highest release, `latest` or its last tag.
pub fn newest(tags: &[String]) -> Option<&String> {
    let releases = releases(tags);
    let release = releases.iter().rfind(|(version, _)| version.pre.is_empty()).or(releases.last());
    release.map(|(_, tag)| *tag).or_else(|| tags.iter().find(|tag| *tag == "latest")).or(tags.last())
}

/// The releases after the one that was pinned as `tag` and calls itself `version`, oldest first. Pre-releases count only
/// if that is one too.
pub fn newer(tags: &[String], tag: Option<&str>, version: &str) -> Vec<String> {
    let declared = || full(version).or_else(|| partial(version)).max(tag.and_then(partial));
    let Some(current) = tag.and_then(full).or_else(declared) else { return Vec::new() };
    let is_newer =
        |version: &Version| *version > current && (version.pre.is_empty() || !current.pre.is_empty());
    releases(tags).into_iter().filter(|(version, _)| is_newer(version)).map(|(_, tag)| tag.clone()).collect()
}

/// A tag cannot hold `+`, so publishers write `_` for it.
fn full(text: &str) -> Option<Version> {
    let version = Version::parse(&text.trim_start_matches(['v', 'V']).replace('_', "+")).ok()?;
    Some(Version { build: BuildMetadata::EMPTY, ..version })
}

fn partial(text: &str) -> Option<Version> {
    full(&format!("{text}.0")).or_else(|| full(&format!("{text}.0.0")))
}
