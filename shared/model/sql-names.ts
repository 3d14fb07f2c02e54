/** The words that DuckDB does not take as a column's name. */
const RESERVED = new Set(
  `all analyse analyze and anti any array as asc asof asymmetric at authorization binary both by case cast check
  collate collation column concurrently constraint create cross default deferrable desc describe distinct do else
  end except false fetch for foreign freeze from full glob group having ilike in initially inner intersect into is
  isnull join lambda lateral leading left like limit natural not notnull null offset on only or order outer overlaps
  pivot pivot_longer pivot_wider placing positional primary qualify references returning right select semi show
  similar some summarize symmetric table tablesample then to trailing true union unique unpack unpivot using
  variadic verbose when where window with current_catalog current_date current_role current_schema current_time
  current_timestamp current_user localtime localtimestamp session_user user`.split(/\s+/),
);

/** A column's or join's name as an expression writes it, quoted only where it must be. */
export function columnExpression(name: string): string {
  return /^[a-z_][a-z0-9_]*$/.test(name) && !RESERVED.has(name) ? name : `"${name.replaceAll('"', '""')}"`;
}
