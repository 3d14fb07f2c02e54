import { isConceptField } from "../../../shared/model/cdm.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import type { PreviewRows, ProblemRow } from "../../../shared/model/design.ts";
import { type Problem, ProblemError } from "../../../shared/model/problem.ts";
import type { Selection, TableMap } from "../../../shared/model/project.ts";
import { CONCEPT_COLUMNS } from "../../engine/compiler/joins.ts";
import { compileMap } from "../../engine/compiler/map-query.ts";
import { problemColumn, type Relation } from "../../engine/compiler/relation.ts";
import type { SelectionOptions } from "../../engine/compiler/selection.ts";
import { compilePart } from "../../engine/compiler/view-query.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { execute } from "../../engine/executor/execute.ts";
import { MapRows } from "../../engine/executor/map-rows.ts";
import { rejectsOf, withLines } from "../../engine/executor/rejects.ts";
import { relationOf, unionOf } from "../../engine/executor/views.ts";
import { identifier, literal } from "../../platform/sql.ts";
import { isInline } from "./faults.ts";
import type { Lookups } from "./lookups.ts";
import { isTableMap } from "./outline.ts";

const ROWS_SHOWN = 50;
const CHARACTERS_SHOWN = 200;

/** The faults of single fields, found in one pass. */
export class FieldFaults extends Error {
  readonly faults: [field: string, problem: Problem][];

  constructor(faults: [string, Problem][]) {
    super("Some fields cannot be compiled");
    this.faults = faults;
  }
}

/** The rows in a scratch table, in order, and the rejects as SELECTs. */
type Made = {
  table: string;
  fields: [name: string, sql: string][];
  /** Counts the source rows that `table` stands for. */
  written: string;
  problems: string[];
  strays: string[];
};

/** One outcome for each column tried, in order: its problem, or null. */
type Outcomes = (Problem | null)[];

async function makeMap(
  engine: Engine,
  { selection: map, pending }: Lookups<TableMap>,
  options: SelectionOptions,
  outcomes: Outcomes,
): Promise<Made> {
  const { fields, primaryKey } = cdmTable(engine.cdm, map.table);
  const query = await compileMap(engine, map, options);
  const tried = fields.filter(
    ({ name }) => map.columns.some((column) => column.name === name) && !(name in query.constants),
  );
  throwFaults(tried, outcomes);

  const rows = await MapRows.select(engine.context.db, query, options.scratch);
  if (primaryKey && query.columns.includes(primaryKey) && !pending.has(primaryKey))
    await rows.rejectRepeatedIds(primaryKey, engine.store.rowsOf(map.table, []));
  if (map.indexKey) await rows.indexEntries([["id", "rowid"]], map.indexKey.text, null);
  return {
    table: rows.table,
    fields: engine.store
      .fieldsOf({ ...query, table: map.table })
      .filter(([name]) => query.columns.includes(name) || name in query.constants),
    written: "count(DISTINCT _n)",
    problems: rows.rejected > 0 ? [rejectsOf(rows.problems)] : [],
    strays: query.strays,
  };
}

async function makePart(
  engine: Engine,
  part: Selection,
  options: SelectionOptions,
  outcomes: Outcomes,
): Promise<Made> {
  const { db } = engine.context;
  const { sql, shape, strays } = await compilePart(engine, part, options);
  throwFaults(part.columns, outcomes);

  const [all, table] = [db.scratchName("part"), db.scratchName("part")];
  options.scratch.push(all, table);
  const problem = `coalesce(${[...shape.faulty.map(problemColumn), "NULL::VARCHAR"]})`;
  const file = shape.onlyFile === null ? "" : `, ${literal(shape.onlyFile)} AS _file`;
  await db.run(`CREATE TABLE ${all} AS SELECT *${file}, ${problem} AS _problem FROM (${sql});
    CREATE TABLE ${table} AS FROM ${all} WHERE _problem IS NULL ORDER BY rowid`);
  const made = new Set(shape.columns.map(([name]) => name));
  return {
    table,
    fields: part.columns
      .filter(({ name }) => made.has(name))
      .toSorted((a, b) => a.at.line - b.at.line)
      .map(({ name }) => [name, identifier(name)]),
    written: shape.fansOut ? "count(DISTINCT _n)" : "count(*)",
    problems:
      shape.faulty.length > 0 ? [unionOf([rejectsOf(`(FROM ${all} WHERE _problem IS NOT NULL)`)])] : [],
    strays,
  };
}

