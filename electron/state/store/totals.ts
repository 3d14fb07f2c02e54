import type { Totals } from "../../../shared/model/run.ts";
import type { Coverage } from "../../../shared/model/unmapped.ts";
import type { Database } from "../../platform/database.ts";
import { rowsInAFile } from "../../platform/piece-size.ts";
import { type Part, partsOf, rowCount, type StepOutput } from "./output.ts";
import type { Store } from "./store.ts";

/** Each domain's concept field. Where only some rows should have a concept, the last entry is their source value, and a row that has neither does not count. */
const CODED: [domain: string, table: string, concept: string, coded?: string][] = [
  ["Visit", "visit_occurrence", "visit_concept_id"],
  ["Condition", "condition_occurrence", "condition_concept_id"],
  ["Drug", "drug_exposure", "drug_concept_id"],
  ["Procedure", "procedure_occurrence", "procedure_concept_id"],
  ["Device", "device_exposure", "device_concept_id"],
  ["Measurement", "measurement", "measurement_concept_id"],
  ["Observation", "observation", "observation_concept_id"],
  ["Specimen", "specimen", "specimen_concept_id"],
  ["Unit of measurement", "measurement", "unit_concept_id", "unit_source_value"],
  ["Unit of observation", "observation", "unit_concept_id", "unit_source_value"],
  ["Cause of death", "death", "cause_concept_id", "cause_source_value"],
  ["Gender", "person", "gender_concept_id"],
  ["Race", "person", "race_concept_id"],
  ["Ethnicity", "person", "ethnicity_concept_id"],
];

type Counts = Pick<Coverage, "rows" | "unmapped">;

type Rows = {
  db: Database;
  store: Store;
  outputs: StepOutput[];
  /** In a run with partitions, these count a large table part by part. */
  tasks?: { sum(selects: string[]): Promise<Counts> };
};

/** How many of each domain's rows have no concept. `known` gives the counts of a table that need not be read again. */
export async function countCoverage(
  { db, store, outputs, tasks }: Rows,
  known: (table: string) => Coverage[] | undefined = () => undefined,
): Promise<Coverage[]> {
  const counted = CODED.map(async ([domain, table, concept, coded]): Promise<Coverage[]> => {
    const parts = partsOf(outputs, table);
    const ready = parts.length === 0 ? [] : known(table);
    if (ready) return ready.filter((one) => one.domain === domain);
    // Grouping first takes half the time of testing each row.
    const count = (some: Part[]): string => `
      SELECT coalesce(sum(if(concept IS NULL, coded, "all")), 0)::BIGINT AS rows, coalesce(sum(if(concept IS NULL, coded, if(concept = 0, "all", 0))), 0)::BIGINT AS unmapped
      FROM (SELECT ${concept} AS concept, count(*) AS "all", count(${coded ?? "*"}) AS coded FROM ${store.rowsOf(table, some)} GROUP BY ALL)`;
    const counts = await (tasks && rowCount(parts) > rowsInAFile()
      ? tasks.sum(parts.map((part) => count([part])))
      : db.one<Counts>(count(parts)));
    return counts.rows > 0 ? [{ domain, table, ...counts }] : [];
  });
  return (await Promise.all(counted)).flat();
}

/** Counts a new CDM. A table whose stored files are those of `last` keeps the coverage that it had. */
export async function countTotals(
  rows: Rows,
  last: { outputs: StepOutput[]; totals?: Totals } | null,
): Promise<Totals> {
  const filesOf = (outputs: StepOutput[], table: string): string =>
    JSON.stringify(partsOf(outputs, table).map(({ file }) => file));
  const tables = [...new Set(rows.outputs.flatMap(({ parts }) => parts.map(({ table }) => table)))].sort();
  return {
    rows: Object.fromEntries(tables.map((table) => [table, rowCount(partsOf(rows.outputs, table))])),
    coverage: await countCoverage(rows, (table) =>
      last && filesOf(last.outputs, table) === filesOf(rows.outputs, table)
        ? last.totals?.coverage.filter((one) => one.table === table)
        : undefined,
    ),
  };
}
