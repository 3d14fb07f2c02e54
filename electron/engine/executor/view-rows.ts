// A view is read as the union of its parts' cached files.
import { join } from "node:path";
import type { CacheEntry } from "../../platform/cache.ts";
import { identifier, literal, parquet } from "../../platform/sql.ts";
import { uniteColumns } from "../compiler/origin.ts";
import { COUNTED_ROW, type ColumnShape, MISSED, type Relation, sideColumn } from "../compiler/relation.ts";
import type { PartPlan } from "../compiler/view-plan.ts";
import type { InputRows } from "./input-rows.ts";
import { type PartitionFacts, partRows } from "./partitioned/view-part.ts";

export const ROWS_FILE = "rows.parquet";
export const REJECTS_FILE = "rejects.parquet";

type Shape = PartPlan["shape"];
export type BuiltPart = CacheEntry<{
  rows: number;
  records: number;
  rejects: number;
  skipped?: number;
  partitions?: PartitionFacts;
}> & { shape: Shape; delta?: InputRows["delta"] };

/** Every `_k` of a part is below this. */
const endOf = ({ facts }: Pick<BuiltPart, "facts">): number => facts.partitions?.end ?? facts.rows;

const columnIn = (shape: Shape, name: string): ColumnShape | undefined =>
  shape.columns.find(([own]) => own === name)?.[1];

const fileIn = ({ files }: Shape): string => (files.length === 1 ? literal(files[0] as string) : "_file");

const originsOf = (shapes: Shape[], name: string): ReturnType<typeof uniteColumns> =>
  uniteColumns(
    shapes.map((shape) => {
      const origin = columnIn(shape, name)?.origin;
      return origin && { ...origin, which: origin.varies ? sideColumn("which", name) : "0" };
    }),
  );

/** The patient columns that all parts share. If there are none, every part must have been made in partitions. */
function unitePatients(shapes: Shape[]): Relation["patient"] {
  const present = shapes.filter(({ absent, grouped }) => !absent || grouped);
  const shared = present[0]?.patient?.filter((name) =>
    present.every(({ patient }) => patient?.includes(name)),
  );
  return shared?.length || present.every(({ withinPatient }) => withinPatient) ? shared : undefined;
}

/** `types` has the type that all parts share for each column. */
export function uniteShapes(label: string, shapes: Shape[], types: Map<string, string>): Relation {
  const columns = [...types].map(([name, type]): [string, ColumnShape] => {
    const own = shapes.flatMap((shape) => columnIn(shape, name) ?? []);
    const { columns: sources } = originsOf(shapes, name);
    const partial = own.some(({ origin }) => !origin || origin.partial);
    const origin = {
      columns: sources,
      partial,
      varies: partial || sources.length > 1,
      elsewhere: own.some(({ origin }) => origin?.elsewhere),
      numbersOnly: own.some(({ origin }) => origin?.numbersOnly),
    };
    const alphabetical = own.some((column) => column.alphabetical);
    const offsetLost = own.some((column) => column.offsetLost);
    return [name, { type, alphabetical, offsetLost, origin: sources.length > 0 ? origin : undefined }];
  });
  return {
    label,
    columns: new Map(columns),
    absent: shapes.every(({ absent }) => absent),
    faulty: [...new Set(shapes.flatMap(({ faulty }) => faulty))],
    hasMisses: shapes.some(({ hasMisses }) => hasMisses),
    hasAddedRows: shapes.some(({ hasAddedRows }) => hasAddedRows),
    fansOut: shapes.some(({ fansOut }) => fansOut),
    grouped: shapes.some(({ grouped }) => grouped),
    files: [...new Set(shapes.flatMap(({ files }) => files))],
    patient: unitePatients(shapes),
  };
}

/** For each column of the view, by its quoted name, its SQL in each part. */
function columnsByPart({ columns, faulty }: Relation, shapes: Shape[]): [string, string[]][] {
  const values = [...columns].flatMap(([name, { type }]): [string, string[]][] => {
    const [file, row] = [sideColumn("file", name), sideColumn("row", name)];
    const isElsewhere = (shape: Shape): boolean => columnIn(shape, name)?.origin?.elsewhere ?? false;
    return [
      [
        identifier(name),
        shapes.map((shape) => `${columnIn(shape, name) ? identifier(name) : "NULL"}::${type}`),
      ],
      [sideColumn("which", name), originsOf(shapes, name).whiches],
      [file, shapes.map((shape) => (isElsewhere(shape) ? file : fileIn(shape)))],
      [row, shapes.map((shape) => (isElsewhere(shape) ? row : "_row"))],
    ];
  });
  const problems = faulty.map((name): [string, string[]] => {
    const problem = sideColumn("problem", name);
    return [problem, shapes.map((shape) => (shape.faulty.includes(name) ? problem : "NULL::VARCHAR"))];
  });
  return [...values, ...problems, [MISSED, shapes.map(({ hasMisses }) => (hasMisses ? MISSED : "false"))]];
}

export function viewRows(relation: Relation, parts: BuiltPart[]): InputRows {
  const all = columnsByPart(
    relation,
    parts.map(({ shape }) => shape),
  );
  /** Without `partition`, all the rows. Those of a part that was made in partitions are in no order. */
  const select = (wanted: Set<string>, partition?: number): string => {
    const columns = all.filter(([name]) => wanted.has(name));
    let offset = 0;
    const selects = parts.map(({ folder, facts, shape }, position) => {
      const order = facts.partitions ? "_k" : "file_row_number";
      const selected = [
        `${order} + ${offset} AS _k`,
        `${shape.fansOut ? "_n" : order} * ${parts.length} + ${position} AS _n`,
        `${fileIn(shape)} AS _file`,
        "_row",
        ...(wanted.has(COUNTED_ROW)
          ? [`${shape.hasAddedRows ? COUNTED_ROW : order} * ${parts.length} + ${position} AS ${COUNTED_ROW}`]
          : []),
        ...columns.map(([name, byPart]) => `${byPart[position]} AS ${name}`),
      ];
      offset += endOf({ facts });
      const from = facts.partitions
        ? partRows(folder, facts.partitions, partition)
        : parquet(join(folder, ROWS_FILE));
      return `SELECT ${selected.join(", ")} FROM ${from}`;
    });
    return `(${selects.join("\n    UNION ALL ")})`;
  };
  const deltas = parts.flatMap(({ delta }) => delta ?? []);
  const total = (outcome: "superseded" | "deleted"): number =>
    deltas.reduce((sum, delta) => sum + delta[outcome], 0);
  const inPartitions = parts.every(({ facts }) =>
    facts.partitions ? facts.partitions.layout !== "anywhere" : facts.rows === 0,
  );
  return {
    relation,
    sql: (wanted) => select(wanted),
    partition: inPartitions ? (partition, wanted) => select(wanted, partition) : undefined,
    end: parts.reduce((sum, part) => sum + endOf(part), 0),
    records: parts.reduce((sum, { facts }) => sum + facts.records, 0),
    delta: deltas.length > 0 ? { superseded: total("superseded"), deleted: total("deleted") } : undefined,
    skipped: parts.reduce((sum, { facts }) => sum + (facts.skipped ?? 0), 0),
    rejects: parts.flatMap(({ folder, facts }) =>
      facts.rejects > 0 ? `FROM ${parquet(join(folder, REJECTS_FILE))}` : [],
    ),
  };
}
