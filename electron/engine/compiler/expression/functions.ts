const names = (list: string): Set<string> => new Set(list.trim().split(/\s+/));

// A test holds these lists against DuckDB's catalog, which is too slow to read on every start.

/** Functions whose value depends on the clock, on chance, on the threads or on the machine. */
const UNREPEATABLE = names(`
  now today transaction_timestamp ago localtime localtimestamp get_current_time get_current_timestamp
  random setseed uuid uuidv4 uuidv7 gen_random_uuid nextval currval setval txid_current
  approx_count_distinct approx_quantile approx_top_k reservoir_quantile user session_user version`);

/** Functions that read outside the row, change the database, or add rows that the ledger could not count. */
const UNCONFINED = names(`
  getenv getvariable error sleep_ms write_log stats vector_type in_search_path get_block_size format_type
  json_serialize_sql json_deserialize_sql json_serialize_plan duckdb_format_sql
  unnest unlist generate_subscripts regexp_split_to_table
  geomean geometric_mean weighted_avg wavg json_group_array json_group_object json_group_structure variant_group_array`);

/** The aggregates whose value is the same in whatever order the rows come. */
export const ORDERLESS_AGGREGATES = names(
  "min max count count_star count_if countif bool_and bool_or bit_and bit_or bit_xor",
);

export const AGGREGATES = ORDERLESS_AGGREGATES.union(
  names(`
    any_value arbitrary arg_max arg_max_null arg_max_nulls_last arg_min arg_min_null arg_min_nulls_last argmax argmin
    array_agg avg bitstring_agg combine_aggr corr covar_pop covar_samp decimal_average entropy favg first fsum
    group_concat histogram histogram_exact kahan_sum kurtosis kurtosis_pop last list listagg lttb mad max_by mean median
    min_by mode product quantile quantile_cont quantile_disc regr_avgx regr_avgy regr_count regr_intercept regr_r2
    regr_slope regr_sxx regr_sxy regr_syy sem skewness stddev stddev_pop stddev_samp string_agg sum sum_no_overflow
    sumkahan var_pop var_samp variance variant_group_object`),
);

/** Aggregates and windows that return their first argument from one of the rows. */
export const PICKERS = names(`
  min max first last any_value arbitrary arg_min arg_max argmin argmax min_by max_by
  lag lead first_value last_value nth_value`);

/** Window functions that give tied rows one value, so that ties need no breaking. */
export const RANKINGS = names("rank dense_rank rank_dense percent_rank cume_dist");

/** Why a step may not use a function, if it may not. */
export function whyRefused(name: string, argumentCount: number): string | null {
  // With one argument, age() counts from today.
  if (UNREPEATABLE.has(name) || name.startsWith("current_") || (name === "age" && argumentCount === 1)) {
    return `${name} is not repeatable: the same files must always give the same CDM. Use a column, or a param of warren.yaml.`;
  }
  if (UNCONFINED.has(name) || /^(pg_|duckdb_|__)/.test(name)) return `${name} is not allowed in a step.`;
  return null;
}

/** SQL lets these functions be written with no brackets, like a column. */
export const BARE_FUNCTIONS = names(
  "current_date current_time current_timestamp current_user current_role current_schema current_catalog localtime localtimestamp",
);
