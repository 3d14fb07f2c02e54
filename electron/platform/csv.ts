import type { FieldType } from "../../shared/model/cdm.ts";
import { identifier, literal } from "./sql.ts";

type CsvColumn = { name: string; type: FieldType };

/** The arguments of `concat` for a field and the text `before` it. A `concat` of one field is worked out once for each value in a dictionary. */
function cell({ name, type }: CsvColumn, before: string): string {
  const value = identifier(name);
  if (type !== "text") return before === "''" ? value : `concat(${before}, ${value})`;
  const special = [...'",\r\n'].map((character) => `contains(${value}, ${literal(character)})`).join(" OR ");
  // Unquoted, empty text would be read back as null.
  return `${before}, CASE WHEN ${special} OR ${value} = '' THEN '"' || replace(${value}, '"', '""') || '"' ELSE ${value} END`;
}

/**
 * Writes a query's rows as RFC 4180. Each line is put together in SQL, which is over twice as fast as DuckDB's
 * own writer: a repeated value is formatted once, and fields that never vary are one piece of text.
 */
export function copyAsCsv(
  query: string,
  fields: CsvColumn[],
  path: string,
  constantOf: (field: CsvColumn) => string | null = () => null,
): string {
  const pieces: string[] = [];
  let fixed = "";
  for (const [position, field] of fields.entries()) {
    const constant = constantOf(field);
    fixed += `${position > 0 ? "," : ""}${constant ?? ""}`;
    if (constant !== null) continue;
    pieces.push(cell(field, literal(fixed)));
    fixed = "";
  }
  const header = identifier(fields.map(({ name }) => name).join());
  return `COPY (SELECT concat(${[...pieces, literal(fixed)].join(", ")}) AS ${header} FROM (${query}))
    TO ${literal(path)} (FORMAT csv, HEADER true, QUOTE '', ESCAPE '', NEW_LINE '\\n', USE_TMP_FILE false)`;
}
