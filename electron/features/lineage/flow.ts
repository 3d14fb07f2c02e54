// Counts where each source file's rows went.
import type { FileFlow, Flow, Outcome } from "../../../shared/model/lineage.ts";
import { remember } from "../../platform/concurrency.ts";
import { literal, parquet } from "../../platform/sql.ts";
import { allOf, cached, excludedRows, type ManifestReader, mappedParts } from "./manifest-reader.ts";
import { readingsByFile, type SourceReading, type SourceReads } from "./source-reads.ts";

/** Counts a file's source rows that went to the same tables. `tables` has one bit for each of the CDM's tables. */
type RowGroup = { file: string; tables: number | string; rejected: boolean; rows: number };
type Use = { file: string; stepId: string; table: string | null; rows: number };

/** The row that holds each problem, and the row that was rejected for it where that is another. Older files lack those. */
const rejectedRows = (rejects: string): string => `(
  WITH reject AS (FROM ${rejects} UNION ALL BY NAME SELECT '' AS _rejected_file, 0 AS _rejected_row WHERE false)
  SELECT _file, _row FROM reject UNION ALL
  SELECT _rejected_file, _rejected_row FROM reject WHERE _rejected_file <> _file OR _rejected_row <> _row)`;

/** A relation of (_file, _row, tables, step, target): the source row of each CDM row and each reject. A reject has no target. */
export function sourceRowUses({ outputs, store, cdm }: ManifestReader): string {
  const selects = outputs.flatMap((output) => {
    const select = (rows: string, table: string | null): string => {
      const bit = table ? 1n << BigInt(cdm.tables.findIndex(({ name }) => name === table)) : 0;
      return `SELECT _file, _row, ${bit}::BIGINT AS tables, ${literal(output.shape.id)} AS step,
        ${table ? literal(table) : "NULL::VARCHAR"} AS target FROM ${rows}`;
    };
    return [
      ...mappedParts([output]).map(({ file, table }) => select(parquet(store.path(file)), table)),
      ...output.rejects.map(({ file }) => select(rejectedRows(parquet(store.path(file))), null)),
    ];
  });
  return allOf(selects, "'' AS _file, 0::BIGINT AS _row, 0::BIGINT AS tables, '' AS step, '' AS target");
}

function countUses(reader: ManifestReader): Promise<{ groups: RowGroup[]; uses: Use[] }> {
  return cached(reader, "flow", async () => {
    const all = sourceRowUses(reader);
    const groups = await reader.db.all<RowGroup>(`
      SELECT _file AS file, tables, rejected, count(*) AS rows
      FROM (SELECT _file, bit_or(tables) AS tables, bool_or(tables = 0) AS rejected
        FROM ${all} WHERE _row IS NOT NULL GROUP BY _file, _row)
      GROUP BY ALL ORDER BY ALL`);
    const uses = await reader.db.all<Use>(`
      SELECT _file AS file, step AS "stepId", target AS "table", count(*) AS rows
      FROM ${all} WHERE _file IS NOT NULL GROUP BY ALL ORDER BY rows DESC, 2, 3`);
    return { groups, uses };
  });
}

/** By file, the excluded rows that nothing else came from. */
function countExcluded(reader: ManifestReader): Promise<{ file: string; rows: number }[]> {
  if (!reader.outputs.some(({ madeFrom }) => madeFrom.exclude)) return Promise.resolve([]);
  return cached(reader, "excluded", () =>
    reader.db.all(`SELECT _file AS file, count(DISTINCT _row) AS rows
      FROM ${excludedRows(reader)} ANTI JOIN ${sourceRowUses(reader)} USING (_file, _row) GROUP BY _file`),
  );
}

type Size = { file: string; rows: number; malformed: number };

async function sizesOf(reader: ManifestReader, { source }: SourceReading): Promise<Map<string, Size>> {
  const { sql, malformed, key } = await reader.engine.sources.load(source);
  const sizes = await cached(reader, ["sizes", key], () =>
    reader.db.all<Size>(`
      SELECT _file AS file, count(*) FILTER (well_formed) AS rows, count(*) FILTER (NOT well_formed) AS malformed
      FROM (SELECT _file, true AS well_formed FROM ${sql} UNION ALL SELECT _file, false FROM ${malformed.sql}) GROUP BY ALL`),
  );
  return new Map(sizes.map((size) => [size.file, size]));
}

