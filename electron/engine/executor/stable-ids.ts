// Gives rows their ids from the register. A key that it holds keeps its id, and new keys take the next ids in order.
import { join } from "node:path";
import { idTypeOf } from "../../../shared/model/cdm-definition.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import { parquet } from "../../platform/sql.ts";
import { allEntries, currentEntries, ENTRIES_PARQUET, type LocatedEntries } from "../../state/ids/entries.ts";
import {
  emptyRegister,
  highestIds,
  type KeyPattern,
  lastIdOf,
  mayShareKeys,
  type NewEntries,
  type Register,
} from "../../state/ids/register.ts";
import type { StepOutput } from "../../state/store/output.ts";
import type { Engine } from "./engine.ts";
import type { MapRows } from "./map-rows.ts";
import { checksumOf, writeStored } from "./store-rows.ts";

/** The register as it was when the run began, and its folder. */
export type OpenRegister = Register & { folder: string };

/** For rows that are never published, such as a preview's. */
export const scratchRegister = (): OpenRegister => ({ ...emptyRegister(""), folder: "" });

export type Numbering = {
  register: OpenRegister;
  /** The outputs before these rows. Those of this run have entries that the register does not hold yet. */
  earlier: StepOutput[];
  table: string;
  keyPattern?: KeyPattern;
  /** The tables whose new ids must differ from this one's, as they share its sequence. */
  sharesWith: string[];
  /** A relation in source order, with `_place` counting from 0, and `_digest` and `_mask` from `withDigests`. */
  rows: string;
  /** SQL for each concept field of the rows, the table's main one first. */
  concepts: string[];
  /** A table of each `_digest` that several rows have, if there is any. */
  repeated: string | null;
  /** Where in the store the new entries go. */
  file: string;
  scratch: Pick<MapRows, "create">;
};

const pendingEntries = (earlier: StepOutput[]): NewEntries[] =>
  earlier.flatMap(({ newEntries }) => newEntries ?? []);

/** The files of a table's entries, oldest first. With `keyPattern`, only those that may hold such keys. */
export function entryFilesOf(
  { store }: Engine,
  { register, earlier, table, keyPattern }: Pick<Numbering, "register" | "earlier" | "table" | "keyPattern">,
): LocatedEntries[] {
  return [
    ...register.files.map((one) => ({ ...one, path: join(register.folder, one.file) })),
    ...pendingEntries(earlier).map((one) => ({ ...one, path: store.path(one.file) })),
  ].filter((one) => one.table === table && mayShareKeys(one.keyPattern, keyPattern));
}

function lastIdTaken({ register, earlier, table, sharesWith }: Numbering): bigint {
  const pending = pendingEntries(earlier).map((one) => ({ [one.table]: one.lastId }));
  const lastIds = highestIds(register.lastIds, ...pending);
  const ofSequence = sharesWith.map((name) => ({ [table]: String(lastIdOf(lastIds, name)) }));
  return lastIdOf(highestIds(lastIds, ...ofSequence), table);
}

/** The main concept in the upper 32 bits, and the others in the lower. It only ever chooses among one key's ids. */
function variantOf([main = "0", ...others]: string[]): string {
  const bits = (concept: string): string => `(coalesce(${concept}, 0)::BIGINT & 4294967295)::UBIGINT`;
  return others
    .map(bits)
    .reduce((all, one) => `xor(${all}, ${one})`, `xor(_mask, ${bits(main)} * 4294967296::UBIGINT)`);
}

/**
 * Pairs the rows of keys that have several with those keys' ids, and adds them to `known`. A row takes the id that it
 * had; failing that, one that had its main concept; failing that, any that no other row of its key has taken.
 */
async function pairSeveral(
  { context }: Engine,
  { scratch }: Numbering,
  { keys, entries, several, known }: Record<"keys" | "entries" | "several" | "known", string>,
): Promise<void> {
  const [rows] = await scratch.create("several_rows", `FROM ${keys} SEMI JOIN ${several} USING (digest)`);
  const [ids] = await scratch.create("several_ids", `FROM ${entries} SEMI JOIN ${rows} USING (digest)`);
  const [pairs] = await scratch.create("pairs", `FROM ${known} LIMIT 0`);
  for (const alike of ["variant", "variant >> 32", "true"]) {
    const unpaired = (table: string, by: string): string => `(
      SELECT *, ${alike} AS alike, row_number() OVER (PARTITION BY digest, ${alike} ORDER BY ${by}) AS nth
      FROM ${table} ANTI JOIN ${pairs} USING (${by}))`;
    await context.db.run(`
      INSERT INTO ${pairs} SELECT _place, id, own.variant IS DISTINCT FROM old.variant
      FROM ${unpaired(rows, "_place")} AS own JOIN ${unpaired(ids, "id")} AS old USING (digest, alike, nth)`);
  }
  await context.db.run(`INSERT INTO ${known} FROM ${pairs}`);
}

