import type { Outdated } from "./lineage.ts";
import type { Place } from "./project.ts";

export type UnmappedCode = {
  /** The row's code system, or else the vocabularies or the code map that were searched. */
  system: string;
  code: string;
  description: string | null;
  /** Source rows that were written without a concept, and those that went to no table. */
  rows: number;
  leftOut: number;
  /** The people of `rows`, and how many of them have this description. */
  people: number;
  describedPeople: number;
  tables: string[];
  /** The `concept` directives that found nothing for it. */
  places: Place[];
  /** The domains that suit the fields it fills. There are none if any will do. */
  domains: string[];
  /** A code map says that it has no concept. */
  settled: boolean;
};

export type Coverage<Count = number> = { domain: string; table: string; rows: Count; unmapped: Count };

export type Unmapped = {
  /** Of all the codes, whatever the search. */
  totals: { codes: number; rows: number; leftOut: number };
  matching: number;
  codes: UnmappedCode[];
  coverage: Coverage[];
  outdated: Outdated[];
};

/** The code maps that were written, and the step and view files that now name one. */
export type Picked = { codeMaps: string[]; edited: string[] };

/** A row that a pick wrote to the code map `file`. Concept 0 records that the code has no concept. */
export type ConceptPick = Pick<UnmappedCode, "code" | "description" | "domains"> & {
  file: string;
  conceptId: number;
  conceptName: string | null;
};

/** A local concept that is still to be made. */
export type NewConcept = { name: string; domain: string };
