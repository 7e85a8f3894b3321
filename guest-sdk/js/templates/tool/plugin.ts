// Each exported function is a tool. The model sees its name, its doc comment and its parameters' types.

import { InvalidInput } from "reigner-sdk";

/**
 * Count the working days (Monday to Friday) between two dates, inclusive.
 * @param start The first day, such as 2026-01-05.
 * @param end The last day, such as 2026-01-30.
 * @readonly
 */
export function working_days(start: string, end: string): { days: number } {
  const first = dayNumber(start);
  const last = dayNumber(end);
  if (last < first) throw new InvalidInput(`end (${end}) is before start (${start})`);
  return { days: workingDaysBefore(last + 1) - workingDaysBefore(first) };
}

/** Days since Monday 5 January 1970. */
function dayNumber(date: string): number {
  const parsed = new Date(date);
  if (Number.isNaN(parsed.getTime()) || parsed.toISOString().slice(0, 10) !== date) {
    throw new InvalidInput(`\`${date}\` is not a date. Write it as YYYY-MM-DD.`);
  }
  return parsed.getTime() / 86_400_000 - 4;
}

function workingDaysBefore(day: number): number {
  const weeks = Math.floor(day / 7);
  return weeks * 5 + Math.min(day - weeks * 7, 5);
}
