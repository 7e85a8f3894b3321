//! `reigner search`.

use std::io;
use std::path::PathBuf;

use anyhow::Context;
use console::style;
use reigner::Hits;
use reigner_core::files::read_text;

use crate::flags::{Common, ScopeFlag};
use crate::output::{self, Exit, inert, one_line, short_path};

#[derive(clap::Args)]
pub struct Flags {
    /// Words to look for; nothing in them is query syntax
    #[arg(required_unless_present = "queries", conflicts_with = "queries")]
    query: Vec<String>,
    /// Run each line of this file that is not blank as a query
    #[arg(long, value_name = "FILE")]
    queries: Option<PathBuf>,
    /// How many hits to show
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..=100))]
    top_k: u8,
    #[command(flatten)]
    scope: ScopeFlag,
}

pub fn run(flags: Flags, common: &Common) -> anyhow::Result<Exit> {
    let text = match &flags.queries {
        Some(path) => {
            read_text(path).map_err(|error| output::usage(format!("{}: {error}", path.display())))?
        }
        None => flags.query.join(" ").replace('\n', " "),
    };
    if text.trim().is_empty() {
        return Err(output::usage("the query is empty"));
    }
    let searcher = common.project()?.searcher()?.within(&flags.scope.globs)?;
    for (number, query) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        let hits = searcher.search(query, flags.top_k.into());
        let hits = match &flags.queries {
            Some(path) => hits.with_context(|| format!("{}:{number}", path.display()))?,
            None => hits?,
        };
        if common.json {
            output::json(&hits)?;
            continue;
        }
        if flags.queries.is_some() {
            output::line(style(format!("› {}", one_line(query))).bold())?;
        }
        show(&hits)?;
    }
    Ok(Exit::Done)
}

fn show(found: &Hits) -> io::Result<()> {
    if found.hits.is_empty() {
        output::status(found.note.as_deref().unwrap_or("nothing matches"));
        found.unread.iter().for_each(|note| output::status(note));
    }
    for (rank, hit) in (1..).zip(&found.hits) {
        let page = hit.page.map(|page| format!(", page {page}")).unwrap_or_default();
        let label = hit.page_label.as_ref().filter(|label| label.parse().ok() != hit.page);
        let label = label.map(|label| format!(" (printed {})", one_line(label))).unwrap_or_default();
        let place = style(format!("{rank}. {}{page}{label}", short_path(&hit.source))).bold();
        output::line(format_args!("{place}  {}", style(one_line(&hit.headings.join(" › "))).cyan()))?;
        inert(hit.snippet.trim_start_matches('\n'))
            .lines()
            .try_for_each(|line| output::line(format!("   {line}").trim_end()))?;
        output::line("")?;
    }
    Ok(())
}
