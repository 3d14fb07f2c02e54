import { ProblemError } from "../../../shared/model/problem.ts";
import type { ReadSettings } from "../../../shared/model/project.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { literal } from "../../platform/sql.ts";
import { type DateOrder, dateReader, isoDateReader } from "./dates.ts";
import {
  gatherEvidence,
  isDate,
  type Rows,
  type Tally,
  type ValueKind,
  type Want,
} from "./format-evidence.ts";
import { type Decimal, numberReader, plainNumberReader, type Reader } from "./numbers.ts";
import { setting } from "./refusals.ts";

export type { ValueKind };

type Relation = Rows & { label: string; settings: ReadSettings };
type Column = { relation: Relation; name: string; tallies: Tally[] };

const SQL_TYPES = { date: "DATE", datetime: "TIMESTAMP", float: "DOUBLE", integer: "BIGINT" };
/** Against this many values, a single one in the other spelling is a slip, and unreadable. */
const OUTNUMBERS_A_SLIP = 5;

const SPELLINGS = {
  dmy: { has: "the day first", setting: "date_order: dmy" },
  mdy: { has: "the month first", setting: "date_order: mdy" },
  point: { has: "a decimal point", setting: "decimal: point" },
  comma: { has: "a decimal comma", setting: "decimal: comma" },
};

type Choice = keyof typeof SPELLINGS;

const countOf = (tallies: Tally[]): number => tallies.reduce((sum, tally) => sum + tally.count, 0);
const showing = ({ tallies }: Column, shows: Tally["shows"]): Tally[] =>
  tallies.filter((tally) => tally.shows === shows);

/** Where semicolons separate fields, the comma is usually the decimal mark, and 1.234 may be over a thousand. */
const doubtsPoints = (relation: Relation): boolean => relation.settings.delimiter === ";";

function refusal({ relation, name }: Column, value: string, what: string, remedy: string): ProblemError {
  const message = `${relation.label}, column '${name}': '${value}' ${what}`;
  const file = relation.label;
  return new ProblemError({ code: "ambiguous_spelling", message, remedy, file, column: name, value });
}

function needsSetting(column: Column, value: string, what: string, choices: Choice[]): ProblemError {
  const settings = choices.map((choice) => `\`${SPELLINGS[choice].setting}\``).join(" or ");
  return refusal(column, value, what, `Set ${setting(column.relation.label, settings)}.`);
}

/** The spelling that the values show, if any. Values that show both are refused. */
function shown<Spelt extends Choice>(column: Column, one: Spelt, other: Spelt): Spelt | undefined {
  const count = (choice: Spelt): number => countOf(showing(column, choice));
  const [most, fewest]: [Spelt, Spelt] = count(other) > count(one) ? [other, one] : [one, other];
  const [usual, odd] = [showing(column, most)[0], showing(column, fewest)[0]];
  if (!usual) return undefined;
  if (!odd || (count(fewest) === 1 && count(most) >= OUTNUMBERS_A_SLIP)) return most;
  const what = `has ${SPELLINGS[fewest].has} but '${usual.example}' has ${SPELLINGS[most].has}, so the column is ambiguous.`;
  throw needsSetting(column, odd.example, what, [one, other]);
}

function decideOrder(column: Column): DateOrder {
  const order = shown(column, "dmy", "mdy") ?? "dmy";
  // Dates with dots and dates with slashes come from different programs, and say nothing of each other.
  const open = showing(column, "both").find(
    ({ dotted }) =>
      !(dotted && order === "dmy") && !showing(column, order).some((tally) => tally.dotted === dotted),
  );
  if (!open) return order;
  const what = "is ambiguous: no value shows whether the day or the month comes first.";
  throw needsSetting(column, open.example, what, ["dmy", "mdy"]);
}

function decideDecimal(column: Column): Decimal {
  const decimal = shown(column, "point", "comma");
  const open = showing(column, "both").find(({ dotted }) => !dotted || doubtsPoints(column.relation));
  if (decimal || !open) return decimal ?? "point";
  const what = "is ambiguous: no value shows whether the mark is a decimal one or separates thousands.";
  throw needsSetting(column, open.example, what, ["point", "comma"]);
}

/** Files are decided together, since one may show what another leaves open, unless they differ in spelling. */
function decidedReader<Spelt extends Choice>(
  column: Column,
  [one, other]: [Spelt, Spelt],
  decide: (column: Column) => Spelt,
  readerOf: (spelling: Spelt) => Reader,
): Reader {
  const filesShowing = (choice: Spelt): Set<string | null> =>
    new Set(showing(column, choice).map(({ file }) => file));
  const [ones, others] = [filesShowing(one), filesShowing(other)];
  if (ones.size === 0 || others.size === 0 || !ones.isDisjointFrom(others)) return readerOf(decide(column));
  const files: string[] = [];
  for (const [label, tallies] of Map.groupBy(column.tallies, ({ file }) => `${file}`)) {
    if (decide({ ...column, relation: { ...column.relation, label }, tallies }) === other)
      files.push(literal(label));
  }
  return (value) =>
    `CASE WHEN _file IN (${files}) THEN ${readerOf(other)(value)} ELSE ${readerOf(one)(value)} END`;
}

function refuseShortYears(column: Column): void {
  const short = showing(column, "no century");
  if (!short[0] || countOf(short) <= Math.max(1, countOf(column.tallies) / 2)) return;
  const remedy = "Export the dates with years of four digits, or read them with strptime in the mapping.";
  throw refusal(
    column,
    short[0].example,
    "is ambiguous: a year of two digits does not show its century.",
    remedy,
  );
}

function readerFor(relation: Relation, want: Want, tallies: Tally[] | null, timeZone: string): Reader {
  const { kind, column: name } = want;
  const own = relation.settings.columns?.[name];
  const decimal = own?.decimal ?? relation.settings.decimal;
  if (kind === "float" && decimal === "comma") return numberReader(kind, decimal);
  if (!tallies) return (value) => `TRY_CAST(${value} AS ${SQL_TYPES[kind]})`;
  const column = { relation, name, tallies };
  if (!isDate(kind)) {
    const read = (mark: Decimal): Reader => numberReader(kind, mark);
    return decimal ? read(decimal) : decidedReader(column, ["point", "comma"], decideDecimal, read);
  }
  refuseShortYears(column);
  const declared = own?.dateOrder ?? relation.settings.dateOrder;
  const read = (order: DateOrder): Reader => dateReader(kind, order, timeZone);
  return declared ? read(declared) : decidedReader(column, ["dmy", "mdy"], decideOrder, read);
}

/**
 * A reader for each wanted column, decided from all of its values: SQL that gives a DATE, TIMESTAMP, DOUBLE or
 * BIGINT, or null for a value that is unreadable. It is right for that column's values only.
 */
export async function decideSpellings(
  context: QueryContext,
  relation: Relation,
  wants: Want[],
): Promise<Reader[]> {
  if (wants.length === 0) return [];
  const evidence = await gatherEvidence(context, relation, wants, doubtsPoints(relation));
  return wants.map((want, index) => readerFor(relation, want, evidence[index] ?? null, context.timeZone));
}

/** Reads computed text and constants: ISO dates and point decimals only. */
export function plainReader(kind: ValueKind, timeZone: string): Reader {
  const read = isDate(kind) ? isoDateReader(kind, timeZone) : plainNumberReader(kind);
  return (value) => read(`trim(CAST(${value} AS VARCHAR))`);
}
