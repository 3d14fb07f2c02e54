import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import type { CdmDefinition } from "../../../shared/model/cdm.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { identifier } from "../../platform/sql.ts";
import { readRelations } from "./catalog.ts";
import { type Target, withSession } from "./session.ts";

/** Copies the CDM's tables, as the database has them at one moment, to CSV files in the scratch folder. */
export function dumpTables(
  target: Target,
  cdm: CdmDefinition,
  context: QueryContext,
): Promise<Map<string, string>> {
  return withSession(target, { access: "read", signal: context.db.signal }, async (session) => {
    const [relations, folder] = [
      await readRelations(session),
      await mkdtemp(join(context.scratchFolder, "tables-")),
    ];
    const files = new Map<string, string>();
    for (const { name, fields, primaryKey } of cdm.tables) {
      const columns = relations.get(name)?.columns;
      if (!columns) continue;
      const present = fields.filter((field) => columns[field.name]).map((field) => identifier(field.name));
      const order = primaryKey && columns[primaryKey] ? `ORDER BY ${identifier(primaryKey)}` : "";
      const query = `SELECT ${present.join(", ") || "*"} FROM ${session.qualified(name)} ${order}`;
      const path = join(folder, `${name}.csv`);
      await session.copyOut(`COPY (${query}) TO STDOUT (FORMAT csv, HEADER true, ENCODING 'UTF8')`, path);
      files.set(name, path);
    }
    return files;
  });
}
