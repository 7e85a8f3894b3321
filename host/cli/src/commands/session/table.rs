//! `session list` and `session tree`.

use std::cmp::Reverse;

use console::{Term, style, truncate_str};
use reigner::SessionMeta;
use serde_json::json;

use super::store;
use crate::flags::Common;
use crate::output::{self, Exit, cost_or_unpriced, count, one_line};

const SHORT_ID: usize = 8;
const MIN_TITLE_WIDTH: usize = 16;

pub fn list(common: &Common) -> anyhow::Result<Exit> {
    let mut sessions = store(common)?.list()?;
    if common.json {
        output::json(&sessions)?;
        return Ok(Exit::Done);
    }
    if sessions.is_empty() {
        output::line("No sessions yet.")?;
        return Ok(Exit::Done);
    }
    // A terminal gets as much of each id as tells them all apart; a script gets the whole.
    let columns = Term::stdout().size_checked().map(|(_, columns)| usize::from(columns));
    let longest = sessions.iter().map(|meta| meta.session_id.len()).max().unwrap_or(0);
    let width = if columns.is_some() { distinct_length(&sessions) } else { longest.max(2) };
    sessions.sort_by_key(|meta| Reverse(meta.last_updated));

    let head =
        format!("{:width$}  {:16}  {:>6}  {:>9}  {:>9}  ", "ID", "UPDATED (UTC)", "ROUNDS", "TOKENS", "COST");
    let room = columns.map(|columns| columns.saturating_sub(head.len()).max(MIN_TITLE_WIDTH));
    let mut lines = vec![style(format!("{head}TITLE")).bold().to_string()];
    lines.extend(sessions.iter().map(|meta| {
        let title = format!("{}{}", if meta.parent_id.is_some() { "↳ " } else { "" }, title(meta));
        format!(
            "{:width$.width$}  {}  {:>6}  {:>9}  {:>9}  {}",
            meta.session_id,
            meta.last_updated.format("%Y-%m-%d %H:%M"),
            meta.round_count,
            meta.usage.total,
            cost_or_unpriced(meta.cost_usd),
            room.map_or(title.as_str().into(), |room| truncate_str(&title, room, "…")),
        )
    }));
    output::line(lines.join("\n"))?;
    Ok(Exit::Done)
}

/// How much of each id tells them all apart. `sessions` must be in the order of their ids.
fn distinct_length(sessions: &[SessionMeta]) -> usize {
    let shared = sessions.windows(2).map(|pair| {
        pair[0].session_id.bytes().zip(pair[1].session_id.bytes()).take_while(|(a, b)| a == b).count()
    });
    shared.map(|length| length + 1).fold(SHORT_ID, usize::max)
}

fn title(meta: &SessionMeta) -> String {
    let title = one_line(meta.title.as_deref().unwrap_or("(no question yet)"));
    if meta.damaged.is_some() { format!("(damaged) {title}") } else { title }
}

pub fn tree(id: &str, common: &Common) -> anyhow::Result<Exit> {
    let store = store(common)?;
    let id = store.resolve(id)?;
    let family = store.tree(&id)?;
    if common.json { output::json_text(&nested(&family, &id)) } else { output::line(drawn(&family, &id)) }?;
    Ok(Exit::Done)
}

/// Written without recursion, as a chain of forks can be any length.
fn nested(family: &[(usize, SessionMeta)], marked: &str) -> String {
    let mut text = String::new();
    for (index, (depth, meta)) in family.iter().enumerate() {
        text += &format!(
            r#"{{"session_id":{},"title":{},"parent_id":{},"marked":{},"children":["#,
            json!(meta.session_id),
            json!(meta.title),
            json!(meta.parent_id),
            meta.session_id == marked,
        );
        match family.get(index + 1) {
            Some((next, _)) if next > depth => {}
            Some((next, _)) => text += &("]}".repeat(depth - next + 1) + ","),
            None => text += &"]}".repeat(depth + 1),
        }
    }
    text
}

fn drawn(family: &[(usize, SessionMeta)], marked: &str) -> String {
    // From the bottom up, so that each line knows at which depths a sibling is still to come.
    let mut lines = Vec::new();
    let mut continues = Vec::new();
    for (depth, meta) in family.iter().rev() {
        continues.resize(depth + 1, false);
        let branches = (1..=*depth).map(|level| match (level == *depth, continues[level]) {
            (true, true) => "├─ ",
            (true, false) => "└─ ",
            (false, true) => "│  ",
            (false, false) => "   ",
        });
        let rounds = match meta.inherited {
            Some(inherited) => {
                format!("{}, {} inherited", count(meta.round_count, "round"), inherited.round_count)
            }
            None => count(meta.round_count, "round"),
        };
        let title = title(meta);
        let line = format!("{}  {} ({rounds})", meta.session_id, truncate_str(&title, 40, "…"));
        let line =
            if meta.session_id == marked { style(format!("{line} ←")).bold().to_string() } else { line };
        lines.push(branches.collect::<String>() + &line);
        continues[*depth] = true;
    }
    lines.reverse();
    lines.join("\n")
}
