import { createReadStream } from "node:fs";
import { open } from "node:fs/promises";
import { pipeline } from "node:stream";
import { createGunzip, type ZlibOptions } from "node:zlib";
import type { ProblemError } from "../../../../shared/model/problem.ts";
import { chunksOf } from "../../../platform/file-ranges.ts";
import { errorCode } from "../../../platform/files.ts";
import { damaged, LIMITS, refusal, setting } from "../refusals.ts";
import type { SourceFile } from "../source-file.ts";

export type Container = "text" | "gzip";

export async function containerOf(file: SourceFile): Promise<Container> {
  await using handle = await open(file.path);
  const { buffer } = await handle.read(Buffer.alloc(2), 0, 2, 0);
  return buffer.toString("latin1") === "\x1f\x8b" ? "gzip" : "text";
}

export function wrongEncoding(file: SourceFile, encoding = "UTF-8", clue = ""): ProblemError {
  return refusal(
    file,
    "source_encoding",
    `is not ${encoding} text: it was saved in another encoding${clue}.`,
    `Save it as UTF-8, or set ${setting(file.name, "its `encoding`, such as windows-1252 or utf-16le,")}.`,
  );
}

/** What a gzip file holds. Each chunk lasts only until the next is asked for. */
export async function* unpacked(file: SourceFile, chunkSize = 2 ** 20): AsyncGenerator<Buffer> {
  let bytes = 0;
  try {
    // A failure of either stream ends the iteration below.
    const gunzip = pipeline(
      chunksOf({ path: file.path, start: 0 }),
      // It must have used up each chunk before the next is read, since they share a buffer.
      createGunzip({ chunkSize, writableHighWaterMark: 1 } as ZlibOptions),
      () => {},
    );
    for await (const chunk of gunzip) {
      bytes += chunk.length;
      if (bytes > Math.max(LIMITS.unpackedBytes, gunzip.bytesWritten * LIMITS.unpackedRatio)) {
        const what = `unpacks to more than the limit of ${LIMITS.unpackedRatio} times its size.`;
        throw refusal(file, "source_limit", what, "If it is what it should be, unpack it first.");
      }
      yield chunk;
      // Left to the garbage collector, used-up buffers cost as much time as the unpacking.
      const { buffer, byteOffset, length } = chunk;
      if (buffer.byteLength >= chunkSize && byteOffset + length === buffer.byteLength) buffer.transfer(0);
    }
  } catch (error) {
    throw errorCode(error)?.startsWith("Z_") ? damaged(file, "gzip", error) : error;
  }
}

/** The file's text as UTF-8 without a byte order mark, in chunks that end on whole characters. */
export async function* textChunks(
  file: SourceFile,
  container: Container,
  encoding: string | undefined,
  chunkSize = 2 ** 19,
): AsyncGenerator<Buffer> {
  const chunks: AsyncIterable<Buffer> =
    container === "gzip"
      ? unpacked(file, chunkSize)
      : createReadStream(file.path, { highWaterMark: chunkSize });
  try {
    const decoder = new TextDecoder(encoding, { fatal: true });
    for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
    yield Buffer.from(decoder.decode());
  } catch (error) {
    if (errorCode(error) === "ERR_ENCODING_INVALID_ENCODED_DATA") throw wrongEncoding(file, encoding);
    if (errorCode(error) !== "ERR_ENCODING_NOT_SUPPORTED") throw error;
    const what = `is declared to have the encoding '${encoding}', which is not one that Warren knows.`;
    throw refusal(file, "source_encoding", what, "Use a name such as windows-1252, iso-8859-2 or utf-16le.");
  }
}
