import type { YamlMap } from "../yaml/data.ts";
import { type CdmField, isConceptField } from "./cdm.ts";
import { nameFault } from "./grammar/values.ts";
import type { Problem } from "./problem.ts";
import { POST_AUTOMATION, PRE_AUTOMATION } from "./project.ts";
import type { Ledger } from "./run.ts";

/** A step or view file as it is on disk. `version` names its bytes. */
export type SavedFile = { text: string; version: string };

/** Unsaved text, and the file that it began from: null for a new one. */
export type Draft = { text: string; base: SavedFile | null };

/** A draft in the project's private folder. Each has its own id, so two windows never overwrite each other's. */
export type KeptDraft = Draft & { id: string; file: string };

export type FieldGuide = CdmField & {
  meaning: string;
  /** What it holds when nothing is mapped to it. */
  unmapped: "numbered" | "zero" | "error" | "empty";
};

/** The CDM's specification names no domain for these fields, in some tables or all, though each has one. */
const USUAL_DOMAINS = new Map([
  ["unit_concept_id", "Unit"],
  ["operator_concept_id", "Meas Value Operator"],
  ["specimen_concept_id", "Specimen"],
  ["anatomic_site_concept_id", "Spec Anatomic Site"],
  ["currency_concept_id", "Currency"],
]);

/** The domains that a field's concept should come from. There are none if any will do. */
export const domainsOf = ({ name, domain = USUAL_DOMAINS.get(name) }: CdmField): string[] =>
  domain?.split(", ") ?? [];

/** Neutral fields such as `concept` and `type` hold concepts too, though their names do not say so. */
export const holdsConcept = (field: CdmField): boolean =>
  isConceptField(field) || field.references === "concept";

export const isSourceConceptField = ({ name }: { name: string }): boolean =>
  name === "source_concept" || name.endsWith("_source_concept_id");

/** The values of `mappingStatus` in a Usagi file. */
export const USAGI_STATUSES = [
  "APPROVED",
  "UNCHECKED",
  "AUTO_MAPPED",
  "AUTO_MAPPED_TO_1",
  "FLAGGED",
  "INVALID_TARGET",
];

export type TableGuide = { name: string; meaning: string; fields: FieldGuide[] };

/** `position` counts a step's maps, or a view's parts, from 0. */
export type Todo = { file: string; position: number; target: string; field: string | null; text: string };

export type FileKind = "step" | "view" | "macro" | "test";

/** Each kind has a folder of its own, such as steps/. */
export const fileKind = (file: string): FileKind => file.slice(0, file.indexOf("s/")) as FileKind;

/** A macro or test file has no id, and goes by its name. */
export type OutlineFile = { file: string; id: string; kind: FileKind; faults: number };

/** A block or a named expression, with its keys as its file has them. */
export type Macro = { name: string; file: string; params: string[]; keys: YamlMap };

export type MacroOutline = { blocks: Macro[]; expressions: Macro[] };

export type Outline = {
  files: OutlineFile[];
  sourceFolder: string;
  sources: { name: string; bytes: number }[];
  todos: Todo[];
  /** The tables whose ids some map stores, for lookups. */
  indexed: string[];
  /** Each table that a map writes, and whether that map has a `stable_id`. */
  writers: { file: string; position: number; table: string; stable: boolean }[];
  params: string[];
  macros: MacroOutline;
};

export type InputColumn = {
  name: string;
  /** The `with` entry that it comes from, if any. `name` then begins with this and a dot. */
  join?: string;
  /** The name as an expression writes it. */
  sql: string;
  /** Null for a view's column, or when only the header was read. Frequent values are patient data. */
  profile: { fillRate: number; distinct: number; frequent: ValueCount[] } | null;
};

export type ValueCount = { value: string; count: number };

/** What a map reads. `rows` is null when none were read, and counts only the first rows unless `complete`. */
export type InputProfile = {
  columns: InputColumn[];
  rows: number | null;
  malformed: number;
  complete: boolean;
};

/** `key` is the field, or the key of the map, that it belongs to. The message does not name the file. */
export type Fault = { key: string | null; problem: Problem };

export type PreviewField = {
  name: string;
  concept: boolean;
  /** Its ids are not known until the table that it looks up has been published. */
  pending: boolean;
};

export type ProblemRow = {
  file: string;
  line: number | null;
  column: string | null;
  value: string | null;
  reason: string;
};

export type PreviewRows = {
  fields: PreviewField[];
  /** The first of the rows written, each with the number of its source row. */
  rows: { row: number; cells: (string | null)[] }[];
  problemRows: ProblemRow[];
  counts: Pick<Ledger, "read" | "written" | "filtered" | "rejected" | "excluded" | "added">;
  /** Every source was read to its end. */
  complete: boolean;
  /** How a run may differ from this. */
  caveats: string[];
  /** The names that `with` gives to expressions, as `alias.column`. */
  joined: string[];
};

/** Fields with a fault are left out of `output`, which is null if a fault leaves no rows to show. */
export type Preview = { faults: Fault[]; output: PreviewRows | null };

/** The renamed file, and the others whose references were changed. */
export type Renamed = { file: string; edited: string[] };

/** Why a step or view cannot have an id, whatever else the project holds. */
export const idFault = (id: string): string | undefined =>
  [PRE_AUTOMATION, POST_AUTOMATION].includes(id.toLowerCase())
    ? `'${id}' is Warren's own step.`
    : nameFault(id);
