import { useMemo } from "react";
import type { FieldGuide, InputColumn } from "../../shared/model/design.ts";
import type { Problem } from "../../shared/model/problem.ts";
import { asMap, asText } from "../../shared/yaml/data.ts";
import { call } from "../client/client.ts";
import { useFilesRevision, useViewDrafts } from "./context.ts";
import { arrowsOf, columnOf, expressionOf, inputKeys, type Mapping } from "./mapping.ts";
import { useSettled } from "./use-settled.ts";

export type MapInput = {
  columns: InputColumn[];
  /** How many rows the profiles are of. */
  rows: number | null;
  /** Nothing is known of it yet. */
  waiting: boolean;
  problem: Problem | null;
  /** Waits for a column's profile, which comes after its name. */
  profiled(column: InputColumn): Promise<InputColumn>;
};

const unprofiled = (name: string): InputColumn => ({
  name,
  sql: /^[a-z_]\w*$/.test(name) ? name : `"${name.replaceAll('"', '""')}"`,
  profile: null,
});

/** A spec may be imported before its data has come. Its arrows then show the columns that they name. */
function namedColumns(mapping: Mapping, fields: FieldGuide[]): string[] {
  const certain = arrowsOf(mapping, fields).filter(
    ({ column, field, todo }) =>
      todo || expressionOf(columnOf(mapping, field) ?? mapping.keys.store_index_map).toLowerCase() === column,
  );
  return [...new Set(certain.map(({ column }) => column))];
}

/** The columns that a map reads: their names at once, and their profiles when those are ready. */
export function useInput(file: string, mapping: Mapping, fields: FieldGuide[]): MapInput {
  const probe = { keys: inputKeys(mapping), drafts: useViewDrafts(file) };
  const revision = useFilesRevision();
  const header = useSettled("profileInput", { ...probe, depth: "header" }, revision, 200);
  const sample = useSettled("profileInput", { ...probe, depth: "sample" }, revision, 200);
  const found = sample.value ?? header.value;
  const problem = sample.problem ?? header.problem;
  const { name, value } = asMap(mapping.keys.unpivot);
  const others = JSON.stringify([
    ...[name, value].map((made) => asText(made).toLowerCase()).filter(Boolean),
    ...(problem && !found ? namedColumns(mapping, fields) : []),
  ]);
  const columns = useMemo(
    () => [...[...new Set<string>(JSON.parse(others))].map(unprofiled), ...(found?.columns ?? [])],
    [others, found],
  );
  return {
    columns,
    rows: found?.rows ?? null,
    waiting: !found && !problem,
    problem,
    async profiled(column) {
      const result = sample.loading ? await call("profileInput", { ...probe, depth: "sample" }) : null;
      return (result?.ok && result.value.columns.find(({ name }) => name === column.name)) || column;
    },
  };
}
