// Derives resources/cdm/<version>.json from OHDSI's field lists. Usage: node derive-cdm.js FOLDER
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";

const connection = await (await DuckDBInstance.create()).connect();
const stated = (value) => (value && value !== "NA" ? value : undefined);

for (const version of ["5.3", "5.4"]) {
  const list = join(process.argv[2], `OMOP_CDMv${version}_Field_Level.csv`);
  const rows = await connection.runAndReadAll(
    "FROM read_csv($list, all_varchar = true, header = true, encoding = 'latin-1')",
    { list },
  );
  const lines = rows.getRowObjectsJson().map((row) => {
    const [, type, length] = /^(\w+)(?:\((\d+)\))?/.exec(row.cdmDatatype.toLowerCase());
    return JSON.stringify({
      table: row.cdmTableName.toLowerCase(),
      name: row.cdmFieldName.toLowerCase().replaceAll('"', ""),
      type: type === "varchar" ? "text" : type,
      length: length && Number(length),
      required: row.isRequired === "Yes" || undefined,
      primaryKey: row.isPrimaryKey === "Yes" || undefined,
      references: row.isForeignKey === "Yes" ? stated(row.fkTableName)?.toLowerCase() : undefined,
      domain: stated(row.fkDomain),
      conceptClass: stated(row.fkClass),
    });
  });
  writeFileSync(
    join(import.meta.dirname, `../../resources/cdm/${version}.json`),
    `[\n${lines.join(",\n")}\n]\n`,
  );
}
