import { tablesOf } from "../../../shared/model/by-domain.ts";
import type { Selection, TableMap } from "../../../shared/model/project.ts";
import { routeRows } from "../../engine/compiler/routing.ts";
import { selectRows } from "../../engine/compiler/selection.ts";
import { allEnded } from "../../platform/concurrency.ts";
import { literal } from "../../platform/sql.ts";
import { allOf, type ManifestReader } from "../lineage/manifest-reader.ts";
import type { Route } from "../lineage/source-reads.ts";
import { directivesOf, occurrenceColumns } from "../unmapped/code-occurrences.ts";
import { runPart } from "../unmapped/partial-run.ts";

/** What one release gives today's sources, as two relations. */
export type ConceptRows = {
  /** The columns of `occurrenceColumns` and of FOUND: a row for each source row, code and target. */
  concepts: string;
  /** (_file, _row, target): the tables that the source rows with codes go to. */
  tables: string;
};

const FOUND = [
  "concept_id",
  "source_concept_id",
  "domain",
  "value_concept_id",
  "unit_concept_id",
  "problem",
  "dated",
] as const;

const NO_CONCEPTS = `'' AS _file, 0 AS _row, '' AS system, '' AS code, '' AS description, 0 AS concept_id,
  0 AS source_concept_id, '' AS domain, 0 AS value_concept_id, 0 AS unit_concept_id, '' AS problem, false AS dated`;

async function conceptsOf(reader: ManifestReader, selection: Selection): Promise<string> {
  const { rows } = await runPart(reader, {
    key: "concepts of each row",
    selection,
    build(compilation, trimmed) {
      const { compiler, codes } = selectRows(compilation, trimmed);
      const nodes = codes.map((joined) => {
        const columns = {
          ...occurrenceColumns(joined),
          ...Object.fromEntries(FOUND.map((name) => [name, joined.found[name]])),
        };
        return compiler.builder.select("codes", columns, {
          from: joined.rows,
          where: `${joined.code.sql} IS NOT NULL`,
        });
      });
      return { rows: compiler.builder.last, nodes };
    },
    queries: ({ nodes }, sql) => ({ rows: nodes.map((node) => `(${sql(node)})`).join(" UNION ALL ") }),
  });
  return `FROM ${rows}`;
}

async function rowsTaken(reader: ManifestReader, map: TableMap): Promise<string> {
  const { rows } = await runPart(reader, {
    key: ["rows that a map takes", map.routes],
    selection: map,
    columns: map.routes && map.columns.filter(({ name }) => name === "concept"),
    build(compilation, trimmed) {
      const { compiler } = selectRows(compilation, trimmed);
      const tables = tablesOf(map).map(literal);
      const target = `[${tables}][${map.routes ? routeRows(compiler, map, map.routes).route : 0} + 1]`;
      return { rows: compiler.builder.select("taken", { _file: "_file::VARCHAR", _row: "_row", target }) };
    },
    queries: ({ rows: node }: { rows: string }, sql) => ({ rows: sql(node) }),
  });
  return `FROM ${rows}`;
}

/** Runs every selection as far as its concepts, and each map that reads one as far as its `where`. */
export async function findConceptRows(
  reader: ManifestReader,
  selections: Map<Selection, Route[]>,
): Promise<ConceptRows> {
  const coded = [...selections].filter(([selection]) => directivesOf(selection).length > 0);
  const maps = new Set(
    coded.flatMap(([, routes]) => routes.flatMap(({ map, way }) => (way === "direct" ? map : []))),
  );
  const concepts = await allEnded(coded.map(([selection]) => conceptsOf(reader, selection)));
  const tables = await allEnded([...maps].map((map) => rowsTaken(reader, map)));
  return {
    concepts: allOf(concepts, NO_CONCEPTS),
    tables: allOf(tables, "'' AS _file, 0 AS _row, '' AS target"),
  };
}
