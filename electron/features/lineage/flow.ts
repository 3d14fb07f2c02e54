import type { FileFlow, Flow, Outcome } from "../../../shared/model/lineage.ts";
import { listSourceFolder } from "../../inputs/sources/files.ts";
import { remember } from "../../platform/concurrency.ts";
import { literal, parquet } from "../../platform/sql.ts";
import { allOf, cached, type ManifestReader, mappedParts } from "./manifest-reader.ts";
import { readingsByFile, type SourceReading, type SourceReads } from "./source-reads.ts";

/** Source rows that share their fate. `tables` has a bit for each of the CDM's tables. */
type Fate = { file: string; tables: number | string; rejected: boolean; rows: number };
type Mention = { file: string; stepId: string; table: string | null; rows: number };

/** A relation of (_file, _row, tables, step, target), for each CDM row and each reject. Only CDM rows have a target. */
export function mentionsOf({ outputs, store, cdm }: ManifestReader): string {
  const selects = outputs.flatMap((output) => {
    const select = (file: string, table: string | null): string => {
      const bit = table ? 1n << BigInt(cdm.tables.findIndex(({ name }) => name === table)) : 0;
      return `SELECT _file, _row, ${bit}::BIGINT AS tables, ${literal(output.shape.id)} AS step,
        ${table ? literal(table) : "NULL::VARCHAR"} AS target FROM ${parquet(store.path(file))}`;
    };
    return [
      ...mappedParts([output]).map(({ file, table }) => select(file, table)),
      ...output.rejects.map(({ file }) => select(file, null)),
    ];
  });
  return allOf(selects, "'' AS _file, 0::BIGINT AS _row, 0::BIGINT AS tables, '' AS step, '' AS target");
}

function countMentions(reader: ManifestReader): Promise<{ fates: Fate[]; mentions: Mention[] }> {
  return cached(reader, "flow", async () => {
    const all = mentionsOf(reader);
    const fates = await reader.db.all<Fate>(`
      SELECT _file AS file, tables, rejected, count(*) AS rows
      FROM (SELECT _file, bit_or(tables) AS tables, bool_or(tables = 0) AS rejected
        FROM ${all} WHERE _row IS NOT NULL GROUP BY _file, _row)
      GROUP BY ALL ORDER BY ALL`);
    const mentions = await reader.db.all<Mention>(`
      SELECT _file AS file, step AS "stepId", target AS "table", count(*) AS rows
      FROM ${all} WHERE _file IS NOT NULL GROUP BY ALL ORDER BY rows DESC, 2, 3`);
    return { fates, mentions };
  });
}

type Size = { file: string; rows: number; malformed: number };

async function sizesOf(reader: ManifestReader, { source }: SourceReading): Promise<Map<string, Size>> {
  const { sql, malformed, key } = await reader.engine.sources.load(source);
  const sizes = await cached(reader, ["sizes", key], () =>
    reader.db.all<Size>(`
      SELECT _file AS file, count(*) FILTER (whole) AS rows, count(*) FILTER (NOT whole) AS malformed
      FROM (SELECT _file, true AS whole FROM ${sql} UNION ALL SELECT _file, false FROM ${malformed.sql}) GROUP BY ALL`),
  );
  return new Map(sizes.map((size) => [size.file, size]));
}

function divide(
  { cdm }: ManifestReader,
  size: Omit<Size, "file">,
  fates: Fate[],
  readings: SourceReading[],
): Outcome[] {
  const sum = (some: Fate[]): number => some.reduce((total, { rows }) => total + rows, 0);
  const byTables = Map.groupBy(fates, ({ tables }) => tables);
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
    { kind: rest, tables: [], rows: size.rows - sum(fates) },
    { kind: "rejected", tables: [], rows: sum(byTables.get(0) ?? []) + size.malformed },
  ];
  return outcomes.filter(({ rows }) => rows > 0);
}

/** Where each source file's rows went. */
export async function traceFlow(reader: ManifestReader, readings: SourceReads): Promise<Omit<Flow, "runId">> {
  const { engine } = reader;
  const counts = await countMentions(reader);
  const fates = Map.groupBy(counts.fates, ({ file }) => file);
  const mentions = Map.groupBy(counts.mentions, ({ file }) => file);
  const byFile = readingsByFile(readings);
  const sizes = new Map<SourceReading, Promise<Map<string, Size>>>();

  const files: FileFlow[] = [];
  for (const file of [...new Set([...byFile.keys(), ...mentions.keys()])].sort()) {
    const own = byFile.get(file) ?? [];
    const [first] = own;
    const [ownFates, ownMentions] = [fates.get(file) ?? [], mentions.get(file) ?? []];
    const indirect = own.flatMap(({ routes }) => routes).filter(({ way }) => way !== "direct");
    const flow: FileFlow = {
      file,
      source: first?.source.name ?? null,
      read: null,
      outcomes: [],
      partlyRejected: 0,
      targets: ownMentions.flatMap(({ table, stepId, rows }) => (table ? { table, stepId, rows } : [])),
      consultedBy: [...new Set(indirect.map(({ stepId }) => stepId))],
      rejectedBy: ownMentions.flatMap(({ table, stepId }) => (table ? [] : stepId)),
      unreadColumns: [],
    };
    files.push(flow);
    if (!first || !own.every(({ current }) => current)) continue;
    const size = (await remember(sizes, first, () => sizesOf(reader, first))).get(file) ?? {
      rows: 0,
      malformed: 0,
    };
    flow.read = size.rows + size.malformed;
    flow.outcomes = divide(reader, size, ownFates, own);
    for (const { tables, rejected, rows } of ownFates) if (tables && rejected) flow.partlyRejected += rows;
    const header = await engine.sources.header(first.source);
    flow.unreadColumns = header.filter((name) => !own.some(({ columns }) => columns.has(name)));
  }
  const present = (await listSourceFolder(engine.environment.source)).map(({ name }) => name);
  return { files, unreadFiles: present.filter((name) => !byFile.has(name)), outdated: readings.outdated };
}
