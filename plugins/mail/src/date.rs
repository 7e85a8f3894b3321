//! The day on which a message was sent.

use std::fmt;

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

/// It is shown as `2025-06-03`.
#[derive(Clone, Copy)]
pub struct Date {
    year: u64,
    /// From 0.
    month: usize,
    day: u64,
}

impl Date {
    /// The day in a header such as `Tue, 3 Jun 2025 09:15:00 +0200`, which is the day where the sender was.
    pub fn in_header(header: &str) -> Option<Self> {
        let words: Vec<&str> = header.split([' ', '\t', ',']).filter(|word| !word.is_empty()).collect();
        words.array_windows().find_map(|[day, month, year]| {
            Some(Self {
                year: year.parse().ok().filter(|year| (1000..=9999).contains(year))?,
                month: MONTHS.iter().position(|name| {
                    month.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(&name[..3]))
                })?,
                day: day.parse().ok().filter(|day| (1..=31).contains(day))?,
            })
        })
    }

    pub fn in_words(self) -> String {
        format!("{} {} {}", self.day, MONTHS[self.month], self.year)
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{:02}-{:02}", self.year, self.month + 1, self.day)
    }
}

/// A Windows time, which counts tenths of a microsecond from the start of 1601, as a header would have it.
pub fn header_of(windows_time: u64) -> String {
    let seconds = windows_time / 10_000_000;
    let mut days_left = seconds / 86_400;
    let mut year = 1601_u64;
    let mut month = 0;
    loop {
        let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
        let length = [31, 28 + u64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month];
        let Some(later) = days_left.checked_sub(length) else { break };
        days_left = later;
        month = (month + 1) % 12;
        year += u64::from(month == 0);
    }
    let time = format!("{:02}:{:02}:{:02}", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    format!("{} {} {year} {time} +0000", days_left + 1, &MONTHS[month][..3])
}