/**
 * Finds `keys` in the register. `known` is a table of (_place, id, amends) for the rows that have ids, and `several` one
 * of the digests that have or will have several ids. Either is null where it is sure to be empty.
 */
async function findKnown(
  engine: Engine,
  numbering: Numbering,
  keys: string,
): Promise<Record<"known" | "several", string | null>> {
  const { repeated, scratch } = numbering;
  const files = entryFilesOf(engine, numbering);
  if (files.length === 0) return { known: null, several: repeated };
  const entries = currentEntries(files);
  const [several, severalCount] = await scratch.create(
    "several",
    `SELECT digest FROM ${allEntries(files)} WHERE several${repeated ? ` UNION ALL FROM ${repeated}` : ""}`,
  );
  const [known, knownCount] = await scratch.create(
    "known",
    `SELECT _place, id, own.variant IS DISTINCT FROM old.variant AS amends
     FROM (FROM ${keys} ANTI JOIN ${several} USING (digest)) AS own JOIN ${entries} AS old USING (digest)`,
  );
  if (severalCount === 0) return { known: knownCount > 0 ? known : null, several: null };
  await pairSeveral(engine, numbering, { keys, entries, several, known });
  return { known, several };
}

/** `rows` has `_id` added. `entries` is what the register lacks, if anything. */
export async function assignStableIds(
  engine: Engine,
  numbering: Numbering,
): Promise<{ rows: string; entries: NewEntries[] }> {
  const { db } = engine.context;
  const { table, keyPattern, rows, file, scratch } = numbering;
  const variant = variantOf(numbering.concepts);
  const keys = `(SELECT _place, _digest AS digest, ${variant} AS variant FROM ${rows})`;
  const { known, several } = await findKnown(engine, numbering, keys);

  const last = lastIdTaken(numbering);
  let numbered = `(SELECT *, _place + 1 + ${last} AS _id, false AS _amends FROM ${rows})`;
  if (known) {
    // Only the ids are sorted, which costs far less than sorting the rows.
    const [ids] = await scratch.create(
      "ids",
      `SELECT id AS _id, amends AS _amends FROM (
         FROM ${known} UNION ALL
         SELECT _place, ${last} + row_number() OVER (ORDER BY _place), false FROM ${rows} ANTI JOIN ${known} USING (_place))
       ORDER BY _place`,
    );
    numbered = `(FROM ${rows} POSITIONAL JOIN ${ids})`;
  }

  const path = engine.store.path(file);
  const isSeveral = several ? `_digest IN (FROM ${several})` : "false";
  const written = await writeStored(
    engine,
    file,
    `SELECT _digest AS digest, _id::BIGINT AS id, ${variant} AS variant, ${isSeveral} AS several, _amends AS amends
     FROM ${numbered} WHERE _amends OR _id > ${last}`,
    ENTRIES_PARQUET,
  );
  const amending = `SELECT count(*) AS amended FROM ${parquet(path)} WHERE amends`;
  const { amended } = known && written > 0 ? await db.one<{ amended: number }>(amending) : { amended: 0 };
  const added = written - amended;
  const lastId = last + BigInt(added);
  requireRoom(engine, table, lastId);
  if (written === 0) return { rows: numbered, entries: [] };
  const checksum = await checksumOf(engine, file);
  return {
    rows: numbered,
    entries: [{ table, file, checksum, lastId: String(lastId), added, amended, keyPattern }],
  };
}

function requireRoom({ cdm }: Engine, table: string, lastId: bigint): void {
  if (idTypeOf(cdm) === "BIGINT" || lastId < 2n ** 31n) return;
  throw new ProblemError({
    code: "ids_exhausted",
    message: `The ids of ${table} have reached ${lastId}, which is more than the CDM's 32-bit ids can hold.`,
    remedy: "Set 'ids: bigint' in warren.yaml, and run the pipeline.",
  });
}
