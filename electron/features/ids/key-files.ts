// Reads the CSV files of key and id with which a site brings its own ids to Warren.
import { stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { tablesOf } from "../../../shared/model/by-domain.ts";
import { cdmTable, idTypeOf } from "../../../shared/model/cdm-definition.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import { stableKeyText } from "../../engine/compiler/stable-key.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { entryFilesOf, type OpenRegister } from "../../engine/executor/stable-ids.ts";
import { readHeader } from "../../inputs/sources/header.ts";
import { isRounded } from "../../inputs/sources/key-text.ts";
import { loadSource } from "../../inputs/sources/load.ts";
import type { Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import { Cache } from "../../platform/cache.ts";
import { hashFile } from "../../platform/file-digests.ts";
import { ifExists, listFolder } from "../../platform/files.ts";
import { identifier } from "../../platform/sql.ts";
import { currentEntries, ENTRIES_PARQUET, withDigests } from "../../state/ids/entries.ts";
import type { NewEntries } from "../../state/ids/register.ts";
import { copyAsParquet } from "../../state/store/store.ts";

export type KeyFile = { table: string; folder: string; name: string };

export const badImport = (message: string, remedy: string): ProblemError =>
  new ProblemError({ code: "bad_ids_import", message, remedy: `${remedy} Nothing was imported.` });

/** The CSV at `path`, or those in that folder, each with the table that it is for. */
export async function findKeyFiles({ cdm }: Snapshot, path: string, given?: string): Promise<KeyFile[]> {
  const isFile = (await ifExists(stat(path)))?.isFile();
  const names = isFile
    ? [basename(path)]
    : (await listFolder(path)).filter((name) => /^[^.].*\.csv$/i.test(name));
  if (names.length === 0)
    throw badImport(
      `There is no backup of ids, and no CSV file, at ${path}.`,
      "Name a folder that 'warren ids export' wrote, or a CSV of key and id.",
    );
  if (given && names.length > 1)
    throw badImport(`${path} has several CSV files, and --table is for one.`, "Name the file.");
  return names.map((name) => {
    const table = (given ?? name.replace(/\.[^.]*$/, "")).toLowerCase();
    if (cdm.tables.some((one) => one.name === table && one.primaryKey))
      return { table, folder: isFile ? dirname(path) : path, name };
    throw badImport(
      `${name} is taken to be for '${table}', which is no CDM table with ids.`,
      "Name the file after its table, as in person.csv, or give --table.",
    );
  });
}

/** The id's column, and the key's. Of more than two columns, those of the key must say so in their names. */
function chooseColumns(
  { cdm, project }: Engine,
  { table, name }: KeyFile,
  header: string[],
): [string, string[]] {
  const id = [cdmTable(cdm, table).primaryKey, "id"].find((column) => header.includes(`${column}`));
  const others = header.filter((column) => column !== id);
  const key = others.length === 1 ? others : others.filter((column) => /^key(_?\d+)?$/.test(column));
  if (!id || key.length === 0)
    throw badImport(
      `${name} has the columns ${header.join(", ")}.`,
      "It needs 'key' and 'id'. For a stable_id that is a list, it needs 'key_1', 'key_2' and so on.",
    );
  const lengths = project.steps
    .flatMap(({ maps }) => maps)
    .flatMap((map) =>
      map.stableKey && tablesOf(map).includes(table) ? map.stableKey.length + (map.unpivot ? 1 : 0) : [],
    );
  if (lengths.length > 0 && !lengths.includes(key.length))
    throw badImport(
      `The keys in ${name} have ${key.length} part(s), but the stable_id of ${table} has ${lengths[0]}, so none would match.`,
      "Give a column for each part, in order: 'key_1', 'key_2' and so on.",
    );
  return [id, key.toSorted((a, b) => a.localeCompare(b, "en", { numeric: true }))];
}

/** Loads a file into a table of (digest, id, line), and refuses it if any line is unusable. */
async function loadKeys(engine: Engine, keyFile: KeyFile, salt: string): Promise<string> {
  const { db, scratchFolder } = engine.context;
  const { name, folder } = keyFile;
  // The keys are parsed into the scratch folder, so that they are not left in the cache.
  const context = { ...engine.context, cache: new Cache(join(scratchFolder, "keys")) };
  const [source, files] = [{ name, patterns: [name], settings: {} }, [{ name, path: join(folder, name) }]];
  const [idColumn, keyColumns] = chooseColumns(engine, keyFile, await readHeader(context, source, files));
  const loaded = await loadSource(context, source, files, [idColumn, ...keyColumns]);
  if (loaded.rows + loaded.malformed.count === 0)
    throw badImport(`${name} has no rows.`, "Correct the file.");
  const [id, key] = [identifier(idColumn), keyColumns.map(identifier)];
  const table = db.scratchName("keys");
  const rows = `
    SELECT _line AS line, TRY_CAST(${id} AS BIGINT) AS id, ${stableKeyText(key)} AS _stable, CASE
      WHEN coalesce(${key}) IS NULL THEN 'has no key'
      WHEN ${key.map(isRounded).join(" OR ")} THEN 'has a key that a spreadsheet has rounded to scientific notation'
      WHEN NOT coalesce(regexp_full_match(${id}, '\\d+(\\.0+)?') AND TRY_CAST(${id} AS BIGINT) IS NOT NULL, false) THEN 'has no id, or one that is not a whole number'
      WHEN TRY_CAST(${id} AS ${idTypeOf(engine.cdm)}) IS NULL THEN 'has an id that needs ''ids: bigint'' in warren.yaml' END AS reason
    FROM ${loaded.sql} JOIN ${loaded.lines} USING (_file, _row)`;
  await db.run(
    `CREATE TABLE ${table} AS SELECT _digest AS digest, id, line, reason FROM (${withDigests(rows, salt)})`,
  );
  const clash = (same: string, other: string, reason: string): string =>
    `SELECT line, '${reason} ' || min(line) OVER same FROM ${table} WHERE reason IS NULL
     WINDOW same AS (PARTITION BY ${same}) QUALIFY ${other} <> arg_min(${other}, line) OVER same`;
  const [fault] = await db.all<{ line: number; reason: string }>(`
    SELECT line, reason FROM ${table} WHERE reason IS NOT NULL
    UNION ALL SELECT _line, 'cannot be read: ' || reason FROM ${loaded.malformed.sql}
    UNION ALL (${clash("digest", "id", "gives a second id to the key of line")})
    UNION ALL (${clash("id", "digest", "gives a second key the id of line")})
    ORDER BY line, reason LIMIT 1`);
  if (fault) throw badImport(`Line ${fault.line} of ${name} ${fault.reason}.`, "Correct the file.");
  return table;
}

/** The entries that the files have and the register lacks. Each one's `file` is a path in the engine's scratch folder. */
export async function readKeyFiles(
  engine: Engine,
  keyFiles: KeyFile[],
  register: OpenRegister,
  conflict: (message: string) => Error,
): Promise<NewEntries[]> {
  const { db, scratchFolder } = engine.context;
  const found: NewEntries[] = [];
  for (const keyFile of keyFiles) {
    const { table, name } = keyFile;
    if (keyFiles.some((other) => other !== keyFile && other.table === table))
      throw badImport(`Two files are for ${table}.`, "Import one at a time.");
    const keys = await loadKeys(engine, keyFile, register.salt);
    const held = currentEntries(entryFilesOf(engine, { register, earlier: [], table }));
    const fresh = `(FROM ${keys} ANTI JOIN ${held} USING (digest, id))`;
    const { line, lastId } = await db.one<{ line: number | null; lastId: string | null }>(`
      SELECT min(line) FILTER (digest IN (SELECT digest FROM ${held}) OR id IN (SELECT id FROM ${held})) AS line,
        max(id)::VARCHAR AS "lastId" FROM ${fresh}`);
    if (line !== null)
      throw conflict(
        `Line ${line} of ${name} disagrees with the register: its key has another id, or its id another key.`,
      );
    if (lastId === null) continue;
    const file = join(scratchFolder, `${table}.parquet`);
    const entries = `SELECT DISTINCT digest, id, NULL::UBIGINT AS variant, false AS several, false AS amends FROM ${fresh} ORDER BY id`;
    const added = await db.run(copyAsParquet(entries, file, ENTRIES_PARQUET));
    found.push({
      table,
      file,
      checksum: await hashFile(file),
      added,
      amended: 0,
      lastId,
      imported: true,
    });
  }
  return found;
}
