// Gives rows their ids from the register. A key that it holds keeps its id, and new keys take the next ids in order.
import { join } from "node:path";
import { idTypeOf } from "../../../shared/model/cdm-definition.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import { allEnded } from "../../platform/concurrency.ts";
import { ENTRIES_PARQUET, type LocatedEntries } from "../../state/ids/entries.ts";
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
import { findKnown } from "./known-keys.ts";
import type { Scratch, Slice } from "./map-rows.ts";
import { checksumOf, writeSlice } from "./store-rows.ts";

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
  /** Their rows have `_digest` and `_mask`, from `withDigests`. */
  slices: Pick<Slice, "rows" | "number" | "start" | "tasks">[];
  /** SQL for each concept field of the rows, the table's main one first. */
  concepts: string[];
  /** A table of each `_digest` that several rows have, if there is any. */
  repeated: string | null;
  /** Where in the store a slice's new entries go. */
  fileOf(slice: number): string;
  scratch: Scratch;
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

/** Gives a slice's rows `_id` and `_amends`. `known` has its rows that have ids, and the others take those after `last`. */
async function withIds(scratch: Scratch, rows: string, known: string, last: bigint): Promise<string> {
  // Only the ids are sorted, which costs far less than sorting the rows.
  const ids = await scratch.gather([
    `SELECT id AS _id, amends AS _amends FROM (
       FROM ${known} UNION ALL
       SELECT _place, ${last} + row_number() OVER (ORDER BY _place), false FROM ${rows} ANTI JOIN ${known} USING (_place))
     ORDER BY _place`,
  ]);
  return `(FROM ${rows} POSITIONAL JOIN ${ids})`;
}

/** A slice with its ids, and how many of its rows amend their entries. */
type NumberedSlice = { rows: string; amended: number };

/** New keys take the ids after `last` in source order, so each slice must know how many keys before it are not new. */
async function numberSlices(
  { context }: Engine,
  { slices, scratch }: Numbering,
  known: string | null,
  last: bigint,
): Promise<NumberedSlice[]> {
  if (!known)
    return slices.map(({ rows }) => ({
      rows: `(SELECT *, _place + 1 + ${last} AS _id, false AS _amends FROM ${rows})`,
      amended: 0,
    }));
  const knownIn = slices.map(({ start }, position) => {
    const end = slices[position + 1]?.start;
    return `(FROM ${known} WHERE _place >= ${start}${end === undefined ? "" : ` AND _place < ${end}`})`;
  });
  const counted = await scratch.gather(
    knownIn.map(
      (own, position) =>
        `SELECT ${position} AS slice, count(*) AS found, count(*) FILTER (amends) AS amended FROM ${own}`,
    ),
  );
  const counts = await context.db.all<{ before: number; amended: number }>(
    `SELECT (sum(found) OVER (ORDER BY slice) - found)::BIGINT AS before, amended FROM ${counted} ORDER BY slice`,
  );
  return allEnded(
    counts.map(async ({ before, amended }, position) => {
      const { rows, start } = slices[position] as Numbering["slices"][0];
      return {
        rows: await withIds(scratch, rows, knownIn[position] as string, last + BigInt(start - before)),
        amended,
      };
    }),
  );
}

/** Stores what the register lacks. `several` is a relation of the digests that have several ids. */
async function storeEntries(
  engine: Engine,
  { table, keyPattern, slices, concepts, fileOf }: Numbering,
  numbered: NumberedSlice[],
  several: string | null,
  lastOldId: bigint,
): Promise<NewEntries[]> {
  const isSeveral = several ? `_digest IN (FROM ${several})` : "false";
  const files = await allEnded(
    slices.map(async (slice, position) => {
      const { rows, amended } = numbered[position] as NumberedSlice;
      const select = `SELECT _digest AS digest, _id::BIGINT AS id, ${variantOf(concepts)} AS variant, ${isSeveral} AS several, _amends AS amends
        FROM ${rows} WHERE _amends OR _id > ${lastOldId}`;
      const {
        file,
        rows: count,
        checksum,
      } = await writeSlice(engine, slice, fileOf(slice.number), select, ENTRIES_PARQUET);
      if (count === 0) return [];
      return { file, checksum: await checksumOf(engine, file, checksum), added: count - amended, amended };
    }),
  );
  const lastId = files.flat().reduce((last, { added }) => last + BigInt(added), lastOldId);
  requireRoom(engine, table, lastId);
  return files.flat().map((file) => ({ table, ...file, lastId: String(lastId), keyPattern }));
}

export type StableIds = {
  /** The slices with `_id` added. */
  rows: string[];
  /** The new ids are those above this. */
  lastOldId: bigint;
  /** It can run while the rows are being stored. */
  storeEntries(): Promise<NewEntries[]>;
};

export async function assignStableIds(engine: Engine, numbering: Numbering): Promise<StableIds> {
  const { slices, repeated, scratch } = numbering;
  const keys = slices.map(
    ({ rows }) =>
      `SELECT _place, _digest AS digest, ${variantOf(numbering.concepts)} AS variant FROM ${rows}`,
  );
  const { known, several } = await findKnown(
    engine,
    scratch,
    keys,
    entryFilesOf(engine, numbering),
    repeated,
  );
  const lastOldId = lastIdTaken(numbering);
  const numbered = await numberSlices(engine, numbering, known, lastOldId);
  return {
    rows: numbered.map(({ rows }) => rows),
    lastOldId,
    storeEntries: () => storeEntries(engine, numbering, numbered, several, lastOldId),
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
