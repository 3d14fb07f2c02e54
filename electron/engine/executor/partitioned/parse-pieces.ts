import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { allEnded } from "../../../platform/concurrency.ts";
import { remove } from "../../../platform/files.ts";
import { BYTES_IN_A_LINE } from "../../../platform/piece-size.ts";
import type { CopiedPieces, LineCopy } from "../../../platform/query-context.ts";
import type { Partitions } from "./partitions.ts";
import type { ByteRange } from "./task.ts";

/** The place after the first line feed at or after `start`, or else the file's `size`. */
async function endOfLine(path: string, start: number, size: number): Promise<number> {
  let position = start;
  for await (const chunk of createReadStream(path, { start }) as AsyncIterable<Buffer>) {
    const found = chunk.indexOf("\n");
    if (found >= 0) return position + found + 1;
    position += chunk.length;
  }
  return size;
}

/** Has tasks run a query over a text file, each on the header and some whole lines. Null for a file that is too small. */
export async function parseInPieces(
  partitions: Partitions,
  { sql, reads, writes, pathOf, split }: LineCopy,
): Promise<CopiedPieces | null> {
  const { size } = await stat(reads);
  const pieceBytes = partitions.fileSize(size / BYTES_IN_A_LINE) * BYTES_IN_A_LINE;
  if (size < pieceBytes / 8) return null;
  const header: ByteRange = { start: 0, end: await endOfLine(reads, 0, size) };
  const pieces: ByteRange[] = [];
  for (let start = header.end; start < size; ) {
    const end = await endOfLine(reads, start + pieceBytes, size);
    pieces.push({ start, end });
    start = end;
  }
  if (pieces.length === 0) return null;
  // Sorting the rows now spares reading and writing them all again.
  const copy = split ? partitions.splitTask(split.select, split.key, writes) : { sql, writes };
  const parsing = pieces.map(async (piece, position) => {
    const task = { ...copy, excerpt: { path: reads, ranges: [header, piece] } };
    return (await partitions.write(task, pathOf(position))).rows;
  });
  const rows = await allEnded(parsing).catch(async (error) => {
    await Promise.all(pieces.map((_, position) => remove(pathOf(position))));
    throw error;
  });
  return { pieces: rows, partitions: partitions.count };
}
