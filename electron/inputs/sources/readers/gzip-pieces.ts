// A gzip file unpacks only from its start, so its text is parsed piece by piece as it comes, and is never on disk whole.
import { join } from "node:path";
import { allEnded } from "../../../platform/concurrency.ts";
import { makePrivateFolder, move, remove } from "../../../platform/files.ts";
import { threadCount } from "../../../platform/instance.ts";
import { BYTES_IN_A_LINE, rowsInAFile } from "../../../platform/piece-size.ts";
import type { QueryContext } from "../../../platform/query-context.ts";
import { writePieces } from "../csv/pieces.ts";
import type { Parsed } from "./reader.ts";
import { pieceFile, ROWS_FILE } from "./stored-rows.ts";

export type Counted = Pick<Parsed, "rows" | "pieces" | "split">;

/** How many pieces may wait for tasks, which have more cores than this process. */
const PIECES_FOR_TASKS = 16;

/** Parses `text` into piece files in `folder`. `parse` stores the rows of a plain file in a folder of their own. */
export async function parseAsUnpacked(
  { db, copyInPieces }: QueryContext,
  text: AsyncIterable<Buffer>,
  folder: string,
  parse: (path: string, folder: string) => Promise<Counted>,
): Promise<Counted> {
  const scratch = await makePrivateFolder(join(folder, "unpacked"));
  const atOnce = (copyInPieces ? PIECES_FOR_TASKS : threadCount()) + 1;
  // Files are reused, unless tasks read them: another machine may have the old bytes cached.
  const pathOf = (piece: number): string => join(scratch, `${copyInPieces ? piece : piece % atOnce}.csv`);
  const parsing: Promise<{ path: string; rows: number }[]>[] = [];
  const parsePiece = async (path: string, position: number) => {
    const own = await makePrivateFolder(join(scratch, String(position)));
    const { rows, pieces } = await db.job(rowsInAFile(), () => parse(path, own));
    if (copyInPieces) await remove(path);
    return (pieces ?? [rows]).map((count, nth) => ({
      path: join(own, pieces ? pieceFile(nth) : ROWS_FILE),
      rows: count,
    }));
  };
  try {
    for await (const path of writePieces(text, rowsInAFile() * BYTES_IN_A_LINE, pathOf)) {
      db.signal?.throwIfAborted();
      const parsed = parsePiece(path, parsing.length);
      parsed.catch(() => {});
      parsing.push(parsed);
      // The next piece may be written over this one.
      await parsing.at(-atOnce);
    }
    const files = (await allEnded(parsing)).flat();
    for (const [position, { path }] of files.entries()) await move(path, join(folder, pieceFile(position)));
    const pieces = files.map(({ rows }) => rows);
    return { rows: pieces.reduce((sum, rows) => sum + rows), pieces };
  } finally {
    await Promise.allSettled(parsing);
    await remove(scratch);
  }
}
