//! A tool. Its doc comment and signature are what the model sees.

use chrono::{Datelike, NaiveDate, Weekday};
use reigner_sdk::{Failure, Result};
use serde::Serialize;

#[derive(Serialize)]
struct Days {
    days: usize,
}

/// Count the working days, Monday to Friday, between two dates, inclusive.
///
/// # Arguments
///
/// * `start` - The first day, such as 2025-03-03.
/// * `end` - The last day.
#[reigner_sdk::tool(readonly)]
fn working_days(start: NaiveDate, end: NaiveDate) -> Result<Days> {
    if end < start {
        return Err(Failure::InvalidInput(format!("`end` ({end}) is before `start` ({start})")));
    }
    let dates = start.iter_days().take_while(|date| *date <= end);
    Ok(Days { days: dates.filter(|date| !matches!(date.weekday(), Weekday::Sat | Weekday::Sun)).count() })
}

reigner_sdk::export_tools!(working_days);
