import { isUtf8 } from "node:buffer";
import fc from "fast-check";
import { expect, test } from "vitest";
import { LineCounter } from "../../../../electron/inputs/sources/csv/line-counter.ts";
import { RecordScanner } from "../../../../electron/inputs/sources/csv/records.ts";
import { sampleSource } from "../../../../electron/inputs/sources/load.ts";
import { writeFiles } from "../../../support/folders.js";
import { sourceFolder } from "../../../support/sources.js";
import { layouts, resave } from "../../../support/untidy.js";

const scale = Number(process.env.FUZZ_SCALE ?? 1);
const runs = (count) => ({ seed: 7, numRuns: count * scale });
const textOf = (pieces, maxLength) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: "max" }).map((parts) => parts.join(""));
const noise = textOf(
  ["x", "1", "é", ",", ",", '"', '""', " ", "\t", "\n", "\r\n", "\r", "1,2,3\n", '4,"5",6\n'],
  12,
);

/** Reads each text under a new name, in one folder. */
async function reader() {
  const sources = await sourceFolder({});
  let count = 0;
  const save = (contents) => {
    writeFiles(sources.folder, { [`${++count}.csv`]: contents });
    return `${count}.csv`;
  };
  return { ...sources, save };
}

test("records do not depend on where the chunks end", () => {
  const records = (chunks) => {
    const scanner = new RecordScanner({ name: "a.csv" }, ",", "trust");
    scanner.width = 3;
    const found = [];
    for (const chunk of [...chunks, null]) {
      scanner.feed(chunk);
      while (scanner.next()) found.push([scanner.line, scanner.misquoted, scanner.cells()]);
    }
    return found;
  };
  const property = fc.property(noise, (text) => {
    const bytes = Buffer.from(text);
    expect(records([...bytes].map((byte) => Buffer.of(byte)))).toEqual(records([bytes]));
  });
  fc.assert(property, runs(2000));
});

test("lines are counted, and UTF-8 is checked, wherever the chunks end", () => {
  const piece = fc.constantFrom(
    ...["x", "\n", "\r\n", "é", "€", "🐇"].map((text) => Buffer.from(text)),
    Buffer.of(0xe9),
    Buffer.of(0x80),
  );
  const property = fc.property(fc.array(piece), fc.integer({ min: 1, max: 6 }), (pieces, size) => {
    const bytes = Buffer.concat(pieces);
    const counter = new LineCounter();
    for (let at = 0; at < bytes.length; at += size) counter.add(bytes.subarray(at, at + size));
    expect(counter.lines).toBe(isUtf8(bytes) ? bytes.toString().trimEnd().split("\n").length : null);
  });
  fc.assert(property, runs(2000));
});

test("any table saved in any mix of ways is read back as it was", async () => {
  const { read, save } = await reader();
  const cell = textOf(["x", "7", "é", ", ", ";", "|", '"', "'", " ", "\n", "\\"], 4).map((text) =>
    text.trim(),
  );
  const table = fc.array(fc.tuple(fc.constantFrom("1", "p"), cell, cell), { maxLength: 5 });
  const property = fc.asyncProperty(table, fc.subarray(Object.keys(layouts)), async (rows, ways) => {
    const lines = rows.map((row) => `${row.map((value) => `"${value.replaceAll('"', '""')}"`)}\n`);
    const found = await read(save(resave(`a,b,c\n${lines.join("")}`, ways)), { columns: ["a", "b", "c"] });
    expect(found.rows).toEqual(rows.map((row) => row.map((value) => value || null)));
  });
  await fc.assert(property, runs(40));
});

test("the quick way and the careful way agree on any text", async () => {
  const { read, save, named, values } = await reader();
  const field = textOf(["x", "x", '"', '"', '""', " ", "\t", "\u00a0", "\0"], 4);
  const row = fc.tuple(field, field, field).map((fields) => `${fields}\n`);
  const property = fc.asyncProperty(fc.oneof(noise, row), async (text) => {
    const name = save(`a,b,c\n1,2,3\n${text}`);
    const whole = await read(name, { columns: ["a", "b", "c"] });
    const careful = await sampleSource(...(await named(name)), ["a", "b", "c"], 1000);
    expect(whole.rows).toEqual(await values(`SELECT a, b, c FROM ${careful.sql} ORDER BY _n`));
    expect(whole.malformed).toHaveLength(careful.malformed.count);
  });
  await fc.assert(property, runs(40));
});

test("padding is trimmed wherever a value ends", async () => {
  const { read, save } = await reader();
  for (const pad of ["\t", "\u00a0", "\0"]) {
    for (const row of [`x${pad},y\n`, `"x${pad}",y\n`, `x,y${pad}\r\n`, `x,y${pad}`, `${pad}x,y${pad} \n`])
      expect((await read(save(`a,b\n${row}`), { columns: ["a", "b"] })).rows).toEqual([["x", "y"]]);
  }
  expect((await read(save('a\tb\n"x\t"\t"y"\n'), { columns: ["a", "b"] })).rows).toEqual([["x", "y"]]);
});

test("any bytes are read or clearly refused", async () => {
  const { read, save } = await reader();
  const start = fc
    .constantFrom("", "", "\x1f\x8b", "PAR1", "\xef\xbb\xbf", "sep=")
    .map((text) => Buffer.from(text, "latin1"));
  const body = fc.oneof(fc.uint8Array(), textOf([..."a1,;|\t\"' \n\r\0-_"], 40).map(Buffer.from));
  const property = fc.asyncProperty(start, body, async (...parts) => {
    const outcome = await read(save(Buffer.concat(parts))).catch(
      (error) => error.problem ?? Promise.reject(error),
    );
    if (outcome.loaded) expect(outcome.rows).toHaveLength(outcome.loaded.rows);
    else expect(outcome.message).toMatch(/^\d+\.csv /);
  });
  await fc.assert(property, runs(60));
});
