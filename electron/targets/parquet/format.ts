// How Warren writes Parquet for other programs to read.
import type { CdmTable } from "../../../shared/model/cdm.ts";
import { sqlTypeOf } from "../../../shared/model/cdm-definition.ts";
import { identifier } from "../../platform/sql.ts";

/** The codec and the encodings that every Parquet reader has. */
export const PORTABLE_PARQUET = "FORMAT parquet, COMPRESSION snappy, PARQUET_VERSION V1";

/** A SELECT of a table's fields, each with exactly the CDM's type. */
export function withCdmTypes({ fields }: CdmTable, query: string): string {
  const typed = fields.map(
    (field) => `${identifier(field.name)}::${sqlTypeOf(field)} AS ${identifier(field.name)}`,
  );
  return `SELECT ${typed.join(", ")} FROM (${query})`;
}
