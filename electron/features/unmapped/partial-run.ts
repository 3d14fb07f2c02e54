// Runs part of a map or view, with the files as they now are, to learn what its concepts meet and give.
import { join as joinPath } from "node:path";
import { startColumnOf } from "../../../shared/model/concept-joins.ts";
import type { Column, Selection, TableMap } from "../../../shared/model/project.ts";
import { type Compilation, compile } from "../../engine/compiler/compilation.ts";
import { joinsRead, pathsIn } from "../../engine/compiler/usage.ts";
import { runSelection } from "../../engine/executor/views.ts";
import { cdmInputsOf } from "../../inputs/project/cdm-reads.ts";
import { parquet } from "../../platform/sql.ts";
import { rowsAndOrigins } from "../../state/store/consumed.ts";
import { lookupIndexesOf, partsOf } from "../../state/store/output.ts";
import { copyAsParquet } from "../../state/store/store.ts";
import type { ManifestReader } from "../lineage/manifest-reader.ts";

/**
 * The selection with only what decides its concepts and which rows stay, and the `wanted` columns. The start date stays
 * because it chooses among a code's meanings, and the columns that read a concept because a value adds rows.
 */
function trimmed({ engine, outputs }: ManifestReader, selection: Selection, wanted: Column[]): Selection {
  const { at, input, unpivot, where, unique, joins, table, routes } = selection as TableMap;
  const concepts = joins.filter(({ kind }) => kind === "concept");
  const readsConcept = (column: Column): boolean =>
    pathsIn(engine.parser, column).some(
      (path) => path.length > 1 && concepts.some(({ alias }) => alias === path[0]),
    );
  const start = startColumnOf(engine.cdm, selection);
  const columns = selection.columns.filter(
    (column) => wanted.includes(column) || column === start || readsConcept(column),
  );
  // An index map that has not been published yet would find no key, and so skip every row.
  const skipping = joins.filter(
    (join) =>
      join.kind !== "concept" &&
      join.missing === "skip" &&
      (join.kind === "rows" || lookupIndexesOf(outputs, join.table).length > 0),
  );
  const kept = joinsRead(engine.parser, joins, [where, unique, ...wanted, start, ...concepts, ...skipping]);
  return {
    at,
    input,
    unpivot,
    where,
    unique,
    joins: kept,
    columns,
    todos: [],
    table,
    ...(routes && { routes }),
  } as Selection;
}

export type PartialRun<Nodes, Name extends string> = {
  /** Identifies the query in the cache key. */
  key: unknown;
  selection: Selection;
  /** The columns that `build` computes. */
  columns?: Column[];
  build(compilation: Compilation, selection: Selection): Nodes & { rows: string };
  /** The queries to store, given the SQL of the plan's nodes. */
  queries(nodes: Nodes, sql: (node: string) => string): Promise<Record<Name, string>> | Record<Name, string>;
};

/** Stores the rows of each query in the cache, unless they are there, and returns a relation for each. */
export async function runPart<Nodes, Name extends string>(
  reader: ManifestReader,
  run: PartialRun<Nodes, Name>,
): Promise<Record<Name, string>> {
  const { engine, store, outputs } = reader;
  await engine.preparedParser(run.selection);
  const selection = trimmed(reader, run.selection, run.columns ?? []);
  const key = [
    run.key,
    cdmInputsOf(selection, engine.project.views).map(({ table }) => rowsAndOrigins(partsOf(outputs, table))),
    await engine.resolver.fingerprintOf([selection]),
    selection.joins.map((join) => (join.kind === "concept" ? join.description?.text : null)),
    selection.joins.map((join) => (join.kind === "lookup" ? lookupIndexesOf(outputs, join.table) : null)),
  ];
  const { folder, facts } = await engine.context.cache.entry(key, (draft) =>
    runSelection(
      engine,
      {
        selection,
        compile: (inputs) => compile(inputs, (compilation) => run.build(compilation, selection)),
        indexOf: (table, fields) => store.index(lookupIndexesOf(outputs, table), fields),
        describesCodes: true,
      },
      async ({ plan, sql }) => {
        const queries: Record<string, string> = await run.queries(plan, sql);
        for (const [name, query] of Object.entries(queries)) {
          const file = joinPath(draft, `${name}.parquet`);
          await engine.heavy(() => engine.context.db.run(copyAsParquet(query, file)));
        }
        return Object.keys(queries);
      },
    ),
  );
  const relations = facts.map((name) => [name, parquet(joinPath(folder, `${name}.parquet`))]);
  return Object.fromEntries(relations);
}
