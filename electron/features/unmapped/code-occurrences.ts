import { resultAlias } from "../../../shared/model/concept-joins.ts";
import type { ConceptJoin, Join, Project, Selection } from "../../../shared/model/project.ts";
import type { JoinedCodes } from "../../engine/compiler/concept-join.ts";
import { keepUnique, selectRows } from "../../engine/compiler/selection.ts";
import { readCodeMap } from "../../inputs/vocabulary/code-map.ts";
import { invalidProject } from "../../platform/problems.ts";
import { literal } from "../../platform/sql.ts";
import type { ManifestReader } from "../lineage/manifest-reader.ts";
import { runPart } from "./partial-run.ts";

export type Directive = Join & ConceptJoin;

/** The codes that a selection's `concept` directives meet. `nth` is a directive's place among them. */
export type CodeOccurrences = {
  /** (nth, system, code): every code, mapped or not. */
  codes: string;
  /**
   * (nth, _file, _row, system, code, description, settled, kept): the rows that got no concept, not even from a later
   * alternative. `kept` is true if the selection's own rules keep the row.
   */
  misses: string;
};

export const directivesOf = ({ joins }: Selection): Directive[] =>
  joins.filter((join) => join.kind === "concept");

/** A step or view that cannot be read would otherwise pass for one that has no codes. */
export function requireReadable({ steps, views, problems }: Project): void {
  const unreadable = [
    ...steps.filter(({ broken }) => broken),
    ...views.filter(({ parts }) => parts.length === 0),
  ];
  const faults = problems.filter(
    ({ file, code }) => unreadable.some((one) => one.file === file) || /cycle/.test(code),
  );
  if (faults.length > 0) throw invalidProject(faults);
}

/** The columns that say which code a source row has. Without a system of its own, it is named for where it was sought. */
export function occurrenceColumns({ join, code, system, description }: JoinedCodes): Record<string, string> {
  const searched = join.vocabularies.join(", ") || (join.codeMap?.file ?? "");
  return {
    _file: "_file::VARCHAR",
    _row: "_row",
    system: `coalesce(${system?.sql ?? "NULL"}, ${literal(searched)})`,
    code: code.sql,
    description: description?.sql ?? "NULL::VARCHAR",
  };
}

export function findOccurrences(reader: ManifestReader, whole: Selection): Promise<CodeOccurrences> {
  const { context, project } = reader.engine;
  return runPart(reader, {
    key: "code occurrences",
    selection: whole,
    build(compilation, selection) {
      const { compiler, codes } = selectRows(compilation, selection);
      const { builder } = compiler;
      if (selection.unique) keepUnique(compiler, selection.unique);
      const directives = codes.map((joined) => {
        const { join, code, rows } = joined;
        const columns = {
          nth: String(directivesOf(selection).indexOf(join)),
          ...occurrenceColumns(joined),
          concept_id: `${builder.aliases.get(resultAlias(selection.joins, join))?.get("concept_id")?.sql}`,
        };
        const select = (from: string): string =>
          builder.select("codes", columns, { from, where: `${code.sql} IS NOT NULL` });
        return { join, all: select(rows), kept: select(builder.last) };
      });
      const { where, unique, joins } = selection;
      return {
        rows: builder.last,
        directives,
        dropsRows: Boolean(
          where || unique || joins.some((join) => "missing" in join && join.missing === "skip"),
        ),
      };
    },
    async queries({ directives, dropsRows }, sql) {
      const misses: string[] = [];
      for (const { join, all, kept } of directives) {
        const map = join.codeMap && (await readCodeMap(context, project.folder, join.codeMap));
        const missed = (node: string): string => `
          SELECT * EXCLUDE (concept_id), ${map ? `code IN (SELECT code FROM ${map.sql})` : "false"} AS settled, ${node === kept} AS kept
          FROM (${sql(node)}) WHERE concept_id = 0`;
        misses.push(missed(kept), ...(dropsRows ? [missed(all)] : []));
      }
      const codes = directives.map(({ all }) => `SELECT DISTINCT nth, system, code FROM (${sql(all)})`);
      return { codes: codes.join(" UNION ALL "), misses: misses.join(" UNION ALL ") };
    },
  });
}
