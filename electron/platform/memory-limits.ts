import { totalmem } from "node:os";

const MIB = 2 ** 20;

/** About what a mapped row takes in a scratch table, with room for the queries over it. */
const BYTES_FOR_A_ROW = 256;

const machineMiB = (): number => Math.min(process.constrainedMemory() || Infinity, totalmem()) / MIB;

const usualMiB = (threads: number, callers = 1): number =>
  Math.floor(Math.min(machineMiB() / 2, callers * Math.max(2048, threads * 512)));

/** The memory limits to try in turn. Each is twice the last, up to the usual one. */
export function memoryLimits(
  threads: number,
  { memoryMiB = Infinity, callers }: { memoryMiB?: number; callers?: number },
): string[] {
  if (process.env.WARREN_MEMORY) return [process.env.WARREN_MEMORY];
  const usual = usualMiB(threads, callers);
  const limits: number[] = [];
  for (let limit = memoryMiB; limit < usual; limit *= 2) limits.push(limit);
  return [...limits, usual].map((limit) => `${limit}MiB`);
}

/** The limit that keeps a table of this many rows in memory, up to a quarter of the machine's. It is 0 if the usual one stands. */
export function roomForRowsMiB(threads: number, rows: number): number {
  const wanted = Math.floor(Math.min(machineMiB() / 4, (rows * BYTES_FOR_A_ROW) / MIB));
  return wanted > usualMiB(threads) && !process.env.WARREN_MEMORY ? wanted : 0;
}
