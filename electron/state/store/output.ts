import type { CdmSettings } from "../../../shared/model/cdm.ts";
import type { Overrides, StepShape } from "../../../shared/model/plan.ts";
import type { MapLedger, Totals } from "../../../shared/model/run.ts";
import { ENGINE_VERSION, type Fingerprint } from "../../inputs/input-resolver.ts";
import type { SecretRecord } from "../../inputs/privacy/secret.ts";
import { digestOf } from "../../platform/digest.ts";
import type { NewEntries, RegisterMark } from "../ids/register.ts";

/** A Parquet file in the store. `file` is relative to the store, with forward slashes. */
export type Stored = {
  table: string;
  file: string;
  rows: number;
  /** Equal digests prove equal rows. */
  digest: string;
  /** For an index map: the fields beside its key and id. */
  carries?: string[];
  /** For an index map: it holds the keys of excluded people's rows, which have no ids. It is not published. */
  excluded?: boolean;
  /** The columns that `digest` covers, and the SHA-256 of the file's bytes. */
  columns?: string[];
  checksum?: string;
  /** Where a map's rows fill several files: the place of each but the first. */
  slice?: number;
};

/** The rows that one map wrote, with `_file` and `_row` for where each came from. */
export type Part = Stored & {
  /** The fields in the file. */
  columns: string[];
  /** Fields with one value throughout, which the file leaves out. */
  constants: Record<string, number>;
  /** The range of its ids; null without rows, without a key, or where a number cannot hold them exactly. */
  firstId: number | null;
  lastId: number | null;
  /** The ids came from the mapping, so they are in no order. */
  ownIds: boolean;
  /** For stable ids, which are in no order either: the revision of the register that gave them. */
  idRevision?: string;
};

/** A column that post-automation fills in a table, stored apart and joined by the table's key. */
export type Fill = Stored & { column: string };

/** What a privacy policy keeps beside a map's rows: (person_id, shift, excluded), or the (_file, _row) that it excluded. */
export type PolicyFile = Stored & { kind: "people" | "excluded rows" };

/** The files that one run of a step wrote, and the fingerprint of its inputs. It never changes. */
export type StepOutput = {
  shape: StepShape;
  runId: number;
  /** The step's file, by which it is still known when that file cannot be read. */
  stepFile: string | null;
  /** Its folder in the store. */
  folder: string;
  madeFrom: Fingerprint;
  consumed: Fingerprint;
  parts: Part[];
  fills: Fill[];
  /** Files of (key, id). */
  indexes: Stored[];
  /** Files of (_file, _row, line, column, value, reason). `_row` is null for a line that is no row. */
  rejects: Stored[];
  /** The next id of each sequence that it drew on. */
  sequences: Record<string, number>;
  ledgers: MapLedger[];
  /** Only under a privacy policy. */
  policyFiles?: PolicyFile[];
  secret?: SecretRecord;
  /** The records in each source that it read, by the source's name. Warren 0.1.0 did not record them. */
  sourceRows?: Record<string, number>;
  /** For post-automation: what each of its files was derived from, by the file's name. */
  bases?: Record<string, string>;
  /** What it adds to the register of stable ids. A published output has none: they are in the register by then. */
  newEntries?: NewEntries[];
};

/** `content` identifies the rows that a published table or file should hold, and `digest` what its bytes were. */
export type Published = {
  content: string;
  digest: string;
  /** For a table that is a folder: its files, by path under data/. */
  files?: Record<string, Published>;
};

/** What one publish put in place. */
export type Manifest = CdmSettings & {
  runId: number;
  /** The full run that it descends from, in which pre-automation last ran. */
  fullRunId: number;
  /** In run order; post-automation's is last. */
  outputs: StepOutput[];
  /** The backend that it was published to. */
  location: string;
  tables: Record<string, Published>;
  /** Index maps and sequences, by path under data/. */
  files: Record<string, Published>;
  /** What `--source` and `--param` gave its run, and the values of warren.yaml that they replaced. */
  overrides?: { given: Overrides; replaced: Required<Overrides> };
  totals?: Totals;
  /** The register of stable ids as this publish left it, if the environment has one. */
  register?: RegisterMark;
};

/** The version of the engine that wrote some outputs. Those of one manifest all have the same. */
export const engineVersionOf = (outputs: StepOutput[]): string =>
  outputs[0]?.madeFrom.engine ?? ENGINE_VERSION;

export const isFromOtherEngine = (manifest: Manifest | null): boolean =>
  engineVersionOf(manifest?.outputs ?? []) !== ENGINE_VERSION;

export const filesOf = ({ parts, fills, indexes, rejects, policyFiles = [] }: StepOutput): Stored[] => [
  ...parts,
  ...fills,
  ...indexes,
  ...rejects,
  ...policyFiles,
];

/** The run that wrote an output's files. A later run may have listed them again. */
export const computedIn = ({ folder }: StepOutput): number => Number.parseInt(folder, 10);

export function outputOf(manifest: Manifest | null, stepId: string): StepOutput | undefined {
  return manifest?.outputs.find(({ shape }) => shape.id === stepId);
}

const forTable = <T extends Stored>(stored: T[], table: string): T[] =>
  stored.filter((entry) => entry.table === table && entry.rows > 0);

export const partsOf = (outputs: StepOutput[], table: string): Part[] =>
  outputs.flatMap((output) => forTable(output.parts, table));

export const fillsOf = (outputs: StepOutput[], table: string): Fill[] =>
  outputs.flatMap((output) => forTable(output.fills, table));

/** A table's index maps as lookups read them, with the keys of excluded rows. */
export const lookupIndexesOf = (outputs: StepOutput[], table: string): Stored[] =>
  outputs.flatMap((output) => forTable(output.indexes, table));

export const indexesOf = (outputs: StepOutput[], table: string): Stored[] =>
  lookupIndexesOf(outputs, table).filter(({ excluded }) => !excluded);

export const policyFilesOf = (outputs: StepOutput[], kind: PolicyFile["kind"]): PolicyFile[] =>
  outputs.flatMap(({ policyFiles = [] }) =>
    policyFiles.filter((file) => file.kind === kind && file.rows > 0),
  );

export const hasStableIds = (outputs: StepOutput[], table: string): boolean =>
  outputs.some(({ parts }) => parts.some((part) => part.table === table && part.idRevision !== undefined));

export const rowCount = (stored: Stored[]): number => stored.reduce((sum, { rows }) => sum + rows, 0);

/** A digest of the rows, whichever steps wrote them. */
export const contentOf = (stored: Stored[]): string => digestOf(stored.map(({ digest }) => digest));

export function nextId(outputs: StepOutput[], sequence: string): number {
  return Math.max(
    1,
    ...outputs.map(({ sequences }) => (Object.hasOwn(sequences, sequence) && sequences[sequence]) || 1),
  );
}
