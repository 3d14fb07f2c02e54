// Stores a table or column that post-automation derives.
import { allEnded } from "../../platform/concurrency.ts";
import type { NewEntries } from "../../state/ids/register.ts";
import type { Stored } from "../../state/store/output.ts";
import { storeWithStableIds } from "./derived-ids.ts";
import type { Engine } from "./engine.ts";
import type { Partitions } from "./partitioned/partitions.ts";
import { numberThrough } from "./partitioned/person-ranges.ts";
import type { StepJob } from "./run-step.ts";
import { stemOfSlice, writeSlice, writeStored } from "./store-rows.ts";

export type Derived = {
  table: string;
  /** Its folder in the store. */
  folder: string;
  /** One query of all its rows, or one for each range of people, which `tasks` then run. */
  selects: string[];
  tasks: Partitions | undefined;
  /** How many rows it is derived from. */
  size: number;
  /** Each query numbers its own rows from 1. */
  numbered: boolean;
  /** The fields by which a row keeps its id, if it has a stable one. */
  stableKey: string[] | undefined;
};

type DerivedFile = Pick<Stored, "file" | "rows" | "checksum" | "slice">;
type Written = { files: DerivedFile[]; entries?: NewEntries[] };

export const derivedFile = (folder: string, table: string, slice = 0): string =>
  `${stemOfSlice(`${folder}/${table}`, slice)}.parquet`;

function storeHere(engine: Engine, job: StepJob, derived: Derived, select: string): Promise<Written> {
  const { table, folder, size, stableKey: key } = derived;
  const file = derivedFile(folder, table);
  const write = async (): Promise<Written> => {
    if (!key) return { files: [{ file, rows: await writeStored(engine, file, select) }] };
    const { entries, ...stored } = await storeWithStableIds(engine, job, { table, key, select, file });
    return { files: [{ file, ...stored }], entries };
  };
  return engine.heavy(() => engine.context.db.job(size, write));
}

export async function storeDerived(engine: Engine, job: StepJob, derived: Derived): Promise<Written> {
  const { table, folder, selects, tasks, numbered, stableKey } = derived;
  if (!tasks) return storeHere(engine, job, derived, selects[0] as string);
  const storeSlices = async (slices: string[]): Promise<Written> => {
    const writing = slices.map((select, number) =>
      writeSlice(engine, { tasks, number }, derivedFile(folder, table, number), select),
    );
    return { files: await allEnded(writing) };
  };
  if (!numbered) return storeSlices(selects);
  await using rows = await numberThrough(engine.context, tasks, selects, `${table}_id`);
  if (stableKey) return await storeHere(engine, job, derived, rows.between(0, rows.count));
  // Each slice is published as a file, so the slices depend on the rows alone, and not on the ranges of people.
  const size = tasks.fileSize(rows.count);
  const length = Math.max(1, Math.ceil(rows.count / size));
  return await storeSlices(
    Array.from({ length }, (_, slice) => rows.between(slice * size, (slice + 1) * size)),
  );
}