/** Splits a file's rows among the outcomes. A row that nothing came from was filtered, grouped or only joined. */
function outcomesOf(
  { cdm }: ManifestReader,
  size: Omit<Size, "file"> & { excluded: number },
  groups: RowGroup[],
  readings: SourceReading[],
): Outcome[] {
  const sum = (some: RowGroup[]): number => some.reduce((total, { rows }) => total + rows, 0);
  const byTables = Map.groupBy(groups, ({ tables }) => tables);
  const written = [...byTables]
    .filter(([bits]) => bits !== 0)
    .map(([bits, some]): Outcome => {
      const tables = cdm.tables.filter((_, position) => (BigInt(bits) >> BigInt(position)) & 1n);
      return { kind: "written", tables: tables.map(({ name }) => name), rows: sum(some) };
    });
  const ways = readings.flatMap(({ routes }) => routes.map(({ way }) => way));
  const rest = ways.includes("direct") ? "filtered" : ways.includes("grouped") ? "grouped" : "joined";
  const outcomes: Outcome[] = [
    ...written.sort((a, b) => b.rows - a.rows),
    { kind: rest, tables: [], rows: size.rows - sum(groups) - size.excluded },
    { kind: "excluded", tables: [], rows: size.excluded },
    { kind: "rejected", tables: [], rows: sum(byTables.get(0) ?? []) + size.malformed },
  ];
  return outcomes.filter(({ rows }) => rows > 0);
}

export async function traceFlow(reader: ManifestReader, readings: SourceReads): Promise<Omit<Flow, "runId">> {
  const { engine } = reader;
  const counts = await countUses(reader);
  const excluded = new Map((await countExcluded(reader)).map(({ file, rows }) => [file, rows]));
  const groups = Map.groupBy(counts.groups, ({ file }) => file);
  const uses = Map.groupBy(counts.uses, ({ file }) => file);
  const byFile = readingsByFile(readings);
  const sizes = new Map<SourceReading, Promise<Map<string, Size>>>();

  const files: FileFlow[] = [];
  for (const file of [...new Set([...byFile.keys(), ...uses.keys()])].sort()) {
    const own = byFile.get(file) ?? [];
    const [first] = own;
    const [ownGroups, ownUses] = [groups.get(file) ?? [], uses.get(file) ?? []];
    const indirect = own.flatMap(({ routes }) => routes).filter(({ way }) => way !== "direct");
    const flow: FileFlow = {
      file,
      source: first?.source.name ?? null,
      read: null,
      outcomes: [],
      partlyRejected: 0,
      targets: ownUses.flatMap(({ table, stepId, rows }) => (table ? { table, stepId, rows } : [])),
      consultedBy: [...new Set(indirect.map(({ stepId }) => stepId))],
      rejectedBy: ownUses.flatMap(({ table, stepId }) => (table ? [] : stepId)),
      unreadColumns: [],
    };
    files.push(flow);
    if (!first || !own.every(({ current }) => current)) continue;
    const size = (await remember(sizes, first, () => sizesOf(reader, first))).get(file) ?? {
      rows: 0,
      malformed: 0,
    };
    const superseded = (await engine.sources.load(first.source)).delta?.byFile[file] ?? 0;
    flow.read = size.rows + size.malformed + superseded;
    flow.outcomes = outcomesOf(reader, { ...size, excluded: excluded.get(file) ?? 0 }, ownGroups, own);
    if (superseded > 0) flow.outcomes.push({ kind: "superseded", tables: [], rows: superseded });
    for (const { tables, rejected, rows } of ownGroups) if (tables && rejected) flow.partlyRejected += rows;
    const header = await engine.sources.header(first.source);
    flow.unreadColumns = header.filter((name) => !own.some(({ columns }) => columns.has(name)));
  }
  const present = (await engine.resolver.listSources()).map(({ name }) => name);
  return { files, unreadFiles: present.filter((name) => !byFile.has(name)), outdated: readings.outdated };
}
