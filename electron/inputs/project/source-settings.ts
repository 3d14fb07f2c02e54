// Puts the settings for reading sources in the model. Their keys are declared in shared/model/grammar/sources.ts.
import type { Entry, Fields, ValueOf } from "../../../shared/model/grammar/rule.ts";
import type {
  CONNECTION_KEYS,
  DELTA,
  FORMAT_KEYS,
  SETTING_KEYS,
  SOURCE,
  SOURCE_DATABASE,
} from "../../../shared/model/grammar/sources.ts";
import type {
  ColumnSettings,
  Connection,
  DatabaseTable,
  Delta,
  Environment,
  Project,
  ReadSettings,
  SourceDatabase,
  SourceDeclaration,
} from "../../../shared/model/project.ts";
import { didYouMean } from "../../platform/near-match.ts";
import { invalid } from "./yaml-node.ts";

/** Leaves out the settings that were not given, so that they do not override less specific ones. */
function stated<T extends object>(values: T): T {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined)) as T;
}

function readFormat(keys: Fields<typeof FORMAT_KEYS>): ColumnSettings {
  return stated({ dateOrder: keys.date_order, firstYear: keys.two_digit_years_from, decimal: keys.decimal });
}

export function readSettings(keys: Fields<typeof SETTING_KEYS>): ReadSettings {
  return stated({
    ...readFormat(keys),
    encoding: keys.encoding?.toLowerCase(),
    delimiter: keys.delimiter,
    headerLine: keys.header_line,
    quotes: keys.quotes,
    nulls: keys.nulls,
  });
}

export function readConnection({
  service,
  host,
  port,
  database,
  user,
}: Fields<typeof CONNECTION_KEYS>): Connection {
  return stated({ service, host, port, database, user });
}

export function readSourceDatabase(keys: ValueOf<typeof SOURCE_DATABASE>): SourceDatabase {
  const { odbc: dsn, user, password_env: passwordEnv, places } = keys;
  if (dsn === undefined) {
    if (!places.password_env) return { kind: "postgres", connection: readConnection(keys) };
    throw invalid(
      places.password_env,
      "This applies only with 'odbc'. PostgreSQL's password is in its password file.",
    );
  }
  const misplaced = places.service ?? places.host ?? places.port ?? places.database;
  if (misplaced) throw invalid(misplaced, "With 'odbc', the data source says where the database is.");
  return { kind: "odbc", ...stated({ dsn, user, passwordEnv }) };
}

function readDelta({ key, order_by: orderBy, deleted, exact_keys }: ValueOf<typeof DELTA>): Delta {
  const delta = { key, orderBy, ...(exact_keys && { exactKeys: true }) };
  if (!deleted) return delta;
  if (Boolean(deleted.values?.length) === Boolean(deleted.filled))
    throw invalid(deleted.at, "'deleted' needs either 'values' or 'filled: true'.");
  const values = deleted.filled ? undefined : deleted.values;
  return { ...delta, deleted: stated({ column: deleted.column.toLowerCase(), values }) };
}

function readTable(keys: ValueOf<typeof SOURCE>, environments: Environment[]): DatabaseTable | undefined {
  const { database, table, query, order_by: orderBy, places, at } = keys;
  if (database === undefined) {
    const misplaced = places.table ?? places.query ?? places.order_by;
    if (misplaced) throw invalid(misplaced, "This applies only with 'database'.");
    return undefined;
  }
  const known = environments.flatMap(({ databases }) => Object.keys(databases));
  if (!known.includes(database)) {
    const message = `No environment has '${database}' among its 'databases'.${didYouMean(database, known)}`;
    throw invalid(places.database ?? at, message);
  }
  if ((table === undefined) === (query === undefined))
    throw invalid(at, "A source in a database needs either a 'table' or a 'query'.");
  if (!orderBy)
    throw invalid(
      at,
      "A source in a database needs an 'order_by', since its rows have no order of their own.",
    );
  return stated({ database, table, query: query?.trim().replace(/;$/, ""), orderBy });
}

/** A name under `sources:`, written as `from` would have it. */
const asInFrom = (name: string): string => name.replaceAll("\\", "/").replace(/^(\.\/)+/, "");

function readDeclaration(
  { name, at, value: keys }: Entry<ValueOf<typeof SOURCE>>,
  environments: Environment[],
): SourceDeclaration {
  const columns = keys.columns?.map(({ name, value }) => [name.toLowerCase(), readFormat(value)]);
  return stated({
    name: asInFrom(name),
    at,
    settings: stated({
      ...readSettings(keys),
      columns: columns && Object.fromEntries(columns),
      delta: keys.delta && readDelta(keys.delta),
    }),
    table: readTable(keys, environments),
  });
}

export function readSources(
  entries: Entry<ValueOf<typeof SOURCE>>[],
  environments: Environment[],
): Pick<Project, "sources" | "patientColumns"> {
  const onlyNamesPatient = ({ places }: ValueOf<typeof SOURCE>): boolean =>
    Object.keys(places).join() === "patient";
  return {
    sources: entries
      .filter(({ value }) => !onlyNamesPatient(value))
      .map((entry) => readDeclaration(entry, environments)),
    patientColumns: entries.flatMap(({ name, at, value: { patient, places } }) =>
      patient === undefined
        ? []
        : { name: asInFrom(name), at: places.patient ?? at, column: patient.toLowerCase() },
    ),
  };
}
