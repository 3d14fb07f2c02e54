// Maps and views that read tables of the CDM, with `from: cdm:drug_exposure`.
import { tablesOf } from "../../../shared/model/by-domain.ts";
import type { Problem } from "../../../shared/model/problem.ts";
import {
  DERIVED_TABLES,
  type Input,
  type MapStep,
  type Selection,
  type View,
} from "../../../shared/model/project.ts";
import { faultAt } from "../../platform/problems.ts";
import { inputsOf } from "./meaning.ts";

type CdmInput = Input & { kind: "cdm" };

/** The CDM tables that a selection reads, through its views too. */
export function cdmInputsOf(selection: Selection, views: View[]): CdmInput[] {
  const selections = new Set([selection]);
  for (const one of selections)
    for (const input of inputsOf(one))
      if (input.kind === "view")
        for (const part of views.find(({ id }) => id === input.id)?.parts ?? []) selections.add(part);
  return [...selections].flatMap(inputsOf).filter((input) => input.kind === "cdm");
}

/** Tells each map which tables it reads, so that a step's place in the graph can be told from the step alone. */
export function noteCdmReads(steps: MapStep[], views: View[]): void {
  for (const map of steps.flatMap(({ maps }) => maps)) {
    const tables = cdmInputsOf(map, views).map(({ table }) => table);
    if (tables.length > 0) map.reads = [...new Set(tables)].sort();
  }
}

/** A table that nothing writes before the map would always be read as empty. */
export function cdmReadProblems(steps: MapStep[], views: View[]): Problem[] {
  // A step that cannot be read may be the one that writes the table.
  if (steps.some((step) => step.broken)) return [];
  return steps.flatMap((step) =>
    step.maps.flatMap((map, position) => {
      if (!map.reads) return [];
      const before = steps.flatMap((other) => (other === step ? step.maps.slice(0, position) : other.maps));
      const written = before.flatMap(tablesOf);
      return cdmInputsOf(map, views).flatMap(({ table, at }) => {
        if (written.includes(table)) return [];
        const [message, remedy] = DERIVED_TABLES.some((derived) => derived === table)
          ? [
              `${table} is derived after every step has run, so ${step.id} cannot read it.`,
              `Read the tables that it is derived from, or map ${table} in a step of your own.`,
            ]
          : [
              `No other step or earlier map writes ${table}, so ${step.id} cannot read it.`,
              `Map ${table} first.`,
            ];
        return faultAt(at, "unwritten_table", message, remedy).problem;
      });
    }),
  );
}
