import { join as joinPath } from "node:path";
import type { ConceptJoin, Join, Selection } from "../../../shared/model/project.ts";
import { type CompileInputs, compile } from "../../engine/compiler/compilation.ts";
import { keepUnique, selectRows } from "../../engine/compiler/selection.ts";
import { pathsIn } from "../../engine/compiler/usage.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { runSelection } from "../../engine/executor/views.ts";
import { readCodeMap } from "../../inputs/vocabulary/code-map.ts";
import { literal, parquet } from "../../platform/sql.ts";
import { indexesOf } from "../../state/store/output.ts";
import { PARQUET } from "../../state/store/store.ts";
import type { ManifestReader } from "../lineage/manifest-reader.ts";

export type Directive = Join & ConceptJoin;

/** What a selection's `concept` directives meet. `nth` is a directive's place among them. */
export type Sightings = {
  key: string;
  /** (nth, system, code): every code, mapped or not. */
  codes: string;
  /** (nth, _file, _row, system, code, description, settled, kept): `kept` if the selection's own rules keep the row. */
  misses: string;
};

export const directivesOf = ({ joins }: Selection): Directive[] =>
  joins.filter((join) => join.kind === "concept");

const searchedIn = ({ vocabularies, codeMap }: Directive): string =>
  vocabularies.join(", ") || (codeMap?.file ?? "");

/** The selection less its columns, and less the joins that neither give a code nor decide which rows stay. */
function pared({ parser }: Engine, selection: Selection): Selection {
  const aliasesIn = (mapping: unknown): string[] =>
    pathsIn(parser, mapping).flatMap((path) => path.slice(0, -1));
  const needed = aliasesIn([selection.where, selection.unique]);
  const joins: Join[] = [];
  for (const join of selection.joins.toReversed()) {
    if (join.kind !== "concept" && join.missing !== "skip" && !needed.includes(join.alias)) continue;
    needed.push(...aliasesIn(join));
    joins.unshift(join);
  }
  const { at, input, unpivot, where, unique } = selection;
  return { at, input, unpivot, where, unique, joins, columns: [], todos: [] };
}

/** A plan with the codes that each directive meets: in all rows, and in those that the selection keeps. */
function compileCodes(inputs: CompileInputs, selection: Selection) {
  return compile(inputs, (compilation) => {
    const { compiler, codes } = selectRows(compilation, selection);
    const { builder } = compiler;
    if (selection.unique) keepUnique(compiler, selection.unique);
    const directives = codes.map(({ join, rows, code, system, description }, position) => {
      const columns = {
        nth: String(position),
        _file: "_file",
        _row: "_row",
        system: `coalesce(${system?.sql ?? "NULL"}, ${literal(searchedIn(join))})`,
        code: code.sql,
        description: description?.sql ?? "NULL::VARCHAR",
        concept_id: `${builder.aliases.get(join.alias)?.get("concept_id")?.sql}`,
      };
      const select = (from: string): string =>
        builder.select("codes", columns, { from, where: `${code.sql} IS NOT NULL` });
      return { join, all: select(rows), kept: select(builder.last) };
    });
    return { rows: builder.last, directives };
  });
}

async function writeSightings(
  { engine, store, outputs }: ManifestReader,
  selection: Selection,
  folder: string,
): Promise<null> {
  const { context, project } = engine;
  const indexOf = (table: string, fields: string[]): string => store.index(indexesOf(outputs, table), fields);
  return runSelection(
    engine,
    { selection, compile: compileCodes, indexOf, describesCodes: true },
    async ({ plan, sql }) => {
      const { where, unique, joins } = selection;
      const dropsRows = where || unique || joins.some((join) => join.kind !== "concept");
      const misses: string[] = [];
      for (const { join, all, kept } of plan.directives) {
        const map = join.codeMap && (await readCodeMap(context, project.folder, join.codeMap));
        const missed = (node: string): string => `
        SELECT * EXCLUDE (concept_id), ${map ? `code IN (SELECT code FROM ${map.sql})` : "false"} AS settled, ${node === kept} AS kept
        FROM (${sql(node)}) WHERE concept_id = 0`;
        misses.push(missed(kept), ...(dropsRows ? [missed(all)] : []));
      }
      const codes = plan.directives.map(({ all }) => `SELECT DISTINCT nth, system, code FROM (${sql(all)})`);
      for (const [name, selects] of Object.entries({ codes, misses })) {
        const file = literal(joinPath(folder, `${name}.parquet`));
        await engine.heavy(() =>
          context.db.run(`COPY (${selects.join(" UNION ALL ")}) TO ${file} (${PARQUET})`),
        );
      }
      return null;
    },
  );
}

/** Runs a selection as far as its concepts, with the files as they now are. */
export async function sightCodes(reader: ManifestReader, whole: Selection): Promise<Sightings> {
  const { engine, outputs } = reader;
  await engine.preparedParser(whole);
  const selection = pared(engine, whole);
  const key = [
    "code sightings",
    await engine.resolver.fingerprintOf([selection]),
    directivesOf(selection).map(({ description }) => description?.text),
    selection.joins.map((join) => (join.kind === "lookup" ? indexesOf(outputs, join.table) : null)),
  ];
  const { folder } = await engine.context.cache.entry(key, (draft) =>
    writeSightings(reader, selection, draft),
  );
  return {
    key: folder,
    codes: parquet(joinPath(folder, "codes.parquet")),
    misses: parquet(joinPath(folder, "misses.parquet")),
  };
}
