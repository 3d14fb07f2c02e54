import { isDeepStrictEqual } from "node:util";
import { cdmKey } from "../../inputs/project/cdm.ts";
import { digestOf } from "../../platform/digest.ts";
import { hashFile } from "../../platform/file-digests.ts";
import { flushWhile } from "../../platform/files.ts";
import { identifier, parquet } from "../../platform/sql.ts";
import type { Part, Stored } from "../../state/store/output.ts";
import { copyAsParquet, PARQUET } from "../../state/store/store.ts";
import type { Engine } from "./engine.ts";
import type { Slice } from "./map-rows.ts";

type Written = Omit<Stored, "digest"> & Partial<Pick<Part, "constants">> & { columns: string[] };

/** The SHA-256 of a file that has just been written. It is remembered, so that a later run need not read the file to trust it. */
export async function checksumOf({ store, context }: Engine, file: string, known?: string): Promise<string> {
  const checksum = known ?? (await hashFile(store.path(file), context.db.signal));
  await context.digests.record(store.path(file), checksum);
  return checksum;
}

/** Compares two files of as many rows, value by value. Without `ordered`, no two rows of one file are equal. */
async function holdSameRows(
  engine: Engine,
  files: string[],
  columns: string[],
  ordered: boolean,
): Promise<boolean> {
  const { db } = engine.context;
  const names = columns.map(identifier);
  const [ours, theirs] = files.map(
    (file) => `(SELECT ${[...names, "true"]} FROM ${parquet(engine.store.path(file))})`,
  );
  const differs = [...names.map((name) => `ours.${name} IS DISTINCT FROM theirs.${name}`), "false"].join(
    " OR ",
  );
  const difference = ordered
    ? `FROM ${ours} AS ours POSITIONAL JOIN ${theirs} AS theirs WHERE ${differs}`
    : `${ours} EXCEPT ${theirs}`;
  // An earlier file that cannot be read proves nothing.
  const found = await db
    .all(`SELECT 1 FROM (${difference}) LIMIT 1`)
    .catch(() => db.signal?.throwIfAborted());
  return found?.length === 0;
}

/**
 * Gives a file in the store its digest, from the SHA-256 of its bytes. The same rows can be written as other bytes,
 * so a file that holds just what a published one does takes over that one's digest, and nothing has to follow it.
 */
export async function identified<File extends Written>(
  engine: Engine,
  file: File,
  ordered: boolean,
): Promise<File & Stored> {
  const checksum = await checksumOf(engine, file.file, file.checksum);
  const layoutOf = (one: Partial<Written>): unknown => [
    one.table,
    one.rows,
    one.columns,
    one.constants ?? {},
  ];
  // Under other CDM settings, equal values may be of another type.
  const cdm = cdmKey(engine.cdm.settings);
  const alike = engine.options.published
    .filter(({ madeFrom }) => madeFrom.cdm === cdm)
    .flatMap(({ parts, indexes, fills }) => [...parts, ...indexes, ...fills])
    .filter(
      (other) =>
        other.checksum && other.slice === file.slice && isDeepStrictEqual(layoutOf(other), layoutOf(file)),
    );
  let same = alike.find((other) => other.checksum === checksum);
  for (const other of alike)
    if (!same && (await holdSameRows(engine, [file.file, other.file], file.columns, ordered))) same = other;
  return {
    ...file,
    checksum,
    digest: same?.digest ?? digestOf([checksum, layoutOf(file), engine.options.salt]),
  };
}

/** Writes a SELECT to a file in the store, and returns how many rows it has. */
export function writeStored(engine: Engine, file: string, select: string, options = ""): Promise<number> {
  const path = engine.store.path(file);
  return flushWhile(path, engine.context.db.run(copyAsParquet(select, path, options)));
}

/** How the names of a slice's files begin. */
export const stemOfSlice = (stem: string, slice: number): string => (slice > 0 ? `${stem}.${slice}` : stem);

/** `writeStored` for a SELECT over a slice. A task that writes the file gives its checksum too. */
export async function writeSlice(
  engine: Engine,
  { tasks, number }: Pick<Slice, "tasks" | "number">,
  file: string,
  select: string,
  options = "",
): Promise<Pick<Stored, "file" | "rows" | "checksum" | "slice">> {
  if (!tasks) return { file, rows: await writeStored(engine, file, select, options) };
  const written = await tasks.copy(select, engine.store.path(file), `${PARQUET}${options}`);
  return { file, ...written, ...(number > 0 && { slice: number }) };
}

/** The lowest and highest of some ids, unless they are too large for JavaScript to hold exactly. */
export function idRange(engine: Engine, id: string, rows: string): Promise<Pick<Part, "firstId" | "lastId">> {
  return engine.context.db.one(`SELECT if(exact, low, NULL) AS "firstId", if(exact, high, NULL) AS "lastId" FROM (
    SELECT min(${id}) AS low, max(${id}) AS high, low >= ${Number.MIN_SAFE_INTEGER} AND high <= ${Number.MAX_SAFE_INTEGER} AS exact FROM ${rows})`);
}
