// Works out which nodes of a plan give the same rows when each partition of the patients is computed on its own.
import { identifier } from "../../platform/sql.ts";
import { type JoinKey, ORDER, type PlanColumn, type PlanNode } from "./plan.ts";
import type { Relation } from "./relation.ts";

/**
 * A column whose value tells which partition a row is in. `by` is PATIENT, or the name of the node whose row
 * the value identifies. An `optional` one came through a join, so it may be null in any partition.
 */
type Locator = { by: string; optional: boolean };
type Locators = Map<string, Locator>;

const PATIENT = "patient";

export type Placement = {
  locators: Locators;
  /** Why the node must see all its rows at once. It is null if the node stays within a patient. */
  whole: string | null;
  /** For a join: each partition's rows match only rows of the same partition on the other side. */
  matchesWithin?: boolean;
};

/** The placement of each node, by its name. */
export type Placements = Map<string, Placement>;

const listed = (keys: string[]): string => keys.map((key) => key.replace(/^"(.*)"$/, "$1")).join(", ");

export const hasWindow = ({ sql, window }: PlanColumn): boolean =>
  window !== undefined || /\bOVER\s*\(/i.test(sql.replace(/'[^']*'|"[^"]*"/g, ""));

/** The locators that some columns copy unchanged. A cast or function could make two patients' keys equal. */
const copied = (columns: PlanColumn[], from: Locators): [string, Locator][] =>
  columns.flatMap(({ name, sql }): [string, Locator][] => {
    const locator = from.get(sql);
    return locator ? [[name, locator]] : [];
  });

/** Whether all the rows that share these keys lie in one partition. */
export const locatesRows = (keys: string[], locators: Locators): boolean =>
  keys.some((key) => locators.get(key)?.optional === false);

/** Why rows that share these keys may lie in several partitions, or null if they cannot. */
function acrossPatients(what: string, keys: string[], locators: Locators): string | null {
  if (locatesRows(keys, locators)) return null;
  return keys.length > 0
    ? `${what} by ${listed(keys)} does not include the patient`
    : `${what} covers all rows`;
}

function pairsWithin({ left, right, nullsMatch }: JoinKey, ours: Locators, theirs: Locators): boolean {
  const [our, their] = [ours.get(left), theirs.get(right)];
  if (!our || !their || our.by !== their.by) return false;
  return !nullsMatch || !(our.optional || their.optional);
}

function place(node: PlanNode, known: Placements, relations: Relation[]): Placement {
  const ownRow: [string, Locator] = [ORDER, { by: node.name, optional: false }];
  if (node.kind === "values") return { locators: new Map(), whole: "it lists its own rows" };
  if (node.kind === "scan") {
    const patient = node.table.kind === "input" ? relations[node.table.position]?.patient : undefined;
    if (!patient) return { locators: new Map(), whole: `${node.table.label} has no patient column` };
    const columns = patient.map((name): [string, Locator] => [
      identifier(name),
      { by: PATIENT, optional: false },
    ]);
    return { locators: new Map(copied(node.columns, new Map([...columns, ownRow]))), whole: null };
  }

  const { locators, whole } = known.get(node.input) as Placement;
  switch (node.kind) {
    case "filter":
      return { locators, whole };
    case "compute": {
      const windows = node.columns
        .filter(hasWindow)
        .map(({ window }) => acrossPatients("a window or 'unique'", window?.partitionBy ?? [], locators));
      return {
        locators: new Map([
          ...locators,
          ...copied(node.columns, locators),
          ...(node.renumber ? [ownRow] : []),
        ]),
        whole: whole ?? windows.find(Boolean) ?? null,
      };
    }
    case "first":
      return { locators, whole: whole ?? acrossPatients("the choice of one row", node.keys, locators) };
    case "aggregate":
      return {
        locators: new Map([...copied(node.columns, locators), ownRow]),
        whole: whole ?? acrossPatients("a group", node.keys, locators),
      };
    case "select": {
      const distinct =
        node.distinct &&
        acrossPatients(
          "a distinct",
          node.columns.map(({ sql }) => sql),
          locators,
        );
      return { locators: new Map(copied(node.columns, locators)), whole: whole ?? (distinct || null) };
    }
    case "join": {
      // Any other join is right too, so long as every partition sees the whole of its other side.
      const other = known.get(node.right) as Placement;
      const matchesWithin =
        other.whole === null && node.keys.some((key) => pairsWithin(key, locators, other.locators));
      const joined = [...(matchesWithin && node.type !== "anti" ? other.locators : [])].map(
        ([name, { by }]): [string, Locator] => [name, { by, optional: true }],
      );
      // `unique` ranks the plan's own rows. If it must see them all, partitions would each repeat the whole work.
      const ranked = node.type === "anti" ? other.whole : null;
      return { locators: new Map([...joined, ...locators]), whole: whole ?? ranked, matchesWithin };
    }
  }
}

/** `relations` are the plan's inputs, by position. */
export function placeNodes(nodes: PlanNode[], relations: Relation[]): Placements {
  const known: Placements = new Map();
  for (const node of nodes) known.set(node.name, place(node, known, relations));
  return known;
}

/** Which of a node's columns hold the patient's key exactly as the source has it. */
export const holdsPatient = ({ locators }: Placement, column: string): boolean =>
  locators.get(column)?.by === PATIENT && locators.get(column)?.optional === false;

/** The name of the node that gives one partition's rows of another. */
export const partitionNode = (name: string): string =>
  identifier(`_one ${name.slice(1, -1).replaceAll('""', '"')}`);

/** The nodes, followed by a copy for one partition of each that stays within a patient. */
export function withPartitionNodes(nodes: PlanNode[], placements: Placements): PlanNode[] {
  const copies = nodes.flatMap((node): PlanNode[] => {
    const { whole, matchesWithin } = placements.get(node.name) as Placement;
    // The input of a distinct is in partitions, and whoever gathers them drops the repeats among them.
    const gathered = node.kind === "select" && node.distinct && placements.get(node.input)?.whole === null;
    if ((whole !== null && !gathered) || node.kind === "values") return [];
    const name = partitionNode(node.name);
    if (node.kind === "scan")
      return node.table.kind === "input"
        ? [{ ...node, name, table: { ...node.table, partitioned: true } }]
        : [];
    // Rows that are put in source order take `_k` along, so that the partitions can be merged.
    if (node.kind === "select" && node.orderBy)
      return [
        {
          ...node,
          name,
          input: partitionNode(node.input),
          columns: [...node.columns, { name: ORDER, sql: ORDER }],
        },
      ];
    const right = node.kind === "join" && matchesWithin ? { right: partitionNode(node.right) } : {};
    return [{ ...node, name, input: partitionNode(node.input), ...right }];
  });
  return [...nodes, ...copies];
}
