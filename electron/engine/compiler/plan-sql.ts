import { inputsOfNode, ORDER, type PlanColumn, type PlanNode, type Table } from "./plan.ts";

/** Gives a table's SQL. It need have only `columns`, as quoted names, besides those that begin with `_`. */
export type TableSql = (table: Table, columns: Set<string>) => string;

/** Matches a text literal or a quoted name. */
export const QUOTED = /'[^']*'|(?:"[^"]*")+/g;

/** The quoted column names in some SQL. */
export const namesIn = (sql: string): string[] =>
  (sql.match(QUOTED) ?? []).filter((token) => token.startsWith('"'));

const list = (columns: PlanColumn[]): string =>
  columns.map(({ name, sql }) => (name === sql ? name : `${sql} AS ${name}`)).join(",\n    ");

const clause = (keyword: string, items: string[] = []): string =>
  items.length > 0 ? ` ${keyword} ${items.join(", ")}` : "";

function nodeSql(node: PlanNode, tableSql: TableSql): string {
  switch (node.kind) {
    case "scan": {
      const table = tableSql(node.table, new Set(node.columns.flatMap(({ sql }) => namesIn(sql))));
      return `SELECT ${list(node.columns) || "NULL AS _nothing"}\n  FROM ${table}`;
    }
    case "values":
      return `FROM (VALUES ${node.rows.map((row) => `(${row})`).join(", ")}) AS _values(${node.names})`;
    case "compute": {
      const kept = node.renumber ? `* REPLACE (${node.renumber} AS ${ORDER})` : "*";
      return `SELECT ${[kept, list(node.columns)].filter(Boolean).join(",\n    ")}\n  FROM ${node.input}`;
    }
    case "filter":
      return `FROM ${node.input} WHERE ${node.condition}`;
    case "join": {
      const terms = node.keys.map(
        ({ left, right, nullsMatch }) => `${left} ${nullsMatch ? "IS NOT DISTINCT FROM" : "="} ${right}`,
      );
      const condition = [...terms, ...(node.condition ? [node.condition] : [])].join(" AND ") || "true";
      return `FROM ${node.input} ${node.type.toUpperCase()} JOIN ${node.right} ON ${condition}`;
    }
    case "first":
      return `FROM ${node.input} QUALIFY row_number() OVER (${clause("PARTITION BY", node.keys)}${clause("ORDER BY", node.orderBy)}) = 1`;
    case "aggregate":
      return `SELECT ${list(node.columns)}\n  FROM ${node.input}${clause("GROUP BY", node.keys)}`;
    case "select":
      return `SELECT ${node.distinct ? "DISTINCT " : ""}${list(node.columns)}\n  FROM ${node.input}${clause("ORDER BY", node.orderBy)}`;
  }
}

/**
 * The nodes that `output` needs, without the columns and joins that nothing reads. DuckDB plans every column that it is given.
 * The nodes named in `leaves` are kept without those that they read.
 */
export function prune(nodes: PlanNode[], output: string, leaves = new Set<string>()): PlanNode[] {
  const [needed, read] = [new Set([output]), new Set<string>()];
  const kept: PlanNode[] = [];
  const byName = new Map(nodes.map((node) => [node.name, node]));
  const givesAnyRead = (name: string): boolean => {
    const node = byName.get(name) as PlanNode;
    const made =
      node.kind === "values"
        ? node.names
        : "columns" in node
          ? node.columns.map((column) => column.name)
          : [];
    return (
      made.some((column) => read.has(column)) ||
      (node.kind !== "select" && inputsOfNode(node).some(givesAnyRead))
    );
  };
  for (const planned of nodes.toReversed()) {
    if (!needed.has(planned.name)) continue;
    if (leaves.has(planned.name)) {
      kept.push(planned);
      continue;
    }
    const isIdle = planned.kind === "join" && planned.unique && !givesAnyRead(planned.right);
    const whole: PlanNode = isIdle
      ? { kind: "compute", name: planned.name, input: planned.input, columns: [] }
      : planned;
    const isRead = ({ name }: PlanColumn): boolean => !name.startsWith('"') || read.has(name);
    const node =
      "columns" in whole && whole.kind !== "select"
        ? { ...whole, columns: whole.columns.filter(isRead) }
        : whole;
    if (node.kind !== "scan") for (const name of namesIn(nodeSql(node, () => ""))) read.add(name);
    for (const input of inputsOfNode(node)) needed.add(input);
    kept.push(node);
  }
  return kept.reverse();
}

/** The query that gives the rows of the node `output`. */
export function planSql(nodes: PlanNode[], output: string, tableSql: TableSql): string {
  // A joined branch is a query of its own, which leaves out the earlier joins that it does not read. Otherwise each
  // branch would double the size of the query.
  const joined = new Set(nodes.flatMap((node) => (node.kind === "join" && node.unique ? node.right : [])));
  const branches = new Set(
    nodes.flatMap(({ kind, name }) => (kind === "select" && name !== output && joined.has(name) ? name : [])),
  );
  const kept = prune(nodes, output, branches);
  const body = (node: PlanNode): string =>
    branches.has(node.name) ? planSql(nodes, node.name, tableSql) : nodeSql(node, tableSql);
  const last = nodeSql(kept.pop() as PlanNode, tableSql);
  // A node that two others read is computed for each, so that each reads only its own columns.
  const stages = kept.map((node) => `${node.name} AS NOT MATERIALIZED (\n  ${body(node)})`);
  return stages.length > 0 ? `WITH ${stages.join(",\n")}\n${last}` : last;
}
