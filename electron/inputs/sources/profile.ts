import type { Source } from "../../../shared/model/project.ts";
import type { ScannedColumn } from "../../../shared/model/scan.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { identifier } from "../../platform/sql.ts";
import { cacheKey } from "./cache-key.ts";
import { readHeader } from "./header.ts";
import { type LoadedSource, loadSource, sampleSource } from "./load.ts";
import type { SourceFile } from "./source-file.ts";

export type ColumnProfile = {
  name: string;
  /** The rows that have a value, and their share of all rows, from 0 to 1. */
  filled: number;
  fillRate: number;
  distinct: number;
  /** What all of its values look like, and how many characters the longest has. */
  type: ScannedColumn["type"];
  longest: number;
  /** The commonest values first. These are patient data. */
  frequent: { value: string; count: number }[];
};

export type SourceProfile = {
  rows: number;
  malformed: number;
  /** False when only the first rows were looked at. */
  complete: boolean;
  columns: ColumnProfile[];
};

const FREQUENT_VALUES = 10;
export const SHOWN_CHARACTERS = 200;
const INTEGER = "[+-]?\\d+";
const NUMBER = "[+-]?(\\d[\\d.,]*|[.,]\\d+)([eE][+-]?\\d+)?";
/** Matches the start of a date or a timestamp, in any of the usual orders. */
export const DATE =
  "^(\\d{4}[-/.]\\d\\d?[-/.]\\d\\d?|\\d\\d?[-/. ](\\d\\d?|[A-Za-z]{3})[-/. ]\\d{2,4})([T ]|$)";
/** Counting holds every distinct value in memory, so only this many cells are counted at once. */
const CELLS_AT_ONCE = 2_000_000;
const COLUMNS_AT_ONCE = 100;

function countingQuery(rows: string, names: string[], mostValues: number): string {
  return `
    SELECT place, sum(uses)::BIGINT AS filled, count(*) AS "distinct", max(length(value)) AS longest,
      CASE WHEN bool_and(regexp_full_match(value, '${INTEGER}')) THEN 'integer' WHEN bool_and(regexp_matches(value, '${DATE}')) THEN 'date'
        WHEN bool_and(regexp_full_match(value, '${NUMBER}')) THEN 'number' ELSE 'text' END AS type,
      list_transform(min({ rank: -uses, value: left(value, ${SHOWN_CHARACTERS}) }, ${mostValues}),
        lambda top: { value: top.value, count: (-top.rank)::DOUBLE }) AS frequent
    FROM (
      SELECT place, value, count(*) AS uses
      FROM (SELECT unnest([${[...names.keys()]}]) AS place, unnest([${names.map(identifier)}]) AS value FROM ${rows})
      WHERE value IS NOT NULL GROUP BY ALL)
    GROUP BY place`;
}

async function profileColumns(
  context: QueryContext,
  loaded: LoadedSource,
  names: string[],
  mostValues: number,
): Promise<ColumnProfile[]> {
  type Counts = Omit<ColumnProfile, "name" | "fillRate"> & { place: number };
  const found = await context.db.all<Counts>(countingQuery(loaded.sql, names, mostValues));
  return names.map((name, place) => {
    const {
      filled = 0,
      distinct = 0,
      type = "empty",
      longest = 0,
      frequent = [],
    } = found.find((column) => column.place === place) ?? {};
    return { name, filled, fillRate: filled / (loaded.rows || 1), distinct, type, longest, frequent };
  });
}

/** What a source holds, column by column. With `firstRows`, it is as quick for a file of any size. */
export async function profileSource(
  context: QueryContext,
  source: Source,
  files: SourceFile[],
  firstRows?: number,
  mostValues = FREQUENT_VALUES,
): Promise<SourceProfile> {
  // Of several files, only the columns that all have can be mapped.
  const headers: string[][] = [];
  for (const file of files) headers.push(await readHeader(context, source, [file]));
  const [first = [], ...others] = headers.filter((header) => header.length > 0);
  const names = first.filter((name) => others.every((header) => header.includes(name)));
  const loaded = await (firstRows === undefined
    ? loadSource(context, source, files, names)
    : sampleSource(context, source, files, names, firstRows));
  const key = await cacheKey(context, loaded.key, countingQuery("rows", names, mostValues));
  const entry = await context.cache.entry(key, async () => {
    const step = Math.max(1, Math.min(COLUMNS_AT_ONCE, Math.floor(CELLS_AT_ONCE / loaded.rows)));
    const columns: ColumnProfile[] = [];
    for (let start = 0; start < names.length; start += step) {
      columns.push(...(await profileColumns(context, loaded, names.slice(start, start + step), mostValues)));
    }
    return columns;
  });
  const complete = firstRows === undefined || loaded.rows < firstRows;
  return { rows: loaded.rows, malformed: loaded.malformed.count, complete, columns: entry.facts };
}
