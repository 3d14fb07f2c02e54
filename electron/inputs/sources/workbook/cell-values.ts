// A workbook stores dates and times as numbers. Only a cell's number format says which they are.
import type { getFormatDateInfo } from "numfmt";

/** `digits` is the width that a format such as 000000 pads a whole number to. */
export type NumberStyle = { date?: boolean; time?: boolean; digits?: number };

const DAY_MS = 86_400_000;
/** Excel keeps this many digits of a number. */
const PRECISION = 15;

/** The formats that a file refers to by number alone (ECMA-376, 18.8.30). From 27 on they are East Asian and Thai. */
function builtInStyle(id: number): NumberStyle {
  const within = (...ranges: [number, number][]): boolean =>
    ranges.some(([first, last]) => id >= first && id <= last);
  return {
    date: within([14, 17], [22, 22], [27, 31], [34, 36], [50, 58], [71, 74], [77, 77], [81, 81]),
    time: within([18, 22], [32, 33], [45, 47], [75, 80]),
  };
}

export function numberStyle(
  id: number,
  pattern: string | undefined,
  dateInfo: typeof getFormatDateInfo,
): NumberStyle {
  if (pattern === undefined) return builtInStyle(id);
  if (/^0{2,}$/.test(pattern)) return { digits: pattern.length };
  const { year, month, day, hours, minutes, seconds } = dateInfo(pattern);
  return { date: year || month || day, time: hours || minutes || seconds };
}

/**
 * Excel counts a 29 February 1900, so the days before it are one off. That day gives null, and so do days before 1900,
 * which programs number differently.
 */
function isoDateTime(serial: number, from1904: boolean): string | null {
  if (!from1904 && (serial < 1 || Math.floor(serial) === 60)) return null;
  const dayZero = from1904 ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, serial < 60 ? 31 : 30);
  const iso = new Date(dayZero + Math.round(serial * DAY_MS)).toJSON() as string | null;
  return iso?.replace("T", " ").replace(/(\.000)?Z$/, "") ?? null;
}

/** The text of a cell that holds a number. `isNumber` is false for a date or a time. */
export function numberText(
  value: number,
  { date, time, digits = 0 }: NumberStyle,
  from1904: boolean,
): { text: string; isNumber: boolean } {
  const moment = date && isoDateTime(value, from1904);
  if (moment) return { text: time ? moment : moment.replace(" 00:00:00", ""), isNumber: false };
  if (time && value >= 0 && value < 1)
    return { text: `${isoDateTime(value, true)}`.slice(11), isNumber: false };
  const rounded = Number(value.toPrecision(PRECISION));
  // A longer id has lost digits. In this form it is recognized as one that Excel rounded.
  if (Math.abs(rounded) >= 10 ** PRECISION)
    return { text: rounded.toExponential().toUpperCase(), isNumber: true };
  const padded = Number.isInteger(rounded) && rounded >= 0;
  return { text: String(rounded).padStart(padded ? digits : 0, "0"), isNumber: true };
}
