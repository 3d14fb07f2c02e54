// The keys that say how sources are read. electron/inputs/project/source-settings.ts puts their values in the model.
import { entriesOf, form, listOf, named, optional, required } from "./rule.ts";
import { choice, converted, flag, matching, text, texts, wholeNumber } from "./values.ts";

const delimiter = converted(matching(/^([^"\r\n]|tab|\\t)$/, "one character, or tab"), (written) =>
  written.replace(/^(tab|\\t)$/, "\t"),
);

const columnNames = named(
  "columnNames",
  listOf(
    converted(text, (name) => name.toLowerCase()),
    "Name at least one column.",
  ),
);

/** How values are written. These keys apply to a whole file, or to one column. */
export const FORMAT_KEYS = {
  date_order: optional(choice("dmy", "mdy"), "Which comes first in dates such as 03/04/2020."),
  two_digit_years_from: optional(
    wholeNumber("a year such as 1930", 1000, 9900),
    "The first of the hundred years that a year of two digits can mean: 1930 gives 1930 to 2029.",
  ),
  decimal: optional(choice("point", "comma"), "The decimal mark."),
};

/** How a file is read. These keys may stand on an environment, under `sources`, or beside a `from`. */
export const SETTING_KEYS = {
  encoding: optional(text, "The file's encoding, if it is not UTF-8."),
  delimiter: optional(delimiter, "One character, or tab."),
  header_line: optional(wholeNumber("a line number"), "The line that holds the column names."),
  quotes: optional(
    choice("trust", "ignore"),
    "Whether a quoted value whose lines look like rows is one value, or quotes are ordinary text.",
  ),
  nulls: optional(texts, "The text that stands for an empty value, in place of NULL, \\N and the others."),
  ...FORMAT_KEYS,
};

const DELETED = form(
  {
    column: required(text, "The column that marks a delete."),
    values: optional(texts, "The values that mean a delete, in any case."),
    filled: optional(flag, "Any value means a delete, as in a column of deletion dates."),
  },
  { oneOf: [{ required: ["values"] }, { required: ["filled"] }] },
);

export const DELTA = form({
  key: required(columnNames, "The columns that identify a record across deliveries."),
  order_by: required(
    columnNames,
    "What makes one row of a key later than another: columns of whole numbers or times, _file or _row.",
  ),
  deleted: optional(DELETED, "How a delivery marks a record as deleted."),
  exact_keys: optional(
    flag,
    "Keys that differ only in leading zeros or '.0', such as 007 and 7, are different keys.",
  ),
});

const NAME_PART = String.raw`([^\s."\[\]();'-]+|"[^"]+"|\[[^\]]+\])`;

export const SOURCE = form({
  ...SETTING_KEYS,
  columns: optional(entriesOf(named("columnFormat", form(FORMAT_KEYS))), "The formats of single columns."),
  patient: optional(
    text,
    "The column that names each row's patient. A source without one is reference data.",
  ),
  delta: optional(DELTA, "Reads a series of deliveries as their current state."),
  database: optional(text, "Reads this source from one of the environment's `databases`."),
  table: optional(
    matching(new RegExp(`^${NAME_PART}(\\.${NAME_PART})*$`), "a table's name, such as ehr.patients"),
    "The database's table or view, as its SQL names it.",
  ),
  query: optional(text, "A SELECT statement in the database's own SQL, in place of `table`."),
  order_by: optional(columnNames, "The columns that the database's rows are read in the order of."),
});

/** The error does not quote the value, because a connection string may hold a password. */
const connectionPart = converted(text, (part, node) => {
  if (!/:\/\/|(password|pwd)\s*=|\p{Cc}/iu.test(part)) return part;
  throw node.fault(
    `${node.label} takes one name, not a connection string. Passwords stay out of the project.`,
  );
});

/** Where a PostgreSQL database is, whether Warren reads from it or publishes to it. */
export const CONNECTION_KEYS = {
  service: optional(connectionPart, "A service in your pg_service.conf, in place of PGSERVICE."),
  host: optional(connectionPart, "The PostgreSQL server, or the folder of its socket, in place of PGHOST."),
  port: optional(wholeNumber("a port number", 1, 65_535), "The server's port, in place of PGPORT."),
  database: optional(connectionPart, "The database, in place of PGDATABASE."),
  user: optional(
    connectionPart,
    "The role to log in as, in place of PGUSER. Its password stays out of the project.",
  ),
};

const dataSourceName = converted(connectionPart, (name, node) => {
  if (!/[;={}]/.test(name)) return name;
  throw node.fault(`${node.label} takes the name of a data source on this machine, not a connection string.`);
});

/** The error does not quote the value, which may be the password itself. */
const variableName = converted(text, (name, node) => {
  if (/^[A-Za-z_]\w*$/.test(name)) return name;
  throw node.fault(`${node.label} takes the name of an environment variable.`);
});

export const SOURCE_DATABASE = form({
  ...CONNECTION_KEYS,
  odbc: optional(dataSourceName, "An ODBC data source (DSN) on this machine, in place of PostgreSQL."),
  password_env: optional(variableName, "The environment variable that holds the ODBC user's password."),
});
