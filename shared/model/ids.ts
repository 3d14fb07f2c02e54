/** The tables whose new maps get a `stable_id` by default, since other systems keep their ids. */
export const STABLE_BY_DEFAULT = [
  "person",
  "visit_occurrence",
  "visit_detail",
  "provider",
  "care_site",
  "location",
];

/** What an environment's register of stable ids holds, once it has been backed up or changed. */
export type RegisterSummary = {
  /** For each table, how many ids have been given out, and the highest. */
  tables: { table: string; ids: number; lastId: string }[];
};

export type IdsExport = RegisterSummary & { path: string };

/** `changed` is false if the register held all that was imported already. */
export type IdsImport = RegisterSummary & { changed: boolean };

/** The code of a refused import that would succeed with `replace`. */
export const IDS_CONFLICT = "ids_conflict";

/** The code of the warning that a run gave published person_ids to other patients. */
export const PERSON_IDS_MOVED = "person_ids_moved";
