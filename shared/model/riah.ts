import type { CdmVersion } from "./cdm.ts";

/** Something that both the operator and the spec changed. The operator's version was kept. */
export type RiahConflict = {
  file: string;
  /** Such as "patients.csv, year_of_birth". */
  place: string;
  /** As YAML, or in words for a whole map or file. Null where it is absent or was removed. */
  yours: string | null;
  spec: string | null;
};

export type RiahFile = {
  id: string;
  file: string;
  /** "removed" is by the spec. "deleted" is by the operator, and stays so unless they ask to have it "restored". */
  change: "created" | "updated" | "unchanged" | "removed" | "deleted" | "restored";
  todos: number;
};

export type RiahImport = {
  /** The spec's live table maps and field arrows, those into and out of a stem table included. */
  tableMaps: number;
  arrows: number;
  /** Open in the spec's steps and views, now that the import is done. */
  todos: number;
  /** Arrows that deleted table maps left in the file. Rabbit-in-a-Hat does not show them either. */
  leftOverArrows: number;
  folder: string;
  createdProject: boolean;
  cdm: CdmVersion;
  files: RiahFile[];
  conflicts: RiahConflict[];
  warnings: string[];
};

/** What an import would do. */
export type RiahPreview = RiahImport & {
  /** For each file that would change, the lines of a unified diff. */
  diffs: { file: string; lines: string[] }[];
  /** Identifies these changes, so that the import makes no others. */
  token: string;
};

export type RiahLink = {
  /** An absolute path. */
  spec: string;
  state: "current" | "changed" | "missing";
};
