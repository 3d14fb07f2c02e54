import { ProblemError } from "../../shared/model/problem.ts";
import type { ReadSettings, Spelling } from "../../shared/model/project.ts";
import { identifier } from "../platform/sql.ts";
import type { Workbench } from "../platform/workbench.ts";
import { type DateOrder, dateReader, dayIn, isoDateReader, plainDates, SHORT_YEAR } from "./dates.ts";
import {
  type Decimal,
  isNumber,
  matches,
  numberReader,
  plainNumberReader,
  type Reader,
  SHORT_DECIMAL,
  WHOLE_NUMBER,
} from "./numbers.ts";
import { setting } from "./refusals.ts";

export type ValueKind = "date" | "datetime" | "float" | "integer";

type Relation = { key: string; sql: string; label: string; settings: ReadSettings };
type Want = { column: string; kind: ValueKind };

/** What a column's values show, each as the least value that shows it. `first` is day first, or a point. */
type Evidence = {
  /** Reads only the one way, or only the other. */
  first: string | null;
  second: string | null;
  /** Reads both ways, with different results, and no custom says which. */
  either: string | null;
  /** Reads both ways, and custom says the first. */
  customary: string | null;
  /** Dates only: set when most values have no century. */
  shortYear?: string | null;
};

/** Raised whenever the same values would give other evidence. */
const FORMAT = 1;
const SQL_TYPES = { date: "DATE", datetime: "TIMESTAMP", float: "DOUBLE", integer: "BIGINT" };

const isDate = (kind: ValueKind): kind is "date" | "datetime" => kind === "date" || kind === "datetime";

/** Reads computed text and constants: ISO dates and point decimals only. */
export function plainReader(kind: ValueKind, timeZone: string): Reader {
  const read = isDate(kind) ? isoDateReader(kind, timeZone) : plainNumberReader(kind);
  return (value) => read(`trim(CAST(${value} AS VARCHAR))`);
}

function plainPattern(kind: ValueKind, timeZone: string): string {
  return isDate(kind) ? plainDates(timeZone) : kind === "float" ? SHORT_DECIMAL : WHOLE_NUMBER;
}

function evidenceSql(values: string, kind: ValueKind): string {
  const example = (condition: string): string => `min(value) FILTER (${condition})`;
  if (isDate(kind)) {
    const dotted = matches("value", "[^-/]*\\d\\. ?\\d+\\..*");
    const short = matches("value", SHORT_YEAR);
    return `SELECT ${example("dmy IS NOT NULL AND mdy IS NULL")} AS first,
        ${example("mdy IS NOT NULL AND dmy IS NULL")} AS second,
        ${example(`dmy <> mdy AND NOT ${dotted}`)} AS either, ${example(`dmy <> mdy AND ${dotted}`)} AS customary,
        CASE WHEN count(*) FILTER (${short}) > greatest(1, count(*) / 2) THEN ${example(short)} END AS "shortYear"
      FROM (SELECT value, ${dayIn("value", "dmy")} AS dmy, ${dayIn("value", "mdy")} AS mdy FROM ${values})`;
  }
  return `SELECT ${example("point AND NOT comma")} AS first, ${example("comma AND NOT point")} AS second,
      ${example("point AND comma AND contains(value, ',')")} AS either,
      ${example("point AND comma AND contains(value, '.')")} AS customary
    FROM (SELECT value, ${isNumber("value", "point")} AS point, ${isNumber("value", "comma")} AS comma FROM ${values})`;
}

function spellingOf({ settings }: Relation, column: string): Spelling {
  const own = settings.columns && Object.hasOwn(settings.columns, column) ? settings.columns[column] : {};
  return { dateOrder: own?.dateOrder ?? settings.dateOrder, decimal: own?.decimal ?? settings.decimal };
}

