import { constants, open } from "node:fs/promises";

const LF = 10;

/**
 * Cuts text into files of whole lines and about `pieceBytes`, each with the text's first line, and gives each one's path
 * once it is whole. A file that is there already is written over in place, which costs less than making a new one.
 */
export async function* writePieces(
  text: AsyncIterable<Buffer>,
  pieceBytes: number,
  pathOf: (piece: number) => string,
): AsyncGenerator<string> {
  const begin = (piece: number) => open(pathOf(piece), constants.O_WRONLY | constants.O_CREAT);
  let [piece, size, file] = [0, 0, await begin(0)];
  const write = async (bytes: Buffer): Promise<void> => {
    await file.appendFile(bytes);
    size += bytes.length;
  };
  const end = (): Promise<void> => file.truncate(size).finally(() => file.close());
  let header: Buffer | undefined;
  try {
    for await (const chunk of text) {
      header ??= Buffer.from(chunk.subarray(0, chunk.indexOf(LF) + 1));
      const cut = header.length > 0 && size >= pieceBytes ? chunk.indexOf(LF) + 1 : 0;
      if (cut > 0) {
        await write(chunk.subarray(0, cut));
        await end();
        yield pathOf(piece);
        [size, file] = [0, await begin(++piece)];
        await write(header);
      }
      await write(chunk.subarray(cut));
    }
    await end();
    yield pathOf(piece);
  } finally {
    await file.close();
  }
}
