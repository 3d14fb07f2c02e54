import { fieldsOfColumn, tablesOf as tablesWritten } from "../../../shared/model/by-domain.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import type { Expression, Selection } from "../../../shared/model/project.ts";
import { pathsIn } from "../../engine/compiler/usage.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { identifier } from "../../platform/sql.ts";
import { lookupIndexesOf, type StepOutput } from "../../state/store/output.ts";
import { isTableMap } from "./outline.ts";

export type Lookups<Looking> = {
  selection: Looking;
  indexOf(table: string, fields: string[]): string;
  /** The fields whose values are only stand-ins. */
  pending: Set<string>;
  caveats: string[];
};

/** In place of an index that no run has made yet, every key that is not null finds this one entry. */
const standIn = (fields: string[]): string =>
  `(SELECT 'any' AS key, 0 AS id${fields.map((name) => `, NULL::INTEGER AS ${identifier(name)}`).join("")})`;

function anyKey(key: Expression): Expression {
  // Alone, a word that SQL reserves is a column; inside an expression it is not.
  const text = /^(?!null$)[a-z_]\w*$/i.test(key.text) ? identifier(key.text) : key.text;
  return { ...key, text: `CASE WHEN (${text}\n) IS NOT NULL THEN 'any' END` };
}

/** Points a selection's lookups at the published index maps, or at a stand-in where there is none. */
export async function publishedLookups<Looking extends Selection>(
  engine: Engine,
  selection: Looking,
  outputs: StepOutput[],
): Promise<Lookups<Looking>> {
  const parser = await engine.preparedParser(selection);
  const isPublished = (table: string): boolean =>
    outputs.some(({ indexes }) => indexes.some((index) => index.table === table));
  const lookups = selection.joins.filter((join) => join.kind === "lookup");
  const open = lookups.filter(({ table }) => !isPublished(table));
  const aliases = new Set(open.map(({ alias }) => alias));
  const tablesOf = (joins: typeof lookups): string =>
    [...new Set(joins.map(({ table }) => table))].join(", ");
  const known = tablesOf(lookups.filter(({ table }) => isPublished(table)));

  // A neutral column, such as `person`, is shown under the names of the fields that it fills.
  const fieldsOf = (column: string): string[] =>
    (isTableMap(selection) ? tablesWritten(selection) : [])
      .flatMap((table) => fieldsOfColumn(column, cdmTable(engine.cdm, table)))
      .map(({ name }) => name);
  const pending = selection.columns.filter((column) =>
    column.kind === "joined"
      ? aliases.has(column.alias)
      : pathsIn(parser, column).some((path) => path.length > 1 && aliases.has(path[0] ?? "")),
  );
  return {
    selection: {
      ...selection,
      joins: selection.joins.map((join) =>
        join.kind === "lookup" && aliases.has(join.alias) && parser.known(join.key)
          ? { ...join, key: anyKey(join.key), on: [] }
          : join,
      ),
    },
    indexOf: (table, fields) => {
      if (!isPublished(table)) return standIn(fields);
      // A field that the published index map does not carry yet is empty.
      return `(FROM ${engine.store.index(lookupIndexesOf(outputs, table))} UNION ALL BY NAME FROM ${engine.store.index([], fields)})`;
    },
    pending: new Set(pending.flatMap(({ name }) => [name, ...fieldsOf(name)])),
    caveats: [
      ...(open.length > 0
        ? [
            `No ids of ${tablesOf(open)} have been published yet, so every key counts as found. A run may not find them all.`,
          ]
        : []),
      ...(known
        ? [`Ids of ${known} are those last published. A key added since then is unknown until the next run.`]
        : []),
    ],
  };
}
