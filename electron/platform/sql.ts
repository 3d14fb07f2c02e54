/** Quotes a name. With `literal`, the only way that outside text enters SQL. */
export function identifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function literal(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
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
