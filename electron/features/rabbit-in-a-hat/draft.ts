import { parse } from "yaml";
import {
  CDM_VERSIONS,
  type CdmDefinition,
  type CdmTable,
  type CdmVersion,
} from "../../../shared/model/cdm.ts";
import { cdmDefinition } from "../../../shared/model/cdm-definition.ts";
import { columnExpression } from "../../../shared/model/sql-names.ts";
import { digestOf } from "../../platform/digest.ts";
import { didYouMean } from "../../platform/near-match.ts";
import { authorsWords } from "./column.ts";
import { findKeys, stableKeysOf, type TableKey } from "./keys.ts";
import { idOf, STEM_VIEW } from "./names.ts";
import { renderDraft } from "./render.ts";
import { draftSelection, mentionedFields, type SelectionDraft } from "./selection.ts";
import type { Spec, TableArrow } from "./spec.ts";
import { Stem } from "./stem.ts";

export type Draft = {
  id: string;
  /** Relative to the project. */
  file: string;
  text: string;
  /** A digest of the text's values, which ignores its comments. */
  digest: string;
  /** The CDM table that a step writes. */
  table?: string;
};

function fileDraft(id: string, selections: SelectionDraft[], table?: string): Draft {
  const text = renderDraft(id, table ? "maps" : "union", selections);
  const digest = digestOf(parse(text, { schema: "failsafe" }));
  return { id, file: `${table ? "steps" : "views"}/${id}.yaml`, text, digest, table };
}

function draftMap(
  map: TableArrow,
  table: CdmTable,
  cdm: CdmDefinition,
  keys: Map<string, TableKey>,
): SelectionDraft {
  const names = table.fields.map(({ name }) => name);
  const unknown = (name: string): string =>
    `CDM ${cdm.version} has no field ${table.name}.${name}.${didYouMean(name, names)}`;
  const key = keys.get(table.name)?.columns.get(map);
  return {
    ...draftSelection(map, table.fields, keys, unknown),
    to: table.name,
    indexKey: key && columnExpression(key),
  };
}

/** A map into a table that the CDM lacks cannot be a step, so it is drafted as a view that no step reads. */
function draftUnknownTable(map: TableArrow, cdm: CdmDefinition): SelectionDraft {
  const names = mentionedFields(map).filter(Boolean);
  const fields = names.map((name) => ({ table: map.target.name, name, type: "text" as const }));
  const selection = draftSelection(map, fields, new Map());
  const arrows = Map.groupBy(map.arrows, ({ to }) => to);
  for (const name of names) {
    const todo = authorsWords(arrows.get(name) ?? [], map.target.fields.get(name)?.comment ?? "");
    selection.columns.set(name, { value: { todo } });
  }
  selection.todos.unshift(
    `Warren writes no table ${map.target.name} in CDM ${cdm.version}. Move this to a step, or delete it.`,
  );
  return selection;
}

/** A step for each CDM table, so that steps depend on each other only as the CDM's tables do. */
export function draftProject(spec: Spec, cdm: CdmDefinition): { drafts: Draft[]; warnings: string[] } {
  const keys = findKeys(spec, cdm);
  const stem = new Stem(spec.tableArrows, cdm, keys);
  const drafts = stem.parts.length > 0 ? [fileDraft(STEM_VIEW, stem.parts)] : [];
  const warnings = stem.warnings;
  const outward = spec.tableArrows.filter(
    (map) => !map.target.stem && (!map.source.stem || stem.parts.length > 0),
  );
  for (const [id, maps] of Map.groupBy(outward, (map) => idOf(map.target.name))) {
    const table = cdm.tables.find(({ name }) => idOf(name) === id);
    const draft = (map: TableArrow): SelectionDraft =>
      table ? draftMap(map, table, cdm, keys) : draftUnknownTable(map, cdm);
    const stableKeys = table ? stableKeysOf(table, maps, keys) : [];
    const selections = maps.map((map, position) => ({
      ...(table && map.source.stem ? stem.route(map, draft) : draft(map)),
      stableKey: stableKeys[position],
    }));
    drafts.push(fileDraft(id, selections, table?.name));
    if (!table) {
      warnings.push(
        `Warren writes no table ${maps[0]?.target.name} in CDM ${cdm.version}; its maps are to-dos in views/${id}.yaml.`,
      );
    }
  }
  return { drafts, warnings };
}

export const namedVersion = (spec: Spec): CdmVersion | undefined =>
  CDM_VERSIONS.find((version) => spec.cdmName.toLowerCase().includes(`v${version}`));

/** The version that the spec names, or else the one that has more of the fields it points at. */
export function versionFor(spec: Spec): CdmVersion {
  const fitting = (version: CdmVersion): number => {
    const fields = cdmDefinition(version).tables.flatMap((table) => table.fields);
    const known = new Set(fields.map(({ table, name }) => `${table}.${name}`));
    return spec.tableArrows.flatMap((map) =>
      map.arrows.filter(({ to }) => known.has(`${map.target.name}.${to}`)),
    ).length;
  };
  return namedVersion(spec) ?? (fitting("5.3") > fitting("5.4") ? "5.3" : "5.4");
}
