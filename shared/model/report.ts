import type { Coverage } from "./unmapped.ts";

export const SEXES = ["Female", "Male", "Other or unknown"] as const;

/** A masked count is null. */
export type Pictures<Count = number> = {
  people: Count;
  /** By age at the end of observation: `from` is 0, 10 … 90, or null where there is no such age. */
  ages: { from: number | null; sex: (typeof SEXES)[number]; people: Count }[];
  years: { domain: string; year: number; rows: Count; people: Count }[];
  concepts: { domain: string; id: number; name: string | null; rows: Count; people: Count }[];
  coverage: Coverage<Count>[];
};

/** The report hides counts below this, and values that fewer people share. */
export const SMALLEST_CELL = 10;

/** A share, never rounded to none or all. */
export function percent(part: number, whole: number): string {
  const share = whole > 0 ? Math.round((part * 1000) / whole) / 10 : 0;
  if (share === 0 && part > 0) return "<0.1%";
  return share === 100 && part < whole ? ">99.9%" : `${share}%`;
}
