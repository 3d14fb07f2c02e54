import {
  columnsByField,
  endsAtStart,
  fieldsOfColumn,
  NEUTRAL_FIELDS,
  tablesOf,
  targetsOf,
} from "../../../shared/model/by-domain.ts";
import { type CdmDefinition, type CdmField, isConceptField } from "../../../shared/model/cdm.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import type { Problem } from "../../../shared/model/problem.ts";
import type { MapStep, Place, Selection, TableMap, View } from "../../../shared/model/project.ts";
import { didYouMean } from "../../platform/near-match.ts";
import { faultAt } from "../../platform/problems.ts";
import { cdmReadProblems } from "./cdm-reads.ts";
import { LIMITS } from "./limits.ts";
import { inputsOf } from "./meaning.ts";

const fault = (at: Place, code: string, message: string, remedy?: string): Problem =>
  faultAt(at, code, message, remedy).problem;

/** A required concept field is 0 when nothing is mapped to it. */
export const isRequiredConcept = (field: CdmField): boolean =>
  Boolean(field.required) && isConceptField(field);

function todoProblems(selection: Selection): Problem[] {
  const remedy = "Finish it and remove the to-do. A step with an open to-do does not run.";
  return [
    ...selection.todos.map((text) => fault(selection.at, "todo", `To do: ${text}`, remedy)),
    ...selection.columns.flatMap((column) =>
      column.kind === "todo"
        ? [
            {
              ...fault(column.at, "todo", `To do for ${column.name}: ${column.text}`, remedy),
              column: column.name,
            },
          ]
        : [],
    ),
  ];
}

function fieldProblems(cdm: CdmDefinition, map: TableMap): Problem[] {
  const tables = tablesOf(map).map((name) => cdmTable(cdm, name));
  const names = cdmTable(cdm, map.table).fields.map((field) => field.name);
  const fillsAny = (name: string): boolean => tables.some((table) => fieldsOfColumn(name, table).length > 0);
  const unknown = map.columns
    .filter(({ name }) => !fillsAny(name))
    .map(({ name, at }) => {
      const what = map.routes ? "None of this map's tables has a field" : `${map.table} has no field`;
      return fault(at, "unknown_field", `${what} '${name}'.${didYouMean(name, names.filter(fillsAny))}`);
    });
  const unmapped = tables.flatMap((table) => {
    const filled = columnsByField(map.columns, table);
    const neutralFor = (field: CdmField): string | undefined =>
      Object.keys(NEUTRAL_FIELDS).find((name) => fieldsOfColumn(name, table).includes(field));
    return table.fields
      .filter(
        (field) =>
          field.required && !field.primaryKey && !isRequiredConcept(field) && !filled.has(field.name),
      )
      .filter((field) => !endsAtStart(map, field))
      .map((field) => (map.routes && neutralFor(field)) || field.name);
  });
  const required = [...new Set(unmapped)].map((name) => ({
    ...fault(
      map.at,
      "required_field",
      `${map.routes ? `'${name}'` : `${map.table}.${name}`} is required, and nothing is mapped to it.`,
    ),
    column: name,
  }));
  return [...unknown, ...required];
}

function numberingProblems(steps: MapStep[]): Problem[] {
  const numbering = (map: { sequence: string | null }): string =>
    map.sequence ? `the sequence '${map.sequence}'` : "ids of its own";
  return [
    ...Map.groupBy(
      steps
        .flatMap(({ maps }) => maps)
        .flatMap((map) => targetsOf(map).map((target) => ({ ...target, at: map.at }))),
      (map) => map.table,
    ),
  ].flatMap(([table, maps]) =>
    maps.flatMap((map) => {
      const other = maps.find(({ sequence }) => sequence !== map.sequence);
      if (!other) return [];
      const message = `${table} takes ${numbering(map)} here, but ${numbering(other)} at ${other.at.file}:${other.at.line}.`;
      return [
        fault(
          map.at,
          "two_sequences",
          message,
          "A table has one sequence. Number all its maps the same way.",
        ),
      ];
    }),
  );
}

/** A sequence starts again in every run, so it would give out ids that the register has already assigned. */
function mixedStabilityProblems(maps: TableMap[]): Problem[] {
  const stable = maps.flatMap((map) =>
    map.stableKey ? targetsOf(map).map((target) => ({ ...target, map })) : [],
  );
  return maps.flatMap((map) => {
    const other =
      !map.stableKey &&
      stable.find((one) => targetsOf(map).some(({ sequence }) => sequence === one.sequence));
    if (!other) return [];
    const shared = tablesOf(map).includes(other.table) ? other.table : `the sequence '${other.sequence}'`;
    const message = `This map has no stable_id, but shares ${shared} with one that has, at ${other.map.at.file}:${other.map.at.line}.`;
    const remedy =
      "Give it a stable_id too. If its rows have no key, [_file, _row] stands for their place in the source.";
    return [fault(map.at, "needs_stable_id", message, remedy)];
  });
}

function lookupProblems(steps: MapStep[]): Problem[] {
  // A step that cannot be read may be the one that stores the index map, so no lookup is reported as faulty.
  if (steps.some((step) => step.broken)) return [];
  const storers = Map.groupBy(
    steps.flatMap((step) =>
      step.maps.flatMap((map, position) =>
        map.indexKey ? tablesOf(map).map((table) => ({ step, table, position })) : [],
      ),
    ),
    ({ table }) => table,
  );
  return steps.flatMap((step) =>
    step.maps.flatMap((map, position) =>
      map.joins.flatMap((join) => {
        if (join.kind !== "lookup") return [];
        if (storers.get(join.table)?.some((other) => other.step !== step || other.position < position))
          return [];
        const message = `No other step or earlier map stores an index map for ${join.table}.`;
        return [
          fault(join.at, "no_index", message, `Add 'store_index_map' to the map that writes ${join.table}.`),
        ];
      }),
    ),
  );
}

function nestingProblems(views: View[]): Problem[] {
  const byId = new Map(views.map((view) => [view.id, view]));
  const problems: Problem[] = [];
  const depths = new Map<string, number>();
  const depthOf = (id: string, trail: string[]): number => {
    const known = depths.get(id);
    if (known !== undefined) return known;
    let depth = 1;
    for (const input of byId.get(id)?.parts.flatMap(inputsOf) ?? []) {
      if (input.kind !== "view") continue;
      if (trail.includes(input.id)) {
        const circle = [...trail.slice(trail.indexOf(input.id)), input.id].join(" → ");
        problems.push(fault(input.at, "cycle", `Views read each other in a cycle: ${circle}.`));
        continue;
      }
      depth = Math.max(depth, 1 + depthOf(input.id, [...trail, input.id]));
      if (depth === LIMITS.viewNesting + 1) {
        problems.push(
          fault(input.at, "limit", `Views are nested over ${LIMITS.viewNesting} deep, the limit.`),
        );
      }
    }
    depths.set(id, depth);
    return depth;
  };
  for (const { id } of views) depthOf(id, [id]);
  return problems;
}

/** What can be found wrong with well-formed steps and views without looking at any data. */
export function ruleProblems(cdm: CdmDefinition, steps: MapStep[], views: View[]): Problem[] {
  const maps = steps.flatMap((step) => step.maps);
  return [
    ...maps.flatMap((map) => fieldProblems(cdm, map)),
    ...numberingProblems(steps),
    ...mixedStabilityProblems(maps),
    ...lookupProblems(steps),
    ...cdmReadProblems(steps, views),
    ...nestingProblems(views),
    ...[...views.flatMap((view) => view.parts), ...maps].flatMap(todoProblems),
  ];
}
