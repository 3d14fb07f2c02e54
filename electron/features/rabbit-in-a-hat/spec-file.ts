import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { basename } from "node:path";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { ProblemError } from "../../../shared/model/problem.ts";
import { errorCode, ifExists } from "../../platform/files.ts";

export const SPEC_LIMITS = {
  unpackedBytes: 256 * 2 ** 20,
  /** What is left without the scanned values, all of which is held in memory. */
  designBytes: 32 * 2 ** 20,
  nesting: 200,
  tableMaps: 2000,
  arrows: 50_000,
  /** Characters of names, logic and comments, counted for each table map that they reach. */
  words: 8_000_000,
};

export function unreadableSpec(path: string, why: string, remedy?: string): ProblemError {
  return new ProblemError({
    code: "unreadable_spec",
    message: `${basename(path)} cannot be imported: ${why}.`,
    remedy: remedy ?? "Choose a file that Rabbit-in-a-Hat saved (.json.gz or .json), or save it there again.",
  });
}

export function specTooLarge(path: string, what: string): ProblemError {
  return new ProblemError({
    code: "spec_too_large",
    message: `${basename(path)} is past Warren's limit for a Rabbit-in-a-Hat spec: ${what}.`,
    remedy: "Remove the source tables that are not mapped, or scan them with fewer distinct values.",
  });
}

const [QUOTE, BACKSLASH, COLON, COMMA] = Buffer.from('"\\:,');
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from("[]{}");
const SCANNED_KEY = Buffer.from("valueCounts");
const NULL = Buffer.from("null");

/**
 * Passes JSON through with every `valueCounts` replaced by null. Those hold values from the source, so
 * they are never parsed: nothing later can leak them, and their bulk costs no memory.
 */
class ScanRemover {
  readonly #path: string;
  #depth = 0;
  #inString = false;
  #escaped = false;
  /** How much of the key the latest string has matched; -1 once it differs. */
  #matched = -1;
  /** The depth of the object whose value is being dropped. */
  #droppingAt: number | null = null;

  constructor(path: string) {
    this.#path = path;
  }

  keep(chunk: Buffer): Buffer {
    const kept: Buffer[] = [];
    let from = 0;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at];
      if (this.#inString) this.#readString(byte);
      else if (byte === QUOTE) {
        this.#inString = true;
        this.#matched = 0;
      } else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
        if (++this.#depth > SPEC_LIMITS.nesting) {
          throw specTooLarge(this.#path, `it nests more than ${SPEC_LIMITS.nesting} levels deep`);
        }
      } else if (byte === COMMA || byte === CLOSE_LIST || byte === CLOSE_OBJECT) {
        if (this.#droppingAt === this.#depth) [this.#droppingAt, from] = [null, at];
        if (byte !== COMMA) this.#depth--;
      } else if (byte === COLON && this.#matched === SCANNED_KEY.length && this.#droppingAt === null) {
        kept.push(chunk.subarray(from, at + 1), NULL);
        this.#droppingAt = this.#depth;
      }
    }
    if (this.#droppingAt === null) kept.push(chunk.subarray(from));
    return Buffer.concat(kept);
  }

  #readString(byte: number | undefined): void {
    if (this.#escaped) this.#escaped = false;
    else if (byte === QUOTE) this.#inString = false;
    else {
      this.#escaped = byte === BACKSLASH;
      if (this.#matched >= 0) this.#matched = byte === SCANNED_KEY[this.#matched] ? this.#matched + 1 : -1;
    }
  }
}

async function readDesign(path: string, unpacked: AsyncIterable<Buffer>): Promise<Buffer> {
  const remover = new ScanRemover(path);
  const kept: Buffer[] = [];
  const bytes = { read: 0, kept: 0 };
  for await (const chunk of unpacked) {
    if (bytes.read === 0 && chunk[0] === 0xac && chunk[1] === 0xed) {
      throw unreadableSpec(
        path,
        "it holds Java objects, as the first versions of Rabbit-in-a-Hat saved them",
        "Open it in Rabbit-in-a-Hat, and save it with a name that ends in .json.gz.",
      );
    }
    const design = remover.keep(chunk);
    kept.push(design);
    bytes.read += chunk.length;
    bytes.kept += design.length;
    if (bytes.read > SPEC_LIMITS.unpackedBytes) {
      throw specTooLarge(path, `it unpacks to more than ${SPEC_LIMITS.unpackedBytes / 2 ** 20} MB`);
    }
    if (bytes.kept > SPEC_LIMITS.designBytes) {
      const limit = SPEC_LIMITS.designBytes / 2 ** 20;
      throw specTooLarge(path, `it unpacks to more than ${limit} MB, not counting scanned values`);
    }
  }
  return Buffer.concat(kept);
}

async function unpackDesign(path: string): Promise<Buffer> {
  const magic = await buffer(createReadStream(path, { end: 1 }));
  const file = createReadStream(path);
  if (magic.toString("hex") !== "1f8b") return readDesign(path, file);
  const unpacked = createGunzip({ chunkSize: 2 ** 18 });
  // A failure of either stream reaches the reader through `unpacked`.
  pipeline(file, unpacked).catch(() => {});
  return readDesign(path, unpacked);
}

export async function requireSpecFile(path: string): Promise<void> {
  const stats = await ifExists(stat(path));
  if (!stats?.isFile()) {
    throw unreadableSpec(path, `there is no file at ${path}`, "Check the path, and try again.");
  }
}

/** The JSON of a spec, gzipped or plain, without its scanned values. */
export async function readSpecJson(path: string): Promise<unknown> {
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(await unpackDesign(path)));
  } catch (error) {
    const code = errorCode(error);
    if (code?.startsWith("Z_")) throw unreadableSpec(path, "its gzip data is damaged or cut short");
    if (code === "ERR_ENCODING_INVALID_ENCODED_DATA") throw unreadableSpec(path, "it is not UTF-8 text");
    // The parser's own message quotes the file, which could be anything.
    if (error instanceof SyntaxError) throw unreadableSpec(path, "it is not JSON, or it is cut short");
    throw error;
  }
}
