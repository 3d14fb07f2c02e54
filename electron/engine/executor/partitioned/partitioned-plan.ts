import type { Aggregator } from "../../../platform/aggregation.ts";
import { allEnded } from "../../../platform/concurrency.ts";
import { rowsInAFile } from "../../../platform/piece-size.ts";
import type { QueryContext } from "../../../platform/query-context.ts";
import { parquetFiles } from "../../../platform/sql.ts";
import { type Lookup, lookupsOf, withKeysOf } from "../../compiler/lookup-keys.ts";
import { choosePartitionKey } from "../../compiler/partition-key.ts";
import {
  locatesRows,
  type Placement,
  type Placements,
  partitionNode,
  placeNodes,
  withPartitionNodes,
} from "../../compiler/placement.ts";
import type { PlanNode, Table } from "../../compiler/plan.ts";
import { namesIn, planSql, prune, type TableSql } from "../../compiler/plan-sql.ts";
import type { Relation } from "../../compiler/relation.ts";
import type { InputRows } from "../input-rows.ts";
import { cachedQueries } from "../query-cache.ts";
import { aggregatorInTasks } from "./aggregate.ts";
import { type IndexMap, neededEntries } from "./partitioned-index.ts";
import { type Partitions, seriesOf } from "./partitions.ts";
import { type InputPartition, splitInput } from "./split-input.ts";

export type Binding = {
  context: QueryContext;
  partitions: Partitions;
  /** By position. */
  inputs: InputRows[];
  /** Gives each table whole. */
  tableSql: TableSql;
  indexMapOf(index: Lookup["index"]): IndexMap;
  guarded: boolean;
};

/** The positions of the inputs that `output` reads one partition of. */
function splitInputs(nodes: PlanNode[], output: string): number[] {
  const positions = prune(nodes, output).flatMap((one) =>
    one.kind === "scan" && one.table.kind === "input" && one.table.partitioned ? [one.table.position] : [],
  );
  return [...new Set(positions)];
}

/** A plan's nodes as one query for each partition. */
export class PartitionedPlan {
  readonly partitions: Partitions;
  /** The column that the first input's rows are partitioned by, if it is not the patient. */
  readonly partitionKey: string | undefined;
  /** All that decides which partition a row is in, besides the rows themselves. */
  readonly layout: unknown;
  readonly #binding: Binding;
  readonly #placements: Placements;
  readonly #nodes: PlanNode[];

  /** `rows` names the plan's output, once it is known. */
  constructor(nodes: PlanNode[], rows: string | undefined, binding: Binding) {
    const given = binding.inputs.map(({ relation }) => relation);
    const { relations, partitionKey } = choosePartitionKey(nodes, rows, given);
    const inputs = binding.inputs.map((input, position) =>
      partitionKey && position === 0
        ? { ...input, relation: relations[0] as Relation, partition: undefined }
        : input,
    );
    this.partitions = binding.partitions;
    this.partitionKey = partitionKey;
    this.layout = [binding.partitions.count, given.map(({ patient }) => patient), partitionKey];
    this.#binding = { ...binding, inputs };
    this.#placements = placeNodes(nodes, relations);
    this.#nodes = withPartitionNodes(nodes, this.#placements);
  }

  runsInPartitions(node: string): boolean {
    return this.#nodes.some(({ name }) => name === partitionNode(node));
  }

  /** The node's query for each partition. The plan's `rows` have `_k` as well, and are in its order if `sorted`. */
  queries(node: string, sorted = true): Promise<string[]> {
    const output = partitionNode(node);
    const nodes = this.#nodes.map((one) =>
      one.name === output && one.kind === "select" && !sorted ? { ...one, orderBy: [] } : one,
    );
    return this.#queriesOf({ nodes, output });
  }

  /** A SELECT of all the node's rows, in no order. They are computed partition by partition where that is right. */
  async gather(node: string): Promise<string> {
    const { context, partitions, tableSql, guarded } = this.#binding;
    if (!this.runsInPartitions(node)) return planSql(this.#nodes, node, tableSql);
    const queries = await this.queries(node);
    const filesIn = (folder: string): string[] => seriesOf(folder, "rows", partitions.count);
    const { folder } = await cachedQueries(context, queries, !guarded, (draft) =>
      partitions.copyEach(queries, filesIn(draft)),
    );
    const isDistinct = this.#nodes.some((one) => one.name === node && one.kind === "select" && one.distinct);
    return `SELECT ${isDistinct ? "DISTINCT " : ""}* FROM ${parquetFiles(filesIn(folder))}`;
  }

  /** Aggregates a large node's rows in tasks. It gives none if rows with equal `keys` may lie in several partitions. */
  async aggregator(node: string, keys?: string[]): Promise<Aggregator | undefined> {
    const { context, partitions, inputs } = this.#binding;
    const { whole, locators } = this.#placements.get(node) as Placement;
    if (whole !== null || (keys && !locatesRows(keys, locators))) return undefined;
    if (
      splitInputs(this.#nodes, partitionNode(node)).every(
        (position) => (inputs[position] as InputRows).records <= rowsInAFile(),
      )
    )
      return undefined;
    const relations = (await this.queries(node, false)).map((query) => `(${query})`);
    return aggregatorInTasks(context, partitions, relations);
  }

  async #queriesOf({ nodes, output }: { nodes: PlanNode[]; output: string }): Promise<string[]> {
    const { context, partitions, inputs, tableSql, indexMapOf } = this.#binding;
    const splitting = splitInputs(nodes, output).map(async (position) => {
      const used = this.#columnsRead(position);
      return [position, await splitInput(context, partitions, inputs[position] as InputRows, used)] as const;
    });
    const split = new Map(await allEnded(splitting));
    const narrowing = lookupsOf(nodes, output).map(async (lookup) => {
      const keysOf = (): Promise<string[]> => this.#queriesOf(withKeysOf(nodes, lookup));
      const { records } = inputs[0] as InputRows;
      return [
        lookup.index,
        await neededEntries(context, partitions, indexMapOf(lookup.index), records, keysOf),
      ] as const;
    });
    const entries = new Map<Table, string[] | null>(await allEnded(narrowing));
    return partitions.each((partition) =>
      planSql(nodes, output, (table, columns) =>
        table.kind === "input" && table.partitioned
          ? (split.get(table.position) as InputPartition)(partition, columns)
          : (entries.get(table)?.[partition] ?? tableSql(table, columns)),
      ),
    );
  }

  /** Every column that any node reads of an input, so that one split serves them all. */
  #columnsRead(position: number): string[] {
    return this.#nodes.flatMap((node) =>
      node.kind === "scan" && node.table.kind === "input" && node.table.position === position
        ? node.columns.flatMap(({ sql }) => namesIn(sql))
        : [],
    );
  }
}
