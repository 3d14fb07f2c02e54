import { useEffect, useMemo, useState } from "react";
import type { FieldGuide, InputColumn } from "../../../shared/model/design.ts";
import type { Problem } from "../../../shared/model/problem.ts";
import { columnExpression } from "../../../shared/model/sql-names.ts";
import { asMap, asText, type YamlMap } from "../../../shared/yaml/data.ts";
import { call } from "../../client/client.ts";
import { useDebouncedQuery } from "../../client/use-debounced-query.ts";
import { useFilesRevision, useViewDrafts } from "./context.ts";
import { fileJoinsOf, joinedColumn } from "./joins.ts";
import { arrowsOf, columnOf, expressionOf, inputKeys, type Mapping } from "./mapping.ts";

export type MapInput = {
  columns: InputColumn[];
  joinColumns: Record<string, InputColumn[]>;
  /** How many rows the profiles are of. */
  rows: number | null;
  /** The header has not been read yet. */
  waiting: boolean;
  problem: Problem | null;
  /** Waits for a column's profile, which comes after its name. */
  profiled(column: InputColumn): Promise<InputColumn>;
};

const unprofiled = (name: string): InputColumn => ({ name, sql: columnExpression(name), profile: null });

/** The columns of each file that a map joins. One that cannot be read has none, and the preview says why. */
function useJoinColumns(file: string, mapping: Mapping): MapInput["joinColumns"] {
  const [found, setFound] = useState<MapInput["joinColumns"]>({});
  const inputs = fileJoinsOf(mapping).map(([alias, keys]) => [alias, inputKeys({ keys })]);
  const request = JSON.stringify([inputs, useViewDrafts(file), useFilesRevision()]);
  useEffect(() => {
    const [inputs, drafts]: [[string, YamlMap][], Record<string, string>] = JSON.parse(request);
    let wanted = true;
    const timer = setTimeout(async () => {
      const read = inputs.map(async ([alias, keys]) => {
        const profile = await call("profileInput", { keys, drafts, depth: "sample" });
        return [alias, profile.ok ? profile.value.columns : []] as const;
      });
      const columns = Object.fromEntries(await Promise.all(read));
      if (wanted) setFound(columns);
    }, 200);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [request]);
  return found;
}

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
  const header = useDebouncedQuery("profileInput", { ...probe, depth: "header" }, revision, 200);
  const sample = useDebouncedQuery("profileInput", { ...probe, depth: "sample" }, revision, 200);
  const found = sample.value ?? header.value;
  const failure = sample.problem ?? header.problem;
  const problem = found && failure?.code === "disconnected" ? null : failure;
  const { name, value } = asMap(mapping.keys.unpivot);
  const others = JSON.stringify([
    ...[name, value].map((made) => asText(made).toLowerCase()).filter(Boolean),
    ...(problem && !found ? namedColumns(mapping, fields) : []),
  ]);
  const joinColumns = useJoinColumns(file, mapping);
  const columns = useMemo(() => {
    const joined = Object.entries(joinColumns).flatMap(([alias, own]) =>
      own.map((column) => joinedColumn(alias, column)),
    );
    const made = [...new Set<string>(JSON.parse(others))].filter(
      (name) => !joined.some((one) => one.name === name),
    );
    return [...made.map(unprofiled), ...(found?.columns ?? []), ...joined];
  }, [others, found, joinColumns]);
  return {
    columns,
    joinColumns,
    rows: found?.rows ?? null,
    waiting: !found && !problem,
    problem,
    async profiled(column) {
      const result = sample.loading ? await call("profileInput", { ...probe, depth: "sample" }) : null;
      return (result?.ok && result.value.columns.find(({ name }) => name === column.name)) || column;
    },
  };
}
