import {
  CHANGE_KINDS,
  type ChangeKind,
  type CodeChange,
  type VocabularyImpact,
} from "../../../shared/model/vocabulary-impact.ts";
import type { Vocabulary } from "../../inputs/vocabulary/vocabulary.ts";
import type { Database } from "../../platform/database.ts";
import type { ConceptRows } from "./concept-rows.ts";

export type Side = ConceptRows & { vocabulary: Vocabulary };

const TARGET = `{id: concept_id, domain: domain, "sourceId": source_concept_id, "valueId": value_concept_id,
  "unitId": unit_concept_id}`;

/** The (system, code) of each code whose rows may differ. They are few, and only their rows are compared one by one. */
function suspectsQuery(before: ConceptRows, after: ConceptRows): string {
  const meanings = ({ concepts }: ConceptRows): string =>
    `SELECT DISTINCT system, code, ${TARGET}, problem, dated FROM ${concepts}`;
  return `
    WITH old AS MATERIALIZED (${meanings(before)}), new AS MATERIALIZED (${meanings(after)})
    SELECT system, code FROM ((FROM old EXCEPT FROM new) UNION (FROM new EXCEPT FROM old) UNION FROM new WHERE dated)`;
}

/**
 * The codes whose concepts differ, with the source rows that have them. A row counts once for each code, however many
 * maps read it. A code with several meanings over time has a change for each meaning that differs.
 */
function changesQuery(before: ConceptRows, after: ConceptRows, suspects: string): string {
  const byRow = ({ concepts, tables }: ConceptRows): string => `
    SELECT system, code, _file, _row, list_sort(list(DISTINCT ${TARGET})) AS targets, min(problem) AS problem,
      min(description) AS description, bool_or(concept_id <> 0) AS mapped, list_sort(list(DISTINCT domain)) AS domains,
      list_sort(list_distinct(list(target))) AS tables
    FROM (FROM ${concepts} AS found SEMI JOIN ${suspects} USING (system, code)) LEFT JOIN ${tables} AS taken USING (_file, _row)
    GROUP BY ALL`;
  return `
    WITH changed AS (
      SELECT was.system, was.code, was.description, was.targets AS before, now.targets AS after,
        CASE WHEN now.problem IS NOT NULL AND was.problem IS NULL THEN 'problem'
          WHEN was.mapped AND NOT now.mapped THEN 'newly_unmapped'
          WHEN now.mapped AND NOT was.mapped THEN 'newly_mapped'
          WHEN was.tables <> now.tables AND was.domains <> now.domains THEN 'moved' ELSE 'changed' END AS kind,
        if(kind = 'problem', now.problem, NULL) AS problem,
        if(kind <> 'problem' AND was.tables <> now.tables, {before: was.tables, after: now.tables}, NULL) AS tables
      FROM (${byRow(before)}) AS was JOIN (${byRow(after)}) AS now ON was.system = now.system AND was.code = now.code
        AND was._file IS NOT DISTINCT FROM now._file AND was._row IS NOT DISTINCT FROM now._row
      WHERE was.targets <> now.targets OR kind = 'problem')
    SELECT kind, system, code, min(description) AS description, count(*) AS rows, before, after, tables, problem
    FROM changed GROUP BY ALL`;
}

/** Gives the targets of one side their names in its own release. */
async function nameTargets(
  changes: CodeChange[],
  side: "before" | "after",
  vocabulary: Vocabulary,
): Promise<void> {
  const targets = changes.flatMap((change) => change[side]);
  const concepts = await vocabulary.concepts([...new Set(targets.map(({ id }) => id))]);
  const names = new Map(concepts.map(({ id, name }) => [id, name]));
  for (const target of targets) target.name = names.get(target.id) ?? null;
}

/** `limit` is the most changes to return of each kind. */
export async function compareSides(
  db: Database,
  before: Side,
  after: Side,
  limit: number,
): Promise<Pick<VocabularyImpact, "totals" | "changes">> {
  // Only a table shows DuckDB how few they are. Otherwise it hashes all the source rows instead.
  const suspects = db.scratchName("suspects");
  await db.run(`CREATE TABLE ${suspects} AS ${suspectsQuery(before, after)}`);
  const found = await db.all<CodeChange & { total: { codes: number; rows: number } }>(`
    SELECT *, {codes: count(DISTINCT (system, code)) OVER own, rows: (sum(rows) OVER own)::BIGINT} AS total
    FROM (${changesQuery(before, after, suspects)}) WINDOW own AS (PARTITION BY kind)
    QUALIFY row_number() OVER (PARTITION BY kind ORDER BY rows DESC, system, code, before, after) <= ${limit}
    ORDER BY rows DESC, system, code, before, after`);
  const totalOf = (kind: string) =>
    found.find((change) => change.kind === kind)?.total ?? { codes: 0, rows: 0 };
  const totals = Object.fromEntries(Object.keys(CHANGE_KINDS).map((kind) => [kind, totalOf(kind)]));
  const changes = found.map(({ total: _total, ...change }) => change);
  await nameTargets(changes, "before", before.vocabulary);
  await nameTargets(changes, "after", after.vocabulary);
  return { totals: totals as Record<ChangeKind, { codes: number; rows: number }>, changes };
}