function throwFaults(tried: { name: string }[], outcomes: Outcomes): void {
  const faults = tried.flatMap(({ name }, index): [string, Problem][] =>
    outcomes[index] ? [[name, outcomes[index]]] : [],
  );
  if (faults.length > 0) throw new FieldFaults(faults);
}

async function readRejects(
  engine: Engine,
  selection: Selection,
  { problems, strays }: Made,
  scratch: string[],
): Promise<{ problemRows: ProblemRow[]; rejected: number; strayCount: number }> {
  const { db } = engine.context;
  const selects = [
    ...problems.map((select) => `(SELECT *, false AS stray FROM (${select}))`),
    ...(strays.length > 0 ? [`(SELECT *, true AS stray FROM (${unionOf(strays)}))`] : []),
  ];
  if (selects.length === 0) return { problemRows: [], rejected: 0, strayCount: 0 };
  const table = db.scratchName("rejects");
  scratch.push(table);
  const rejected = await db.run(`CREATE TABLE ${table} AS ${selects.join(" UNION ALL ")}`);
  if (rejected === 0) return { problemRows: [], rejected, strayCount: 0 };
  const [problemRows, { strayCount }] = await Promise.all([
    db.all<ProblemRow>(`SELECT _file AS file, line, "column", left(value, ${CHARACTERS_SHOWN}) AS value, reason
      FROM (${await withLines(engine, selection as TableMap, table)} LIMIT ${ROWS_SHOWN})`),
    db.one<{ strayCount: number }>(`SELECT count(*) AS "strayCount" FROM ${table} WHERE stray`),
  ]);
  return { problemRows, rejected, strayCount };
}

function joinedNames({ joins }: Selection, relations: Map<unknown, Relation>): string[] {
  return joins
    .filter((join) => !isInline(join))
    .flatMap((join) => {
      const own = join.kind === "lookup" ? ["id"] : Object.keys(CONCEPT_COLUMNS);
      const names = join.kind === "rows" ? [...(relations.get(join.input)?.columns.keys() ?? [])] : own;
      return names.map((name) => `${join.alias}.${name}`);
    });
}

/** Runs a map or a part as a run would, but into scratch tables, and reads back the first rows. */
export function previewRows(
  engine: Engine,
  lookups: Lookups<Selection>,
): Promise<Omit<PreviewRows, "complete" | "caveats">> {
  const { selection, indexOf, pending } = lookups;
  const { db } = engine.context;
  const relations = new Map<unknown, Relation>();
  const seeing: SelectionOptions["relationOf"] = async (input, used) => {
    const relation = await relationOf(engine, input, used);
    relations.set(input, relation);
    return relation;
  };
  return execute(engine, selection, { indexOf, relationOf: seeing }, async (given) => {
    const outcomes: Outcomes = [];
    const options: SelectionOptions = {
      ...given,
      attempt: (work) =>
        work().then(
          (result) => {
            outcomes.push(null);
            return result;
          },
          (error: unknown) => {
            if (!(error instanceof ProblemError)) throw error;
            outcomes.push(error.problem);
            return undefined;
          },
        ),
    };
    const made = await (isTableMap(selection)
      ? makeMap(engine, { ...lookups, selection }, options, outcomes)
      : makePart(engine, selection, options, outcomes));

    const cells = made.fields.map(([, sql]) => `left((${sql})::VARCHAR, ${CHARACTERS_SHOWN})`);
    const [rows, { written, added }, { problemRows, rejected, strayCount }] = await Promise.all([
      db.all<PreviewRows["rows"][number]>(
        `SELECT _row AS "row", [${cells}]::VARCHAR[] AS cells FROM ${made.table} WHERE rowid < ${ROWS_SHOWN} ORDER BY rowid`,
      ),
      db.one<{ written: number; added: number }>(
        `SELECT ${made.written} AS written, count(*) - written AS added FROM ${made.table}`,
      ),
      readRejects(engine, selection, made, options.scratch),
    ]);
    const read = (relations.get(selection.input)?.records ?? 0) + strayCount;
    return {
      fields: made.fields.map(([name]) => ({
        name,
        concept: isConceptField({ name }),
        pending: pending.has(name),
      })),
      rows,
      problemRows,
      counts: { read, written, filtered: Math.max(0, read - written - rejected), rejected, added },
      joined: joinedNames(selection, relations),
    };
  });
}
