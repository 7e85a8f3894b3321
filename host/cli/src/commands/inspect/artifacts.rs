//! `reigner inspect artifacts`.

use std::io;
use std::path::Path;

use reigner::{Error, Project};
use reigner_core::suggest;
use reigner_library::{Artifact, Library, Manifest};
use serde::Serialize;
use serde_json::json;

use crate::flags::Common;
use crate::layout::{self, Tree};
use crate::output::{self, Exit, count, short_path};

#[derive(Serialize)]
struct EntityReport {
    /// Its folder in the library.
    id: String,
    manifest: Option<Manifest>,
    artifacts: Vec<Artifact>,
}

pub fn run(project: &Project, entity: Option<&str>, common: &Common) -> anyhow::Result<Exit> {
    if project.config().tools.artifacts.is_none() {
        return super::not_configured("tools.artifacts", "root", common);
    }
    let root = project.library_place();
    let library = project.library()?;
    match entity.map(|id| entities_at(&library, id)).transpose()? {
        Some(found) if common.json => {
            output::json(&json!({ "configured": true, "root": root, "entities": found }))?;
        }
        Some(found) => found.iter().try_for_each(show_entity)?,
        None if common.json => {
            let ids: Vec<_> = library.entities()?.into_iter().map(|id| json!({ "id": id })).collect();
            output::json(&json!({ "configured": true, "root": root, "entities": ids }))?;
        }
        None => show_library(&short_path(&root), &library.entities()?)?,
    }
    Ok(Exit::Done)
}

/// The entity `wanted`, or those below it if it is only the first folders of an id.
fn entities_at(library: &Library, wanted: &str) -> Result<Vec<EntityReport>, Error> {
    let ids = library.entities()?;
    let mut found = Vec::new();
    for id in ids.iter().filter(|id| !wanted.is_empty() && Path::new(id).starts_with(wanted)) {
        let manifest = library.reader.manifest(id)?;
        found.push(EntityReport { id: id.clone(), manifest, artifacts: library.artifacts(id)? });
    }
    if found.is_empty() {
        let advice = match suggest::nearest(wanted, ids.iter().map(String::as_str)) {
            Some(id) => format!("Did you mean `{id}`?"),
            None => "`reigner inspect artifacts` lists them.".to_owned(),
        };
        return Err(Error::Usage(format!("the library has no entity `{wanted}`. {advice}")));
    }
    Ok(found)
}

fn show_library(root: &str, ids: &[String]) -> io::Result<()> {
    if ids.is_empty() {
        layout::paragraph(&format!("no entities in {root}"))?;
        return layout::paragraph("hint: put documents in library/raw, and run `reigner ingest`.");
    }
    let mut tree = Tree::default();
    ids.iter().for_each(|id| tree.add(id, ""));
    tree.print(root)?;
    output::line("")?;
    layout::paragraph(&format!("{}. To see inside one, add --entity {}", count(ids.len(), "entity"), ids[0]))
}

fn show_entity(entity: &EntityReport) -> io::Result<()> {
    let mut tree = Tree::default();
    for artifact in &entity.artifacts {
        let note = match artifact.chars {
            None => "(cannot be read)".to_owned(),
            Some(_) if !artifact.fields.is_empty() => format!("(fields: {})", artifact.fields.join(", ")),
            Some(chars) => format!("({})", count(chars, "character")),
        };
        tree.add(&artifact.name, &note);
    }
    tree.print(&entity.id)?;
    let Some(manifest) = &entity.manifest else {
        return layout::paragraph(
            "It has no manifest that can be read. `reigner ingest --force` writes one.",
        );
    };
    if let Some(source) = &manifest.source {
        let pages = source.pages.map(|pages| format!(" ({})", count(pages as usize, "page")));
        layout::paragraph(&format!("from: {}{}", short_path(&source.file), pages.unwrap_or_default()))?;
        source.warnings.iter().try_for_each(|warning| layout::paragraph(&format!("warning: {warning}")))?;
    }
    layout::paragraph(&format!("written: {}", manifest.written_at))?;
    show_traces(entity)
}

fn show_traces(entity: &EntityReport) -> io::Result<()> {
    let Some(traces) = entity.manifest.as_ref().and_then(|manifest| manifest.traces.as_ref()) else {
        return Ok(());
    };
    for trace in &traces.found {
        let field = format!("{} {} = {}", trace.file, trace.field, trace.value);
        if entity.artifacts.iter().any(|artifact| artifact.traces.contains(trace)) {
            let page = trace.page.map(|page| format!(", page {page}")).unwrap_or_default();
            let line = trace.line.map(|line| format!(", line {line}")).unwrap_or_default();
            layout::paragraph(&format!("traced: {field}{page}{line}: {}", trace.text))?;
        } else {
            layout::paragraph(&format!("no longer traced: {field}: it or source.md has been edited"))?;
        }
    }
    traces.untraced.iter().try_for_each(|it| {
        layout::paragraph(&format!("not traced: {} {} = {}: {}", it.file, it.field, it.value, it.reason))
    })
}
