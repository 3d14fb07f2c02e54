// Reads stored CDM rows together with where each is stored, so that any row can be named and found again.
import type { CdmDefinition } from "../../../shared/model/cdm.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import { identifier, literal, parquet } from "../../platform/sql.ts";
import { type Part, partsOf, rowCount } from "../../state/store/output.ts";
import { allOf, type ManifestReader } from "./manifest-reader.ts";

/** SQL for the `StoredRow` of a row of `storedRows`. */
export const STORED_ROW = "{part: _part, index: _index}";

/** The field that people know a row by: its key or, in death, its person. */
export function idFieldOf(cdm: CdmDefinition, table: string): string | null {
  const { primaryKey, fields } = cdmTable(cdm, table);
  return primaryKey ?? (fields[0]?.name === "person_id" ? "person_id" : null);
}

/** A relation of a table's fields, then `_id` as text, `_file`, `_row`, `_part`, `_index`, and `_position` among all of `parts`. */
export function storedRows(
  { store, cdm, outputs }: ManifestReader,
  table: string,
  parts: Part[] = partsOf(outputs, table),
): string {
  const selects = parts.map((part, nth) => {
    const fields = store.fieldsOf(part).map(([name, sql]) => `${sql} AS ${identifier(name)}`);
    return `SELECT ${fields.join(", ")}, _file, _row, ${literal(part.file)} AS _part, file_row_number AS _index,
      file_row_number + ${rowCount(parts.slice(0, nth))} AS _position FROM ${parquet(store.path(part.file))}`;
  });
  const rows =
    parts.length > 0
      ? allOf(selects, "")
      : `(SELECT *, '' AS _part, 0 AS _index, 0 AS _position FROM ${store.rowsOf(table, [])})`;
  const id = idFieldOf(cdm, table);
  return `(SELECT *, ${id ? identifier(id) : "NULL"}::VARCHAR AS _id FROM ${rows})`;
}
