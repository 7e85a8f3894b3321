//! `reigner record`.

use chrono::NaiveDate;
use reigner_core::team::RecordEntry;

use crate::flags::Common;
use crate::output::{self, Exit};

#[derive(clap::Args)]
pub struct Flags {
    /// Only this user's lines, by name or id
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Only the lines from this day on, by UTC
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = day)]
    since: Option<NaiveDate>,
}

pub fn run(flags: &Flags, common: &Common) -> anyhow::Result<Exit> {
    let user = flags.user.as_ref().map(|user| user.trim().to_lowercase());
    let is_wanted = |entry: &RecordEntry| {
        let names =
            [Some(entry.user.as_str()), entry.details.get("user_name").and_then(|name| name.as_str())];
        user.as_ref().is_none_or(|user| names.iter().flatten().any(|name| name.to_lowercase() == *user))
            && flags.since.is_none_or(|since| entry.ts.date_naive() >= since)
    };
    let record = common.project()?.record();
    record.read(&mut |entry| if is_wanted(&entry) { output::json(&entry) } else { Ok(()) })?;
    Ok(Exit::Done)
}

/// The year must have four digits, or `01-02-03` would be a day in the year 1.
fn day(text: &str) -> Result<NaiveDate, &'static str> {
    let day = text.parse().ok().filter(|_| text.trim().find('-') == Some(4));
    day.ok_or("give the year, month and day, as in 2026-01-31")
}
