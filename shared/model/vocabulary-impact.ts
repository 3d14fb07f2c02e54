/** The kinds of change, in the order in which they are shown. A code is counted under the first that fits. */
export const CHANGE_KINDS = {
  problem: "Would be problem rows",
  newly_unmapped: "Newly unmapped",
  newly_mapped: "Newly mapped",
  moved: "Move to another table",
  changed: "Concept changes",
} as const;

export type ChangeKind = keyof typeof CHANGE_KINDS;

/** The name is null where the vocabulary lacks the concept. */
export type NamedConcept = { id: number; name: string | null };

/** One row that a code gives. */
export type CodeTarget = NamedConcept & {
  domain: string | null;
  sourceId: number;
  valueId: number | null;
  unitId: number | null;
};

export type CodeChange = {
  kind: ChangeKind;
  system: string;
  code: string;
  description: string | null;
  /** The source rows that have the code. */
  rows: number;
  before: CodeTarget[];
  after: CodeTarget[];
  /** The tables that the rows go to, where those differ. */
  tables: { before: string[]; after: string[] } | null;
  problem: string | null;
};

/** A code map's target that the new release no longer has as a standard concept. */
export type RetiredTarget = {
  /** Relative to the project, unless it is a local vocabulary's file outside it. */
  file: string;
  code: string;
  rows: number;
  target: NamedConcept;
  status: "retired" | "missing" | "no longer standard";
  replacements: NamedConcept[];
};

export type VocabularyImpact = {
  /** The releases, where the downloads state them. */
  before: string | null;
  after: string | null;
  totals: Record<ChangeKind, { codes: number; rows: number }>;
  /** Of each kind, the changes with the most rows. */
  changes: CodeChange[];
  retired: RetiredTarget[];
};

export const describeConcept = ({ id, name }: NamedConcept): string => (name ? `${id} ${name}` : String(id));

const DETAILS = { domain: "domain", valueId: "value", unitId: "unit", sourceId: "source concept" } as const;

/** One side of a change, with whichever details differ from the other side's. */
export function describeSide(change: CodeChange, side: "before" | "after"): string {
  const isMapped = (targets: CodeTarget[]): boolean => targets.some(({ id }) => id !== 0);
  const all = (targets: CodeTarget[], key: keyof CodeTarget): string =>
    [...new Set(targets.map((target) => target[key] ?? "none"))].join(", ");
  const details = (Object.keys(DETAILS) as (keyof typeof DETAILS)[])
    .filter((key) => all(change.before, key) !== all(change.after, key))
    .map((key) => `${DETAILS[key]} ${all(change[side], key)}`);
  const concepts = isMapped(change[side])
    ? [...new Set(change[side].map(describeConcept))].join("; ")
    : "none";
  if (change.problem && side === "after") return `the code ${change.problem}`;
  if (change.tables) return `${concepts}, in ${change.tables[side].join(" and ") || "no table"}`;
  return change.kind === "changed" && details.length > 0 ? `${concepts} (${details.join("; ")})` : concepts;
}
