/** Quotes a name. With `literal`, the only way that outside text enters SQL. */
export function identifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function literal(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** DuckDB turns an IN of more values than this into a join. */
const MOST_IN_A_LIST = 4;

/** `value IN (options)` for a query that must keep its rows in order, which threads do not once it has a join. */
export function isIn(value: string, options: (string | number)[]): string {
  const lists: string[] = [];
  for (let first = 0; first < options.length; first += MOST_IN_A_LIST)
    lists.push(`${value} IN (${options.slice(first, first + MOST_IN_A_LIST)})`);
  return lists.length > 1 ? `(${lists.join(" OR ")})` : (lists[0] ?? "false");
}

/** A path for DuckDB's readers, which would otherwise take `[`, `*` and `?` in a folder's name as a glob. */
export function readPath(path: string): string {
  return literal(path.replace(/[[*?]/g, "[$&]"));
}

/** A Parquet file as a relation. Its virtual column `file_row_number` counts from 0. */
export function parquet(path: string): string {
  return `read_parquet(${readPath(path)}, hive_partitioning = false)`;
}

/** Several Parquet files as one relation. `byName` is for files whose columns may differ. */
export function parquetFiles(paths: string[], byName = false): string {
  return `read_parquet([${paths.map(readPath)}], hive_partitioning = false, union_by_name = ${byName})`;
}

/** In a scan of several files, the one of `values` that belongs to a row's file. */
export function byFile(values: string[]): string {
  return new Set(values).size === 1 ? `${values[0]}` : `[${values}][file_index::BIGINT + 1]`;
}
