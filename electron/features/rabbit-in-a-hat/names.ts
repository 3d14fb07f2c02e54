import { idFault } from "../../../shared/model/grammar/step-file.ts";
import type { SpecTable } from "./spec.ts";

export const STEM_VIEW = "stem_table";

/** What `from` calls a source table. A scan of a database names its tables without an extension. */
export function sourceOf(table: SpecTable): string {
  if (table.stem) return STEM_VIEW;
  const file = table.name.split(/[\\/:]/).at(-1) ?? "";
  return /\.(csv|tsv|txt|dat|psv|gz|parquet)$/i.test(file) ? file : `${file}.csv`;
}

/** A table's name as the id, and so the file name, of its step or view. */
export function idOf(table: string): string {
  const id = table
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 60)
    .replace(/^-|-$/g, "");
  return idFault(id) ? `table-${id || "unnamed"}` : id;
}