/** One pass finds the columns that are all plain, which have no evidence. Only the others are looked into. */
async function gatherEvidence(
  bench: Workbench,
  relation: Relation,
  wants: Want[],
): Promise<(Evidence | null)[]> {
  // Where semicolons separate, 1.234 may well be a thousand and more, so it is not plain.
  const doubtsPoints = relation.settings.delimiter === ";";
  const key = ["spelling", FORMAT, relation.key, wants, bench.timeZone, doubtsPoints];
  const entry = await bench.cache.entry(key, async () => {
    const tests = wants.map(({ column, kind }) => {
      const pattern = plainPattern(doubtsPoints && !isDate(kind) ? "integer" : kind, bench.timeZone);
      return `bool_and(${matches(identifier(column), pattern)})`;
    });
    const { plain } = await bench.db.one<{ plain: (boolean | null)[] }>(
      `SELECT [${tests}] AS plain FROM ${relation.sql}`,
    );
    const found: (Evidence | null)[] = [];
    for (const [index, { column, kind }] of wants.entries()) {
      const values = `(SELECT DISTINCT ${identifier(column)} AS value FROM ${relation.sql} WHERE ${identifier(column)} IS NOT NULL)`;
      found.push(plain[index] === false ? await bench.db.one<Evidence>(evidenceSql(values, kind)) : null);
    }
    return found;
  });
  return entry.facts;
}

function ambiguity(
  relation: Relation,
  column: string,
  value: string,
  what: string,
  remedy: string,
): ProblemError {
  const message = `${relation.label}, column '${column}': ${what}`;
  return new ProblemError({
    code: "ambiguous_spelling",
    message,
    remedy,
    file: relation.label,
    column,
    value,
  });
}

function decideOrder(relation: Relation, column: string, evidence: Evidence): DateOrder {
  const { first, second, either } = evidence;
  const remedy = `Set ${setting(relation.label, "`date_order: dmy` or `date_order: mdy`")}.`;
  if (first && second) {
    const what = `'${first}' has the day first but '${second}' the month, so its date_order is unclear.`;
    throw ambiguity(relation, column, second, what, remedy);
  }
  if (either && !first && !second) {
    const what = `'${either}' is ambiguous: no value shows whether the day or the month comes first (date_order).`;
    throw ambiguity(relation, column, either, what, remedy);
  }
  return second ? "mdy" : "dmy";
}

function decideDecimal(relation: Relation, column: string, evidence: Evidence): Decimal {
  const { first, second } = evidence;
  const remedy = `Set ${setting(relation.label, "`decimal: point` or `decimal: comma`")}.`;
  if (first && second) {
    const what = `'${first}' has a decimal point but '${second}' a decimal comma, so its decimal mark is unclear.`;
    throw ambiguity(relation, column, second, what, remedy);
  }
  const either = evidence.either ?? (relation.settings.delimiter === ";" ? evidence.customary : null);
  if (either && !first && !second) {
    const what = `'${either}' is ambiguous: no value shows whether that is a decimal mark or separates thousands.`;
    throw ambiguity(relation, column, either, what, remedy);
  }
  return second ? "comma" : "point";
}

function readerFor(
  relation: Relation,
  { column, kind }: Want,
  evidence: Evidence | null,
  timeZone: string,
): Reader {
  const declared = spellingOf(relation, column);
  if (kind === "float" && declared.decimal === "comma") return numberReader(kind, "comma");
  if (!evidence) return (value) => `TRY_CAST(${value} AS ${SQL_TYPES[kind]})`;
  if (!isDate(kind)) return numberReader(kind, declared.decimal ?? decideDecimal(relation, column, evidence));
  if (evidence.shortYear) {
    const what = `'${evidence.shortYear}' is ambiguous: a year of two digits does not show its century.`;
    const remedy = "Export the dates with years of four digits, or read them with strptime in the mapping.";
    throw ambiguity(relation, column, evidence.shortYear, what, remedy);
  }
  return dateReader(kind, declared.dateOrder ?? decideOrder(relation, column, evidence), timeZone);
}

/**
 * A reader for each wanted column, decided from all of its values: SQL that gives a DATE, TIMESTAMP, DOUBLE or
 * BIGINT, or null for a value that is unreadable. It is right for that column's values only.
 */
export async function decideSpellings(
  bench: Workbench,
  relation: Relation,
  wants: Want[],
): Promise<Reader[]> {
  if (wants.length === 0) return [];
  const evidence = await gatherEvidence(
    bench,
    relation,
    wants.map(({ column, kind }) => ({ column, kind })),
  );
  return wants.map((want, index) => readerFor(relation, want, evidence[index] ?? null, bench.timeZone));
}
