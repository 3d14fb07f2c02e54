import type { CdmDefinition, CdmTable } from "../../../shared/model/cdm.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import {
  type MapStep,
  POST_AUTOMATION,
  PRE_AUTOMATION,
  type Selection,
  type TableMap,
  type Tolerance,
  type View,
} from "../../../shared/model/project.ts";
import { didYouMean } from "../../platform/near-match.ts";
import { faultAt } from "../../platform/problems.ts";
import { readName } from "./project-file.ts";
import { readSelection, SELECTION_KEYS, type Surroundings } from "./selection.ts";
import type { YamlNode } from "./yaml-node.ts";

function readTolerance(node: YamlNode | undefined): Tolerance {
  const text =
    node?.matching(/^(\d+|(100|\d{1,2}(\.\d+)?) ?%)$/, "a count such as 10, or a share such as 2%") ?? "0";
  return text.endsWith("%") ? { share: Number.parseFloat(text) / 100 } : { rows: Number(text) };
}

function readSequence(node: YamlNode | undefined, table: CdmTable, selection: Selection): string | null {
  const mapsKey = selection.columns.some((column) => column.name === table.primaryKey);
  if (table.primaryKey && !mapsKey) return node ? readName(node).toLowerCase() : table.name;
  const why = mapsKey ? `this map fills ${table.primaryKey} itself` : `${table.name} has no key`;
  if (node) throw node.fault(`There is nothing for a sequence to number: ${why}.`);
  return null;
}

function readCarries(node: YamlNode | undefined, table: CdmTable, hasIndex: boolean): string[] {
  if (node && !hasIndex) throw node.fault("This applies only with 'store_index_map'.");
  const fields = table.fields
    .filter(({ type, primaryKey }) => type === "integer" && !primaryKey)
    .map(({ name }) => name);
  const names = (node?.list() ?? []).map((item) => {
    const name = item.text().toLowerCase();
    if (fields.includes(name)) return name;
    throw item.fault(
      `An index map of ${table.name} can carry its other whole-number fields, and '${name}' is none.${didYouMean(name, fields)}`,
    );
  });
  return [...new Set(names)].sort();
}

function readMap(node: YamlNode, cdm: CdmDefinition, project: Surroundings): TableMap {
  const nodes = node.fields(
    ["from", "to"],
    [...SELECTION_KEYS, "store_index_map", "index_carries", "store_sequence", "tolerate"],
  );
  const table = cdmTable(cdm, project.tableName(nodes.to));
  if (nodes.store_index_map && !table.primaryKey) {
    throw nodes.store_index_map.fault(`${table.name} has no id for an index map to remember.`);
  }
  const selection = readSelection(node, nodes, project);
  return {
    ...selection,
    table: table.name,
    indexKey: nodes.store_index_map?.expression(),
    carries: readCarries(nodes.index_carries, table, nodes.store_index_map !== undefined),
    sequence: readSequence(nodes.store_sequence, table, selection),
    tolerance: readTolerance(nodes.tolerate),
  };
}

export function readId(root: YamlNode): string {
  const node = root.entries().get("id");
  if (!node) throw root.fault("'id' is missing.");
  const id = readName(node);
  if ([PRE_AUTOMATION, POST_AUTOMATION].includes(id.toLowerCase()))
    throw node.fault(`'${id}' is Warren's own step.`);
  return id;
}

export function readStep(root: YamlNode, cdm: CdmDefinition, project: Surroundings): MapStep {
  const nodes = root.fields(["id", "maps"], ["description"]);
  const maps = nodes.maps.list().map((node) => readMap(node, cdm, project));
  return {
    id: readId(root),
    file: root.at.file,
    description: nodes.description?.text(),
    maps,
    broken: false,
  };
}

function readPart(node: YamlNode, project: Surroundings, headKeys: string[]): Selection {
  const nodes = node.fields(["from"], [...SELECTION_KEYS, "group_by", ...(headKeys as never[])]);
  const part = readSelection(node, nodes, project);
  const lookup = part.joins.find((join) => join.kind === "lookup");
  if (lookup)
    throw faultAt(
      lookup.at,
      "invalid_format",
      "A view cannot look up ids. Pass the key on, and look it up in the step.",
    );
  const reserved = part.columns.find((column) => !/^[^_]/.test(column.name));
  if (reserved) throw faultAt(reserved.at, "invalid_format", "Names that begin with _ are Warren's own.");
  return { ...part, groupBy: nodes.group_by?.list().map((key) => key.expression()) };
}

export function readView(root: YamlNode, project: Surroundings): View {
  const entries = root.entries();
  const union = entries.has("union") ? root.fields(["id", "union"], ["description"]).union : undefined;
  const parts = union?.list().map((part) => readPart(part, project, [])) ?? [
    readPart(root, project, ["id", "description"]),
  ];
  if (parts.length === 0) throw root.fault("'union' has no parts.");
  return { id: readId(root), file: root.at.file, description: entries.get("description")?.text(), parts };
}
