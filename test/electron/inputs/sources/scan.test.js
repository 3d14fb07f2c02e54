import { createHash } from "node:crypto";
import {
  closeSync,
  openSync,
  readFileSync,
  truncateSync,
  utimesSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { LineCounter, totalLines } from "../../../../electron/inputs/sources/csv/line-counter.ts";
import { scanRange } from "../../../../electron/inputs/sources/csv/scan.ts";
import { FileDigests, fileSignature } from "../../../../electron/platform/file-digests.ts";
import { rangesOf } from "../../../../electron/platform/file-ranges.ts";
import { tempFolder } from "../../../support/folders.js";

const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex").slice(0, 32);

test("a file has the same count of lines wherever its ranges end", async () => {
  const path = join(tempFolder(), "a.csv");
  const unwanted = ['NULL"', "\u00a0\n"];
  const texts = ["x", "x", "\n", "\n", "\r\n", "é", "🐇", "NULL", '"', "\u00a0"];
  const piece = fc.constantFrom(...texts.map((text) => Buffer.from(text)), Buffer.of(0xe9));
  const property = fc.asyncProperty(fc.array(piece), fc.integer({ min: 1, max: 7 }), async (pieces, size) => {
    const bytes = Buffer.concat(pieces);
    writeFileSync(path, bytes);
    const whole = new LineCounter(unwanted);
    whole.add(bytes);
    const ranges = rangesOf(path, bytes.length, size);
    const scans = await Promise.all(
      ranges.map((range) => scanRange.run({ ...range, unwanted, hashes: true })),
    );
    expect(totalLines(scans.map(({ count }) => count))).toBe(whole.lines);
    expect(scans.map(({ digest }) => digest)).toEqual(
      ranges.map(({ start, end }) => sha256(bytes.subarray(start, end))),
    );
  });
  await fc.assert(property, { seed: 7, numRuns: 300 });
});

test("a large source's digest covers its last range, survives a touch, and leaves its checksum plain", async () => {
  const path = join(tempFolder(), "large.csv");
  writeFileSync(path, "a\n");
  truncateSync(path, 2 ** 26 + 1);
  const digests = await FileDigests.load("none");
  const [digest, signature] = [await digests.ofSource(path), await fileSignature(path)];
  expect(await digests.of(path)).toBe(sha256(readFileSync(path)));
  expect(digests.peek(path, signature)).toBe(digest);
  utimesSync(path, 1, 1);
  expect(await digests.isUnchanged(path, { signature })).toBe(true);
  const file = openSync(path, "r+");
  writeSync(file, "x", 2 ** 26);
  closeSync(file);
  expect(await digests.isUnchanged(path, { signature })).toBe(false);
});
