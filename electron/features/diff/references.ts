import { columnsByField, tablesOf } from "../../../shared/model/by-domain.ts";
import type { CdmField } from "../../../shared/model/cdm.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import { pathsIn } from "../../engine/compiler/usage.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { literal } from "../../platform/sql.ts";
import type { Part, StepOutput } from "../../state/store/output.ts";

/** Tables are matched after those that they point at. The rest lie between these two lists. */
const FIRST = ["location", "care_site", "provider", "person", "visit_occurrence", "visit_detail"];
const LAST = ["note_nlp", "episode_event", "fact_relationship", "cost"];

export const inMatchingOrder = (tables: string[]): string[] => [
  ...FIRST.filter((table) => tables.includes(table)),
  ...tables.filter((table) => !FIRST.includes(table) && !LAST.includes(table)),
  ...LAST.filter((table) => tables.includes(table)),
];

const COST_DOMAINS = {
  visit: "visit_occurrence",
  "visit detail": "visit_detail",
  condition: "condition_occurrence",
  drug: "drug_exposure",
  procedure: "procedure_occurrence",
  device: "device_exposure",
  measurement: "measurement",
  observation: "observation",
  specimen: "specimen",
};

/** The tables that a foreign key can point at. `sql` gives the name of the one that a row points at. */
export type Reference = { tables: string[]; sql: string };

const toTable = (table: string): Reference => ({ tables: [table], sql: literal(table) });

/** The tables that the part's map looks up to fill a field, going by today's step file. */
function lookedUp({ project, parser, cdm }: Engine, output: StepOutput, part: Part, field: string): string[] {
  const maps = project.steps
    .find(({ id }) => id === output.shape.id)
    ?.maps.filter((map) => tablesOf(map).includes(part.table));
  // A large map may have written several slices, and only its first has no number.
  const soFar = output.parts.slice(0, output.parts.indexOf(part) + 1);
  const map = maps?.[soFar.filter(({ table, slice }) => table === part.table && !slice).length - 1];
  if (!map) return [];
  const column = columnsByField(map.columns, cdmTable(cdm, part.table)).get(field);
  const aliases =
    column?.kind === "joined" ? [column.alias] : pathsIn(parser, column).map(([alias]) => alias);
  const joins = map.joins.filter(({ alias }) => aliases.includes(alias));
  return [...new Set(joins.flatMap((join) => (join.kind === "lookup" ? join.table : [])))];
}

/** What a field of a part points at, or null if it holds no row's id. */
export function referenceOf(
  engine: Engine,
  output: StepOutput,
  part: Part,
  field: CdmField,
): Reference | null {
  if (field.primaryKey || field.type !== "integer") return null;
  // The CDM leaves some foreign keys undeclared, but names them after the key.
  const declared = engine.cdm.tables.find(
    ({ name, primaryKey }) => name === field.references || primaryKey === field.name,
  );
  if (declared) return toTable(declared.name);
  const [only, ...others] = lookedUp(engine, output, part, field.name);
  if (only && others.length === 0) return toTable(only);
  if (field.name !== "cost_event_id") return null;
  const cases = Object.entries(COST_DOMAINS).map(([domain, table]) => `WHEN '${domain}' THEN '${table}'`);
  return { tables: Object.values(COST_DOMAINS), sql: `CASE lower(cost_domain_id) ${cases.join(" ")} END` };
}
