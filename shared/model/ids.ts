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
