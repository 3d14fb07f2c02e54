import type { CdmDefinition, CdmVersion } from "./cdm.ts";
import type { Problem } from "./problem.ts";

/** A line of a project file. `file` is relative to the project, with forward slashes. */
export type Place = {
  file: string;
  line: number;
  /** Where the macros that are used there are defined, in words. */
  via?: string;
};

export type NamedExpression = { params: string[]; body: string };

/** A user's SQL expression, not yet parsed. */
export type Expression = {
  text: string;
  at: Place;
  /** The named expressions that it may call, directly or not. */
  macros?: Record<string, NamedExpression>;
  /** In a block: what the parameters that it names stand for. */
  args?: Record<string, Expression>;
};

/** How the values of a file, or of one column, are written. */
export type ColumnSettings = {
  dateOrder?: "dmy" | "mdy";
  decimal?: "point" | "comma";
  /** The first of the hundred years that a two-digit year can mean. */
  firstYear?: number;
};

/** What the operator has declared about a file. Whatever is absent is worked out from the file. */
export type ReadSettings = ColumnSettings & {
  encoding?: string;
  delimiter?: string;
  headerLine?: number;
  /** The text that stands for an empty value, in place of the usual list. */
  nulls?: string[];
  /** Whether a quoted value whose lines look like rows is one value, or quotes are ordinary text. */
  quotes?: "trust" | "ignore";
  /** By lower-case column name. */
  columns?: Record<string, ColumnSettings>;
  delta?: Delta;
};

/** How a series of deliveries makes up a current state. Columns are in lower case. */
export type Delta = {
  key: string[];
  /** Columns, `_file` or `_row`. The row of a key that comes last in this order is current. */
  orderBy: string[];
  /** Without `values`, any value in the column marks a delete. */
  deleted?: { column: string; values?: string[] };
  exactKeys?: boolean;
};

export type OdbcSource = { dsn: string; user?: string; passwordEnv?: string };

export type SourceDatabase = { kind: "postgres"; connection: Connection } | ({ kind: "odbc" } & OdbcSource);

/** It has either a `table` or a `query`, in the database's own SQL. */
export type DatabaseTable = { database: string; table?: string; query?: string; orderBy: string[] };

/** An entry under `sources:` in warren.yaml. Its name is a file's, a glob, or the one given to a database's table. */
export type SourceDeclaration = { name: string; at: Place; settings: ReadSettings; table?: DatabaseTable };

export type Source = {
  /** As the mapping names it, such as "patients.csv". */
  name: string;
  /** File names or globs, relative to the source folder. */
  patterns: string[];
  /** The settings beside `from`. */
  settings: ReadSettings;
  /** The settings beneath those, once the environment is known. */
  inherited?: { environment: ReadSettings; declared: Omit<SourceDeclaration, "at">[] };
  /** Columns that any of its files may lack, and that are then empty. */
  optionalColumns?: string[];
};

export type Input = { at: Place } & (
  | { kind: "view"; id: string }
  | { kind: "source"; source: Source; optional: boolean }
  | { kind: "cdm"; table: string }
);

/** In `from`, this comes before the name of a CDM table. No file's name can begin with it. */
export const CDM_PREFIX = "cdm:";

/** An input as `from` names it. */
export function inputName(input: Input): string {
  if (input.kind === "cdm") return `${CDM_PREFIX}${input.table}`;
  return input.kind === "view" ? input.id : input.source.name;
}

export type CodeMap = {
  /** Relative to the project. */
  file: string;
  /** Usagi statuses that count, in upper case. */
  statuses: string[];
  /** Picks one source_vocabulary_id of a source_to_concept_map file. */
  sourceVocabulary?: string;
  encoding?: string;
};

export type Missing = "reject" | "skip" | "empty";

/** Which of several rows with one key wins. Ties on `orderBy` go by source order. */
export type Winner = { keep: "first" | "last"; orderBy?: Expression };

/** A column of the joined row must equal an expression over this one. */
export type Condition = { column: string; value: Expression };

export type RowJoin = {
  kind: "rows";
  input: Input;
  on: Condition[];
  /** A further condition over both sides. */
  where?: Expression;
  winner?: Winner;
  missing: Missing;
  /** Keys such as `007` and `7` are meant to be different keys. Absent when false. */
  exactKeys?: boolean;
};

export type ConceptJoin = {
  kind: "concept";
  code: Expression;
  vocabularies: string[];
  system?: Expression;
  codeMap?: CodeMap;
  description?: Expression;
  /** Chooses among the meanings of a code that has had several. The default is the row's start date. */
  date?: Expression;
  /** The alternatives of the `first_of` at `at` are `count` joins in a row, and the last has its alias. */
  alternative?: { position: number; count: number; at: Place };
};

export type LookupJoin = {
  kind: "lookup";
  table: string;
  key: Expression;
  on: Condition[];
  missing: Missing;
  /** Rows with no match are not counted as missed. Absent when false. */
  expectMisses?: boolean;
  /** Keys such as `007` and `7` are meant to be different keys. Absent when false. */
  exactKeys?: boolean;
};

export type Join = { alias: string; at: Place; note?: string } & (RowJoin | ConceptJoin | LookupJoin);

export type Column = { name: string; at: Place; note?: string } & (
  | { kind: "expression"; value: Expression; notBefore?: Expression }
  | { kind: "constant"; value: string }
  | { kind: "values"; key: Expression; values: [string, string][]; otherwise?: string }
  /** An inline `lookup` or `concept`: its join is in the selection's `joins`, under this alias. */
  | { kind: "joined"; alias: string }
  | { kind: "todo"; text: string }
);

