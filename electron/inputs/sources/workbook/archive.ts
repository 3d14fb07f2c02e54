// Streams the XML parts of an .xlsx file, which is a zip archive.
import { crc32 } from "node:zlib";
import type { Entry, ZipFile } from "yauzl";
import { ProblemError } from "../../../../shared/model/problem.ts";
import { damaged, LIMITS, refusal } from "../refusals.ts";
import type { SourceFile } from "../source-file.ts";

export type Attributes = Record<string, string | undefined>;

/** Element names come without their namespace prefix, which differs between programs. */
export type XmlHandlers = {
  open?(name: string, attributes: Attributes): void;
  text?(text: string): void;
  close?(name: string): void;
};

const withoutPrefix = (name: string): string => name.slice(name.indexOf(":") + 1);

export class Archive {
  readonly file: SourceFile;
  readonly #zip: ZipFile;
  readonly #entries: Map<string, Entry>;
  readonly #signal: AbortSignal | undefined;

  private constructor(file: SourceFile, zip: ZipFile, entries: Entry[], signal?: AbortSignal) {
    this.file = file;
    this.#zip = zip;
    this.#entries = new Map(entries.map((entry) => [entry.fileName.toLowerCase(), entry]));
    this.#signal = signal;
  }

  static async open(file: SourceFile, signal?: AbortSignal): Promise<Archive> {
    const { default: yauzl } = await import("yauzl");
    let zip: ZipFile | undefined;
    try {
      zip = await yauzl.openPromise(file.path, { autoClose: false });
      return new Archive(file, zip, await Array.fromAsync(zip.eachEntry()), signal);
    } catch (error) {
      zip?.close();
      throw damaged(file, "Excel", error);
    }
  }

  has(part: string): boolean {
    return this.#entries.has(part.toLowerCase());
  }

  /** Parses a part, and yields after each chunk so that the caller can use what the handlers collected. */
  async *stream(part: string, handlers: XmlHandlers): AsyncGenerator<void> {
    const { default: saxes } = await import("saxes");
    const parser = new saxes.SaxesParser({ position: false, xmlns: false });
    parser.on("opentag", ({ name, attributes }) => handlers.open?.(withoutPrefix(name), attributes));
    parser.on("text", (text) => handlers.text?.(text));
    parser.on("cdata", (text) => handlers.text?.(text));
    parser.on("closetag", ({ name }) => handlers.close?.(withoutPrefix(name)));
    try {
      const entry = this.#entry(part);
      const decoder = new TextDecoder("utf-8", { fatal: true });
      let checksum = 0;
      for await (const chunk of await this.#zip.openReadStreamPromise(entry)) {
        this.#signal?.throwIfAborted();
        checksum = crc32(chunk, checksum);
        parser.write(decoder.decode(chunk, { stream: true }));
        yield;
      }
      parser.close();
      if (checksum !== entry.crc32) throw new Error(`${part} is damaged`);
    } catch (error) {
      this.#signal?.throwIfAborted();
      throw error instanceof ProblemError ? error : damaged(this.file, "Excel", error);
    }
  }

  async read(part: string, handlers: XmlHandlers): Promise<void> {
    for await (const _ of this.stream(part, handlers));
  }

  [Symbol.dispose](): void {
    this.#zip.close();
  }

  #entry(part: string): Entry {
    const entry = this.#entries.get(part.toLowerCase());
    if (!entry) throw new Error(`it lacks ${part}`);
    // yauzl stops at an entry that outgrows its declared size, so the declared sizes can be trusted.
    if (entry.uncompressedSize <= Math.max(LIMITS.unpackedBytes, entry.compressedSize * LIMITS.unpackedRatio))
      return entry;
    const what = `unpacks to more than the limit of ${LIMITS.unpackedRatio} times its size.`;
    throw refusal(this.file, "source_limit", what, "If it is what it should be, save the sheet as CSV.");
  }
}
