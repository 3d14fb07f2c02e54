// Decides the format of a text column, file by file, from the settings and from all of its values.
import { extname } from "node:path";
import { ProblemError } from "../../../shared/model/problem.ts";
import type { ReadSettings } from "../../../shared/model/project.ts";
import type { Aggregator } from "../../platform/aggregation.ts";
import { remember } from "../../platform/concurrency.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import type { DateOrder } from "./dates.ts";
import { EMPTY_MARKS, type Format, isDate, type ValueKind } from "./format.ts";
import { countFormats, type FormatCount } from "./format-counts.ts";
import type { Decimal } from "./numbers.ts";
import { setting } from "./refusals.ts";

export type TextColumn = {
  /** What errors call the source. */
  label: string;
  name: string;
  /** The cache key of the rows of `sql`. */
  key: string;
  /** A relation with `_file` and the column. */
  sql: string;
  /** Reads the rows in place of a query of `sql`. */
  aggregate?: Aggregator;
  /** If the rows are grouped, the column that says how many each stands for. */
  uses?: string;
  /** Each file's own settings, by `_file`. */
  settings: Record<string, ReadSettings>;
};

/** The values that one decision is made from. */
type Values = Pick<TextColumn, "label" | "name" | "settings"> & { counts: FormatCount[] };

/** If this many values share a format, a single value in the other format is treated as a typing error. */
const OUTNUMBERS_A_TYPO = 5;
/** A format that fewer than one value in this many shows may be a typing error, so it decides nothing. */
const ONE_IN = 100;
/** Fewer dates than this may all fall in one part of the month by chance. */
const SHOWS_A_PATTERN = 4;

const CHOICES = {
  dmy: { has: "the day first", setting: "date_order: dmy" },
  mdy: { has: "the month first", setting: "date_order: mdy" },
  point: { has: "a decimal point", setting: "decimal: point" },
  comma: { has: "a decimal comma", setting: "decimal: comma" },
};

type Choice = keyof typeof CHOICES;

const total = (counts: FormatCount[]): number => counts.reduce((sum, { count }) => sum + count, 0);
const showing = ({ counts }: Values, shows: FormatCount["shows"]): FormatCount[] =>
  counts.filter((count) => count.shows === shows);

/** Where semicolons separate fields, the comma is usually the decimal mark, and 1.234 may be over a thousand. */
const doubtsPoints = (settings: ReadSettings | undefined): boolean => settings?.delimiter === ";";

