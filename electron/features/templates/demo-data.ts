import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Database } from "../../platform/database.ts";
import { remove } from "../../platform/files.ts";
import { resourcePath } from "../../platform/resources.ts";
import { identifier, literal, readPath } from "../../platform/sql.ts";

export type DemoSize = { patients: number; seed: number };

const CATALOGUES = ["omop-concepts", "codes", "illnesses", "care"];
const SCRIPTS = ["vocabulary", "lives", "export"];

/** The folders of a demo, which are the schemas whose views the scripts define. */
const FOLDERS = {
  source: { fileName: (view: string): string => view, options: "HEADER" },
  vocabulary: {
    fileName: (view: string): string => view.toUpperCase(),
    options: "HEADER, DELIMITER '\t', QUOTE ''",
  },
};

async function simulate(db: Database, { patients, seed }: DemoSize): Promise<void> {
  await db.run(`CREATE MACRO patients() AS ${patients}; CREATE MACRO seed() AS hash('seed ${seed}')`);
  for (const name of CATALOGUES) {
    await db.run(`
      CREATE TABLE ${identifier(name.replace("-", "_"))} AS
      SELECT (row_number() OVER ())::INTEGER AS position, *
      FROM read_csv(${readPath(resourcePath("demo", `${name}.csv`))}, header = true, delim = ',', quote = '"',
        hive_partitioning = false, auto_type_candidates = ['INTEGER', 'DOUBLE', 'VARCHAR'])`);
  }
  for (const name of SCRIPTS) await db.run(await readFile(resourcePath("demo", `${name}.sql`), "utf8"));
}

async function writeFolder(db: Database, parent: string, schema: keyof typeof FOLDERS): Promise<void> {
  const { fileName, options } = FOLDERS[schema];
  await mkdir(join(parent, schema));
  const views = await db.all<{ name: string }>(
    `SELECT view_name AS name FROM duckdb_views() WHERE schema_name = ${literal(schema)}`,
  );
  for (const { name } of views) {
    const file = join(parent, schema, `${fileName(name)}.csv`);
    await db.run(`COPY (FROM ${schema}.${identifier(name)}) TO ${literal(file)} (FORMAT csv, ${options})`);
  }
}

/** Writes `source/`, shaped like a Synthea export, and `vocabulary/` into `folder`. */
export async function generateDemo(folder: string, size: DemoSize, signal?: AbortSignal): Promise<void> {
  const spillFolder = join(folder, "spill");
  const db = await Database.open({ folders: [folder, resourcePath("demo")], spillFolder, signal });
  try {
    await simulate(db, size);
    await writeFolder(db, folder, "source");
    await writeFolder(db, folder, "vocabulary");
  } finally {
    await db.close();
    await remove(spillFolder);
  }
  const notice = await readFile(resourcePath("demo", "NOTICE.txt"));
  await writeFile(join(folder, "vocabulary", "NOTICE.txt"), notice);
}
