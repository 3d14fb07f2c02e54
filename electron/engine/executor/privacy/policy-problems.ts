// Finds the mappings that a privacy policy could not be applied to, before any row is read.
import { columnsByField, tablesOf } from "../../../../shared/model/by-domain.ts";
import type { CdmField, CdmTable } from "../../../../shared/model/cdm.ts";
import { cdmTable } from "../../../../shared/model/cdm-definition.ts";
import { holdsRowId, isKept, ownerField, treatmentOf } from "../../../../shared/model/privacy.ts";
import type { Problem } from "../../../../shared/model/problem.ts";
import type { Column, Input, MapStep, PrivacyPolicy, TableMap } from "../../../../shared/model/project.ts";
import { collecting, faultAt } from "../../../platform/problems.ts";
import type { Tree } from "../../compiler/expression/tree.ts";
import type { Engine } from "../engine.ts";
import { requireUsableList } from "./excluded-people.ts";

/** The columns that an expression's value is made from. Those that only choose among values do not count. */
function valuePaths(tree: Tree): string[][] {
  if (tree.kind === "column") return [tree.path];
  if (!("operands" in tree)) return [];
  const operands: Tree[] = tree.operands;
  return operands
    .filter((_, place) => tree.kind !== "choice" || tree.results.includes(place))
    .flatMap(valuePaths);
}

/** Whether all the rows of an input come from CDM tables, whose ids have been through the policy. */
function isFromCdm(engine: Engine, input: Input): boolean {
  if (input.kind !== "view") return input.kind === "cdm";
  const parts = engine.project.views.find(({ id }) => id === input.id)?.parts ?? [];
  return engine.resolver.dependenciesOf(parts).sources.length === 0;
}

type IdOrigin = "lookup" | "cdm" | "row number" | "source";

/** Where a column's values come from. A constant has no origin. */
function originsOf(engine: Engine, { input, joins }: TableMap, column: Column): IdOrigin[] {
  const tree = column.kind === "expression" && engine.parser.known(column.value);
  return (tree ? valuePaths(tree) : []).map((path) => {
    if (path.at(-1) === "_row") return "row number";
    if (path.length === 1) return isFromCdm(engine, input) ? "cdm" : "source";
    const join = joins.find(({ alias }) => alias === path[0]);
    if (join?.kind === "lookup") return "lookup";
    return join?.kind === "rows" && isFromCdm(engine, join.input) ? "cdm" : "source";
  });
}

function fieldFault(
  policy: PrivacyPolicy,
  table: CdmTable,
  field: CdmField,
  origins: IdOrigin[],
): [message: string, remedy: string] | null {
  const name = `${table.name}.${field.name}`;
  const keep = `list ${name} under the policy's 'keep'`;
  if (field.required && field.type !== "text" && treatmentOf(policy, table, field) === "removed")
    return [`The privacy policy removes ${name}, which is required.`, `Make it optional, or ${keep}.`];
  if (!holdsRowId(field)) return null;
  if (origins.includes("source") && policy.pseudonymize && !isKept(policy, field)) {
    const instead = field.primaryKey
      ? "Let Warren number the rows, with 'store_index_map'"
      : "Use a 'lookup'";
    return [
      `${name} takes an id from the source, which 'pseudonymize' does not allow.`,
      `${instead}. If it identifies nobody, ${keep}.`,
    ];
  }
  // Only a lookup shows that a row without a person belongs to one who is excluded.
  const decidesExclusion =
    table.name === "person"
      ? field.references === "location"
      : (table.name === "note_nlp" || !ownerField(table)) &&
        !field.primaryKey &&
        !["person", "location", "care_site", "provider"].includes(field.references ?? "");
  // The CDM holds no excluded rows, but locations are written first, so only a lookup can say whose they are.
  const isSafe = (origin: IdOrigin): boolean =>
    origin === "lookup" || (origin === "cdm" && table.name !== "person");
  if (!policy.exclude || !decidesExclusion || origins.every(isSafe)) return null;
  return [
    `${name} takes an id with no lookup, so rows of excluded people could be missed.`,
    "Use a 'lookup'.",
  ];
}

function mapProblems(engine: Engine, policy: PrivacyPolicy, map: TableMap): Problem[] {
  const problems: Problem[] = [];
  if (map.table === "person" && !map.indexKey && (policy.shiftDates || policy.exclude)) {
    const message =
      "The privacy policy knows people by the key in person's index map, and this map stores none.";
    problems.push(
      faultAt(
        map.at,
        "privacy_mapping",
        message,
        "Add 'store_index_map', with the patient's id in the source.",
      ).problem,
    );
  }
  for (const table of tablesOf(map).map((name) => cdmTable(engine.cdm, name))) {
    const columns = columnsByField(map.columns, table);
    for (const field of table.fields) {
      const column = columns.get(field.name);
      const fault = column && fieldFault(policy, table, field, originsOf(engine, map, column));
      if (fault)
        problems.push({ ...faultAt(column.at, "privacy_mapping", ...fault).problem, column: column.name });
    }
  }
  return problems;
}

/** What keeps the environment's policy from being applied to these steps. */
export async function policyProblems(engine: Engine, steps: MapStep[]): Promise<Problem[]> {
  const policy = engine.environment.privacy;
  if (!policy) return [];
  const problems: Problem[] = [];
  await collecting(problems, () => requireUsableList(engine));
  for (const { id, maps } of steps) {
    for (const map of maps) {
      await engine.preparedParser(map);
      problems.push(...mapProblems(engine, policy, map).map((problem) => ({ ...problem, stepId: id })));
    }
  }
  return problems;
}
