// Puts steps and views in the model. Their keys are declared in shared/model/grammar/step-file.ts.
import { BY_DOMAIN, DOMAIN_TABLES } from "../../../shared/model/by-domain.ts";
import type { CdmDefinition, CdmTable } from "../../../shared/model/cdm.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import type { ValueOf } from "../../../shared/model/grammar/rule.ts";
import {
  fileId,
  type MAP,
  NO_LOOKUP_IN_VIEW,
  type PART,
  STEP,
  VIEW,
} from "../../../shared/model/grammar/step-file.ts";
import type { MapStep, Routes, Selection, TableMap, View } from "../../../shared/model/project.ts";
import { didYouMean } from "../../platform/near-match.ts";
import { mapWithBlocks, withBlocks } from "./macros.ts";
import { type ProjectNames, readSelection } from "./selection.ts";
import { invalid, type YamlNode } from "./yaml-node.ts";

type MapFields = ValueOf<typeof MAP>;

function readSequence(keys: MapFields, table: CdmTable): string | null {
  const mapsKey = keys.columns?.some((column) => column.name === table.primaryKey);
  if (table.primaryKey && !mapsKey) return keys.store_sequence?.toLowerCase() ?? table.name;
  const why = mapsKey ? `this map fills ${table.primaryKey} itself` : `${table.name} has no key`;
  if (keys.places.stable_id)
    throw invalid(keys.places.stable_id, `There is no id for stable_id to keep: ${why}.`);
  const at = keys.places.store_sequence;
  if (at) throw invalid(at, `There is nothing for a sequence to number: ${why}.`);
  return null;
}

function readCarries(keys: MapFields, table: CdmTable): string[] {
  if (keys.places.index_carries && !keys.store_index_map)
    throw invalid(keys.places.index_carries, "This applies only with 'store_index_map'.");
  const fields = table.fields
    .filter(({ type, primaryKey }) => type === "integer" && !primaryKey)
    .map(({ name }) => name);
  const names = (keys.index_carries ?? []).map(({ name, at }) => {
    if (["id", "key"].includes(name))
      throw invalid(at, `An index map has its own '${name}', so it cannot carry that field.`);
    if (fields.includes(name)) return name;
    throw invalid(
      at,
      `An index map of ${table.name} can carry its other whole-number fields, and '${name}' is none.${didYouMean(name, fields)}`,
    );
  });
  return [...new Set(names)].sort();
}

function readRoutes({ to, unmapped, tables, places }: MapFields): Routes {
  const all = Object.values(DOMAIN_TABLES);
  const misplaced = places.store_sequence ?? places.index_carries;
  if (misplaced) throw invalid(misplaced, "This applies to one table, and 'to: by_domain' writes several.");
  if (!unmapped)
    throw invalid(to.at, "'to: by_domain' needs 'unmapped', the table for codes that have no concept.");
  const other = [unmapped, ...(tables ?? [])].find(({ name }) => !all.includes(name));
  if (other) throw invalid(other.at, `'${other.name}' is no domain's table. Those are ${all.join(", ")}.`);
  const isListed = (table: string): boolean =>
    !tables || [unmapped, ...tables].some(({ name }) => name === table);
  return { tables: all.filter(isListed), unmapped: unmapped.name };
}

function readMap(written: MapFields, cdm: CdmDefinition, project: ProjectNames): TableMap {
  const routes = written.to.name === BY_DOMAIN && readRoutes(written);
  const tables = (routes ? routes.tables : [project.tableName(written.to)]).map((name) =>
    cdmTable(cdm, name),
  );
  const keys = mapWithBlocks(written, project.macros, tables);
  const common = {
    indexKey: keys.store_index_map,
    stableKey: keys.stable_id,
    ...(keys.exact_keys && { exactKeys: true }),
    tolerance: keys.tolerate ?? { rows: 0 },
  };
  if (routes) {
    return {
      ...readSelection(keys, project),
      ...common,
      table: BY_DOMAIN,
      routes,
      carries: [],
      sequence: null,
    };
  }
  const misplaced = keys.places.unmapped ?? keys.places.tables;
  if (misplaced) throw invalid(misplaced, "This applies only with 'to: by_domain'.");
  const [table] = tables as [CdmTable];
  if (keys.store_index_map && !table.primaryKey) {
    throw invalid(keys.store_index_map.at, `${table.name} has no id for an index map to remember.`);
  }
  return {
    ...readSelection(keys, project),
    ...common,
    table: table.name,
    carries: readCarries(keys, table),
    sequence: readSequence(keys, table),
  };
}

/** Reads only the id, which a file keeps even when the rest of it is wrong. */
export function readId(root: YamlNode): string {
  const node = root.entries().get("id");
  if (!node) throw root.fault("'id' is missing.");
  return fileId.read(node);
}

export function readStep(root: YamlNode, cdm: CdmDefinition, project: ProjectNames): MapStep {
  const { id, description, maps } = STEP.read(root);
  return {
    id,
    file: root.at.file,
    description,
    maps: maps.map((map) => readMap(map, cdm, project)),
    broken: false,
  };
}

function readPart(written: ValueOf<typeof PART>, project: ProjectNames): Selection {
  const keys = withBlocks(written, project.macros);
  const reserved = keys.columns?.find((column) => !/^[^_]/.test(column.name));
  if (reserved) throw invalid(reserved.at, "Names that begin with _ are Warren's own.");
  if (keys.pass_through && keys.places.group_by)
    throw invalid(keys.places.group_by, "A group has no columns to pass through.");
  const part = readSelection(keys, project);
  const lookup = part.joins.find(({ kind }) => kind === "lookup");
  if (lookup) throw invalid(lookup.at, NO_LOOKUP_IN_VIEW);
  return { ...part, groupBy: keys.group_by, ...(keys.pass_through && { passThrough: { asked: [] } }) };
}

export function readView(root: YamlNode, project: ProjectNames): View {
  const keys = VIEW.read(root);
  const parts =
    "sql" in keys
      ? keys.inputs.map(({ name, value }) => ({
          ...readPart({ ...value, pass_through: value.pass_through ?? !value.group_by }, project),
          sqlInput: { name, query: keys.sql },
        }))
      : ("union" in keys ? keys.union : [keys]).map((part) => readPart(part, project));
  if ("sql" in keys && parts.length === 0)
    throw invalid(keys.places.inputs, "'inputs' needs a file or a view.");
  return { id: keys.id, file: root.at.file, description: keys.description, parts };
}
