// Turns a delta's `order_by` into SQL values that sort from the oldest row to the newest.
import { ProblemError } from "../../../shared/model/problem.ts";
import type { Delta } from "../../../shared/model/project.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { identifier, literal } from "../../platform/sql.ts";
import { cacheKey } from "./cache-key.ts";
import { COMPACT_TIME, inUtc, MONTH, OTHER_MONTHS, OTHER_SHORT_MONTHS } from "./dates.ts";
import { readerByFile } from "./format.ts";
import { inferFormats } from "./format-inference.ts";
import type { LoadedSource } from "./loaded-source.ts";
import { matches } from "./numbers.ts";
import { foldName } from "./settings.ts";

/** Dates with the year last, such as 31-01-2025 or 31012025, do not sort by their first number. */
const YEAR_LAST =
  /^(?!(19|20)\d\d[01]\d)(\d\d?[-_./](\d\d?[-_./])?|[0-3]\d([0-3]\d)?|[1-9][0-3]\d)(19|20)\d\d(?!\d)/;

/** A day before its month's name, or a week before its year. */
const SHORTER_FIRST = new RegExp(
  `^\\d\\d?(?:st|nd|rd|th)?[-_. ]{0,2}((?:${MONTH}|${OTHER_MONTHS}|${OTHER_SHORT_MONTHS})(?!\\p{L})[-_. ]{0,2}\\d*)|^w\\d\\d?[-_. ](\\d\\d)(?!\\d)`,
  "u",
);

/** A day that can be no month, before a month. */
const DAY_THEN_MONTH = /^(?:1[3-9]|[23]\d)[-_.](0\d|1[0-2])(?!\d)/;

/** The longer period that follows the number at `place`, as in 31-Jan-2025, week52_24 or 2025/31.01. */
function longerPeriod(pieces: string[], place: number, yearFirst: boolean): string | undefined {
  const rest = pieces.slice(place).join("");
  const isWeek = /(?<!\p{L})([ck]?w|wk|week)[-_ ]?$/u.test(pieces[place - 1] ?? "");
  if (!yearFirst)
    return SHORTER_FIRST.exec(isWeek ? `w${rest}` : rest)
      ?.slice(1)
      .find(Boolean);
  return isWeek || !/^20\d\d$/.test(pieces[place - 2] ?? "") ? undefined : DAY_THEN_MONTH.exec(rest)?.[1];
}

/** A name whose numbers are any whole date and then a time such as 11AM or 01-30-00 PM. */
const TWELVE_HOUR =
  /^\D*(\d{4}[-_.]?\d\d[-_.]?\d\d)?\D*(1[0-2]|0?\d)(?:[-_.:]?[0-5]\d){0,2}[-_. ]?([ap])m(?!\p{L})/u;

/** Whether two names are times of one day that may not sort by their numbers, as 01PM follows both 11AM and 12PM. */
function straddleTwelve(names: string[]): boolean {
  const [one, other] = names.map((name) => TWELVE_HOUR.exec(foldName(name)));
  if (!one || !other || one[1] !== other[1]) return false;
  return one[3] !== other[3] || (one[2] === "12") !== (other[2] === "12");
}

const unordered = (one: string, other: string): ProblemError =>
  new ProblemError({
    code: "delta_order",
    message: `The names ${one} and ${other} do not show which was delivered first.`,
    remedy:
      "Name the files by year, month and day, as in labs_2025-01-31.csv, or order the delta by a column.",
    file: one,
  });

/** Compares the first numbers in which two names differ. Words, such as jan and feb, have no order to go by. */
function compareNames(one: string, other: string): number {
  const [a, b] = [one, other].map((name) => foldName(name).split(/(\d+)/)) as [string[], string[]];
  // The pieces at odd places are the numbers.
  const place = a.findIndex((piece, at) =>
    at % 2 ? BigInt(piece) !== BigInt(b[at] ?? -1) : piece !== b[at],
  );
  const yearFirst = a.slice(0, place).some((piece) => /^(19|20)\d\d/.test(piece));
  const yearLast = [a, b].some((pieces) => YEAR_LAST.test(pieces.slice(place).join("")));
  // As numbers, 2025-02 would come before 20250115.
  const [ours = "", theirs = ""] = [a[place], b[place]];
  const mixed =
    ours.length !== theirs.length && [ours, theirs].every((piece) => /^20\d\d(\d\d)*$/.test(piece));
  const samePeriod = longerPeriod(a, place, yearFirst) === longerPeriod(b, place, yearFirst);
  if (place % 2 === 1 && !mixed && !straddleTwelve([one, other]) && samePeriod && (yearFirst || !yearLast))
    return BigInt(a[place] as string) < BigInt(b[place] ?? -1) ? -1 : 1;
  throw unordered(one, other);
}

const SHORT_DATE = /(?<!\d[-_.]?)(\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?!\d)/;

/** The day that each name gives if its two-digit year, month and day are at these places, or null if one gives none. */
function daysAs(names: string[], places: number[]): number[] | null {
  const days = names.map((name) => {
    const [year, month, day] = places.map((place) => SHORT_DATE.exec(name)?.[place]);
    return Date.parse(`20${year}-${month}-${day}T00:00Z`);
  });
  return days.some(Number.isNaN) ? null : days;
}

const span = (numbers: number[] | null): number =>
  numbers ? Math.max(...numbers) - Math.min(...numbers) : Infinity;