function refusal({ label, name }: Values, value: string, what: string, settings: string[]): ProblemError {
  const message = `${label}, column '${name}': '${value}' ${what}`;
  const remedy = `Set ${setting(label, settings.map((text) => `\`${text}\``).join(" or "))}.`;
  return new ProblemError({ code: "ambiguous_spelling", message, remedy, file: label, column: name, value });
}

const settingsFor = (choices: Choice[]): string[] => choices.map((choice) => CHOICES[choice].setting);

/** The format that the values show, if any. Values that show both are refused. */
function shown<One extends Choice>(values: Values, [one, other]: [One, One]): One | undefined {
  const count = (choice: One): number => total(showing(values, choice));
  const [most, fewest]: [One, One] = count(other) > count(one) ? [other, one] : [one, other];
  const [usual, odd] = [showing(values, most)[0], showing(values, fewest)[0]];
  if (!usual) return undefined;
  if (!odd || (count(fewest) === 1 && count(most) >= OUTNUMBERS_A_TYPO)) return most;
  const what = `has ${CHOICES[fewest].has} but '${usual.example}' has ${CHOICES[most].has}, so the column is ambiguous.`;
  throw refusal(values, odd.example, what, settingsFor([one, other]));
}

/** Refuses the `open` values, which could have either format, unless enough values in `proof` settle it. */
function requireProof(
  values: Values,
  open: FormatCount[],
  proof: FormatCount[],
  question: string,
  choices: Choice[],
): void {
  if (!open[0] || total(proof) * ONE_IN >= total(proof) + total(open)) return;
  const who = proof[0]
    ? `fewer than one value in a hundred (such as '${proof[0].example}') shows`
    : "no value shows";
  throw refusal(values, open[0].example, `is ambiguous: ${who} whether ${question}.`, settingsFor(choices));
}

function decideOrder(values: Values): DateOrder {
  const order = shown(values, ["dmy", "mdy"]) ?? "dmy";
  // Dates with dots and dates with slashes come from different programs, and say nothing of each other.
  for (const dotted of order === "dmy" ? [false] : [false, true]) {
    const alike = (shows: FormatCount["shows"]): FormatCount[] =>
      showing(values, shows).filter((count) => count.dotted === dotted);
    requireProof(values, alike("both"), alike(order), "the day or the month comes first", ["dmy", "mdy"]);
  }
  return order;
}

function decideDecimal(values: Values): Decimal {
  const decimal = shown(values, ["point", "comma"]) ?? "point";
  const open = showing(values, "both").filter(
    ({ dotted, file }) => !dotted || decimal === "comma" || doubtsPoints(values.settings[file]),
  );
  const question = "the mark is a decimal one or separates thousands";
  requireProof(values, open, showing(values, decimal), question, ["point", "comma"]);
  return decimal;
}

/**
 * Files with one separator are decided together, since one may show what another leaves open. Another separator or
 * kind of file means another program. If the files show different formats, each is decided alone.
 */
function decideByFile<Decision>(
  values: Values,
  [one, other]: [Choice, Choice],
  decide: (values: Values) => Decision,
): (file: string) => Decision {
  const filesShowing = (choice: Choice): Set<string> =>
    new Set(showing(values, choice).map(({ file }) => file));
  const [ones, others] = [filesShowing(one), filesShowing(other)];
  const differ = ones.size > 0 && others.size > 0 && ones.isDisjointFrom(others);
  const groupOf = (file: string): string =>
    differ ? file : (values.settings[file]?.delimiter ?? extname(file));
  const groups = Map.groupBy(values.counts, ({ file }) => groupOf(file));
  const decided = new Map<string, Decision>();
  return (file) => {
    const label = groups.size > 1 ? file : values.label;
    const counts = groups.get(groupOf(file)) ?? [];
    return remember(decided, groupOf(file), () => decide({ ...values, label, counts }));
  };
}

/** A few dates with no century are problem rows, but a column made of them needs the setting. */
function refuseShortYears(values: Values, short: FormatCount[]): void {
  if (!short[0] || total(short) <= Math.max(1, total(values.counts) / 2)) return;
  const what = "is ambiguous: a year of two digits does not show its century.";
  throw refusal(values, short[0].example, what, ["two_digit_years_from: 1930"]);
}

/**
 * A spreadsheet that opens dates of the other order converts those up to the 12th, with day and month swapped, and
 * leaves the rest as text. No setting can say which cells it changed.
 */
function refuseHalfConverted({ name, counts }: Values): void {
  for (const [file, own] of Map.groupBy(counts, (count) => count.file)) {
    if (own.some(({ shows, lateDay }) => lateDay || shows === "same" || shows === "both")) continue;
    const converted = own.filter(({ lateDay }) => lateDay === false);
    const left = own.filter(({ shows }) => shows === "dmy" || shows === "mdy");
    if (Math.min(total(converted), total(left)) < SHOWS_A_PATTERN) continue;
    const value = converted[0]?.example;
    throw new ProblemError({
      code: "half_converted_dates",
      message: `${file}, column '${name}': every date up to the 12th is like '${value}' and every later one like '${left[0]?.example}', so a spreadsheet has probably swapped the day and month of the first kind.`,
      remedy: "Read the file that the spreadsheet opened, or export it again.",
      file,
      column: name,
      value,
    });
  }
}

/** The format of each file's values. It is right for this column only. An ambiguous column is refused. */
export async function inferFormats(
  context: QueryContext,
  column: TextColumn,
  kind: ValueKind,
): Promise<Record<string, Format>> {
  const found = await countFormats(context, column, kind, Object.values(column.settings).some(doubtsPoints));
  const declared = (file: string): ReadSettings => ({
    ...column.settings[file],
    ...column.settings[file]?.columns?.[column.name],
  });
  const counts = found ?? [];
  const only = (wanted: (count: FormatCount) => boolean): Values => ({
    ...column,
    counts: counts.filter(wanted),
  });
  const common = (file: string, castIsRight = true): Format => ({
    method: !found && castIsRight ? "cast" : "parse",
    timeZone: context.timeZone,
    emptyMarks: declared(file).nulls ?? EMPTY_MARKS,
  });
  const files = [...new Set([...Object.keys(column.settings), ...counts.map(({ file }) => file)])];
  const byFile = (formatOf: (file: string) => Format): Record<string, Format> =>
    Object.fromEntries(files.map((file) => [file, formatOf(file)]));

  if (!isDate(kind)) {
    const undeclared = only(({ file }) => !declared(file).decimal);
    const inferred = decideByFile(undeclared, ["point", "comma"], decideDecimal);
    return byFile((file) => {
      const decimal = declared(file).decimal ?? inferred(file);
      return { ...common(file, kind === "integer" || decimal === "point"), decimal };
    });
  }
  refuseHalfConverted({ ...column, counts });
  const lacksCentury = ({ file, shortYear }: FormatCount): boolean => shortYear && !declared(file).firstYear;
  refuseShortYears({ ...column, counts }, counts.filter(lacksCentury));
  const undeclared = only((count) => !declared(count.file).dateOrder && !lacksCentury(count));
  // Text cut from a column may hold dates that its whole values do not, and their order must not be guessed.
  const inferred = decideByFile(undeclared, ["dmy", "mdy"], (values) =>
    values.counts.some(({ shows }) => shows !== "nothing") ? decideOrder(values) : undefined,
  );
  return byFile((file) => {
    const { dateOrder = inferred(file), firstYear } = declared(file);
    return { ...common(file), ...(dateOrder && { dateOrder }), ...(firstYear && { firstYear }) };
  });
}
