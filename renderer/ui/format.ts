import { formatCount } from "../../shared/format.ts";

export { formatCount, formatDuration, plural } from "../../shared/format.ts";

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const INSTANT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const RELATIVE = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

/** Exact up to 99,999, then as 1.2M: for where space is short. */
export function formatCompact(count: number): string {
  return count < 100_000 ? formatCount(count) : COMPACT.format(count);
}

export function formatInstant(iso: string): string {
  return INSTANT.format(new Date(iso));
}

export function formatAgo(iso: string, now = Date.now()): string {
  const minutes = Math.floor((now - Date.parse(iso)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return RELATIVE.format(-minutes, "minute");
  const hours = Math.floor(minutes / 60);
  return hours < 24 ? RELATIVE.format(-hours, "hour") : RELATIVE.format(-Math.floor(hours / 24), "day");
}

export function ifKnown(value: number | null, format: (value: number) => string): string | null {
  return value === null ? null : format(value);
}