/** 31-01-25 sorts after 01-02-25. Such names are refused if they lie closer together with the year last than with it first. */
function refuseShortYearLast(sorted: string[]): void {
  const names = sorted.filter((name) => SHORT_DATE.test(name));
  for (const days of [daysAs(names, [3, 2, 1]), daysAs(names, [3, 1, 2])]) {
    if (!days || span(days) >= span(daysAs(names, [1, 2, 3]))) continue;
    const place = days.findIndex((day, at) => day > (days[at + 1] ?? Infinity));
    if (place >= 0) throw unordered(names[place] as string, names[place + 1] as string);
  }
}

const MONTH_AND_YEAR = /(?<!\d[-_./]?)(0[1-9]|1[0-2]|[1-9](?=[-_.]))[-_.]?([23]\d)(?![-_.]?\d)/;

/** 1224 sorts after 0125. Such names are refused if they lie closer together as months than as numbers. */
function refuseMonthFirst(sorted: string[]): void {
  const dated = sorted.flatMap((name) => {
    const [, month, year] = MONTH_AND_YEAR.exec(name) ?? [];
    return year ? { name, months: Number(year) * 12 + Number(month), number: Number(month + year) } : [];
  });
  // Beside a whole year or a serial number, the digits are more likely a month and a day.
  if (dated.some(({ name }) => /\d{3}/.test(name.replace(MONTH_AND_YEAR, "")))) return;
  if (span(dated.map(({ months }) => months)) >= span(dated.map(({ number }) => number))) return;
  for (const [place, { name, months }] of dated.entries()) {
    const next = dated[place + 1];
    if (next && months > next.months) throw unordered(name, next.name);
  }
}

function fileOrder(names: string[]): string {
  const sorted = names.toSorted(compareNames);
  refuseShortYearLast(sorted);
  refuseMonthFirst(sorted);
  return `list_position([${sorted.map(literal)}]::VARCHAR[], _file)`;
}

const WHOLE = "-?\\d{1,38}(\\.0+)?";
const COMPACT_YEAR_LAST = "(0?[1-9]|[1-3]\\d)(0[1-9]|[1-3]\\d)20[0-3]\\d";

/** SQL for a column's times as instants, whether or not the environment has a zone. */
export async function instantOf(
  context: QueryContext,
  label: string,
  all: LoadedSource,
  name: string,
): Promise<string> {
  const zoned = { ...context, timeZone: context.timeZone ?? "UTC" };
  const column = { label, name, key: all.key, sql: all.sql, settings: all.fileSettings };
  const read = readerByFile(await inferFormats(zoned, column, "datetime"), "datetime");
  return inUtc(identifier(name), read(identifier(name)));
}

type Cell = { file: string; row: number; value: string };

async function columnOrder(
  context: QueryContext,
  label: string,
  all: LoadedSource,
  name: string,
): Promise<string> {
  const value = identifier(name);
  const firstWhere = async (condition: string): Promise<Cell | null> => {
    const query = (
      rows: string,
    ): string => `SELECT _file AS file, _row AS "row", ${value} AS value FROM ${rows}
      WHERE ${value} IS NOT NULL AND ${condition} ORDER BY _n LIMIT 1`;
    const entry = await context.cache.entry(await cacheKey(context, all.key, query("rows")), () =>
      context.db.all<Cell>(query(all.sql)),
    );
    return entry.facts[0] ?? null;
  };
  const allMatch = async (pattern: string): Promise<boolean> =>
    !(await firstWhere(`NOT ${matches(value, pattern)}`));
  if (await allMatch(COMPACT_TIME)) return `rpad(${value}, 14, '0')`;
  if ((await allMatch(WHOLE)) && !(await allMatch(COMPACT_YEAR_LAST))) return `${value}::HUGEINT`;
  // SQL Server writes row versions and log positions in hexadecimal.
  if (await allMatch("0x[\\dA-Fa-f]{1,32}")) return `lpad(upper(${value}[3:]), 32, '0')`;
  const time = await instantOf(context, label, all, name);
  const notTime = `(${time}) IS NULL`;
  const other =
    (await firstWhere(`${notTime} AND NOT ${matches(value, WHOLE)}`)) ?? (await firstWhere(notTime));
  if (!other) return time;
  const { file } = other;
  const { line } = await context.db.one<{ line: number }>(
    `SELECT _line AS line FROM ${all.lines} WHERE _file = ${literal(file)} AND _row = ${other.row}`,
  );
  throw new ProblemError({
    code: "delta_order",
    message: `${file} line ${line}, column '${name}': '${other.value}' cannot order the delta, which takes a column of whole numbers or of dates and times.`,
    remedy: "Correct the value, or change the delta's `order_by`.",
    file,
    line,
    column: name,
    value: other.value,
  });
}

export async function orderValues(
  context: QueryContext,
  label: string,
  all: LoadedSource,
  { key, orderBy }: Delta,
): Promise<string[]> {
  const values: string[] = [];
  for (const name of orderBy) {
    if (name === "_file") values.push(fileOrder(Object.keys(all.fileSettings)));
    else if (name !== "_row") values.push(await columnOrder(context, label, all, name));
    else if (orderBy.slice(0, values.length).includes("_file")) values.push(name);
    // Row numbers of different files show no order, so the last rows of two files stay tied.
    else values.push(`_row = max(_row) OVER (PARTITION BY ${["_file", ...key.map(identifier), ...values]})`);
  }
  return values;
}