/** What a map and a part of a view have in common: rows from somewhere, and columns made of them. */
export type Selection = {
  at: Place;
  input: Input;
  unpivot?: { columns: string[]; name: string; value: string };
  joins: Join[];
  where?: Expression;
  unique?: Winner & { key: Expression[] };
  groupBy?: Expression[];
  /** A view's part also gives its input's columns. `asked` has every name that the view's readers might use. */
  passThrough?: { asked: string[] };
  /** The part is an input of a SQL view, whose `query` calls it by this name. */
  sqlInput?: { name: string; query: Expression; asked?: string[] };
  columns: Column[];
  todos: string[];
  note?: string;
};

export type Tolerance = { rows: number } | { share: number };

/** The tables that `to: by_domain` chooses among, and the one for rows with no concept. */
export type Routes = { tables: string[]; unmapped: string };

export type TableMap = Selection & {
  /** With `routes`, this is `by_domain`. */
  table: string;
  routes?: Routes;
  /** The CDM tables that it reads, through its views too. Absent if there are none. */
  reads?: string[];
  indexKey?: Expression;
  /** The parts of the key by which a row keeps its id from run to run. */
  stableKey?: Expression[];
  /** New stable keys that differ from registered ones only by `.0` or leading zeros really are new. */
  exactKeys?: boolean;
  /** Whole-number fields that the index map keeps beside each id. */
  carries: string[];
  /** Null when the table has no key, or the map fills it itself. */
  sequence: string | null;
  tolerance: Tolerance;
};

/** The parts of a SQL view are its inputs. Those of any other follow one another. */
export type View = { id: string; file: string; description?: string; parts: Selection[] };

export const sqlOfView = ({ parts }: View): Expression | undefined => parts[0]?.sqlInput?.query;

export type MapStep = {
  id: string;
  file: string;
  description?: string;
  maps: TableMap[];
  /** The file could not be understood, so `maps` is empty and the step cannot run. */
  broken: boolean;
  /** The index maps and CDM tables that the environment's privacy policy reads for it. */
  policyReads?: { indexes: string[]; tables: string[] };
};

/** A site's own concepts. `folder` is absolute, and `addToIds` raises the ids that a file defines, by file name. */
export type LocalVocabulary = { folder: string; addToIds: Record<string, number> };

/** Where warren.yaml says that a database is. What it leaves out comes from the service file and the PG variables. */
export type Connection = { host?: string; port?: number; database?: string; user?: string; service?: string };

export type PrivacyPolicy = {
  at: Place;
  /** The environment variable that holds the secret. The secret itself is never in the model. */
  secretEnv: string | null;
  /** The operator raises it to change the secret on purpose. */
  secretVersion: number;
  pseudonymize: boolean;
  /** The largest offset in days, or null if dates stay as they are. */
  shiftDates: number | null;
  /** The list of people to leave out. `name` is as warren.yaml gives it, and `path` is absolute. */
  exclude: { name: string; path: string } | null;
  /** Keys such as `007` and `7` belong to different people. */
  exactKeys: boolean;
  /** Fields that are published though the policy would remove or replace them, as `field` or `table.field`. */
  keep: string[];
};

export type SparkSettings = { master: string; conf: Record<string, string> };

export type Environment = {
  name: string;
  /** Absolute paths. */
  source: string;
  vocabulary: string | null;
  localVocabulary: LocalVocabulary | null;
  /** Null leaves dates and times with an offset as they are written. */
  timeZone: string | null;
  /** The databases that sources are read from, by the name that `sources:` uses. */
  databases: Record<string, SourceDatabase>;
  /** As YYYY-MM-DD. No derived observation period ends after it. */
  extractDate: string | null;
  settings: ReadSettings;
  /** These replace the project's params of the same names. */
  params: Record<string, string>;
  /** The severity of the checks that a staged CDM must pass to be published. */
  publishIf: { checks: "fatal" } | null;
  /** Null maps all patients at once. */
  partitions: number | null;
  /** The cluster that maps the partitions. Null maps them on this machine. */
  spark: SparkSettings | null;
  privacy: PrivacyPolicy | null;
} & (
  | { backend: "csv" }
  | { backend: "parquet" }
  | { backend: "postgres"; schema: string; loadVocabulary: boolean; connection: Connection }
);

export type Project = {
  folder: string;
  /** Where the CDM, the history and the caches are kept. */
  dataFolder: string;
  name: string;
  cdm: CdmVersion;
  /** That version's tables, with the project's type of ids and its extensions. */
  resolvedCdm: CdmDefinition;
  environments: Environment[];
  params: Record<string, string>;
  /** warren.yaml's `checks`, with every scalar as text. features/quality/thresholds.ts reads it. */
  checks: unknown;
  sources: SourceDeclaration[];
  /** The `patient` of each entry under `sources:` that has one. It changes no row, so no fingerprint covers it. */
  patientColumns: { name: string; at: Place; column: string }[];
  steps: MapStep[];
  views: View[];
  /** What is wrong with the step and view files, short of looking at the data. */
  problems: Problem[];
};

export const PRE_AUTOMATION = "pre-automation";
export const POST_AUTOMATION = "post-automation";

/** The tables that post-automation writes, unless a step does. */
export const DERIVED_TABLES = ["observation_period", "condition_era", "drug_era"] as const;
