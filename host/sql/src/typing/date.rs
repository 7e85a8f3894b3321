//! Reads a cell that is one date: `2024-03-05`, `5 March 2024`, `Mar 5, 2024`, `05.03.2024` or `3/5/24`.

use std::fmt;

use chrono::{Month, NaiveDate, NaiveTime, Weekday};

use super::Readings;

const TIME_FORMATS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];
/// In bytes.
const LONGEST: usize = 50;

/// It displays in the form that SQLite's date functions take, which also sorts as text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment(NaiveDate, Option<NaiveTime>);

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.1.filter(|time| *time != NaiveTime::MIN) {
            Some(time) => write!(f, "{} {time}", self.0),
            None => self.0.fmt(f),
        }
    }
}

pub fn parse(cell: &str) -> Option<Readings<Moment>> {
    if cell.len() > LONGEST || !cell.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let (date, time) = split_time(cell)?;
    let parts = date.split([' ', '/', '-', '.', ',']).filter(|part| !part.is_empty() && *part != "of");
    let mut parts = parts.skip_while(|part| part.parse::<Weekday>().is_ok());
    let (Some(first), Some(second), Some(third), None) =
        (parts.next(), parts.next(), parts.next(), parts.next())
    else {
        return None;
    };
    let moment = |y, m, d| Some(Moment(NaiveDate::from_ymd_opt(year(y)?, month(m)?, day(d)?)?, time));
    let certain = |moment: Option<Moment>| Readings::new(moment, moment);
    let is_word = |part: &str| part.starts_with(char::is_alphabetic);
    if is_word(first) {
        certain(moment(third, first, second))
    } else if first.len() == 4 && first.bytes().all(|byte| byte.is_ascii_digit()) {
        certain(moment(first, second, third))
    } else if is_word(second) {
        certain(moment(third, second, first))
    } else if date.contains('.') {
        // Dots are not used with the month first. A short form such as `1.2.10` is more likely a version.
        certain(moment(third, second, first).filter(|_| third.len() == 4 || date.len() == 8))
    } else {
        Readings::new(moment(third, first, second), moment(third, second, first))
    }
}

fn split_time(cell: &str) -> Option<(&str, Option<NaiveTime>)> {
    let Some(colon) = cell.find(':') else { return Some((cell, None)) };
    let (date, time) = cell.split_at(cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let time = time.trim_end_matches('Z');
    let time = TIME_FORMATS.iter().find_map(|format| NaiveTime::parse_from_str(time, format).ok())?;
    Some((date.trim_end_matches(['T', ' ']), Some(time)))
}

/// Two digits are read as POSIX reads them: 69 is 1969, and 68 is 2068.
fn year(text: &str) -> Option<i32> {
    match (text.len(), text.parse().ok()?) {
        (4, year @ 1000..2200) => Some(year),
        (2, year @ 69..) => Some(1900 + year),
        (2, year) => Some(2000 + year),
        _ => None,
    }
}

fn month(text: &str) -> Option<u32> {
    let name = if text.eq_ignore_ascii_case("sept") { "sep" } else { text };
    text.parse().ok().or_else(|| Some(name.parse::<Month>().ok()?.number_from_month()))
}

fn day(text: &str) -> Option<u32> {
    let digits = ["st", "nd", "rd", "th"].iter().find_map(|ending| text.strip_suffix(ending)).unwrap_or(text);
    digits.parse().ok().filter(|_| digits.len() <= 2)
}
