import { findSourceFiles } from "../../electron/inputs/sources/files.ts";
import { readHeader } from "../../electron/inputs/sources/header.ts";
import { loadSource } from "../../electron/inputs/sources/load.ts";
import { tempFolder } from "./folders.js";
import { testQueryContext } from "./query-context.js";

/** A source folder holding `contents`, and ways to read it. */
export async function sourceFolder(contents, options) {
  const folder = tempFolder(contents);
  const context = await testQueryContext([folder], options);
  const values = async (sql) => (await context.db.all(sql)).map(Object.values);

  /** The first three arguments of the functions that read a source. */
  const named = async (pattern, settings = {}) => {
    const source = { name: pattern, patterns: [pattern], settings };
    return [context, source, await findSourceFiles(folder, source)];
  };

  const read = async (pattern, { columns, ...settings } = {}) => {
    const source = await named(pattern, settings);
    const header = await readHeader(...source, columns);
    const loaded = await loadSource(...source, columns ?? header);
    return {
      header,
      loaded,
      rows:
        loaded.rows === 0
          ? []
          : (
              await values(`SELECT [*COLUMNS(* EXCLUDE (_n, _file, _row))] FROM ${loaded.sql} ORDER BY _n`)
            ).flat(),
      lines: (await values(`SELECT _line FROM ${loaded.lines} ORDER BY _file, _row`)).flat(),
      malformed: await values(
        `SELECT _line, reason, text FROM ${loaded.malformed.sql} ORDER BY _file, _line`,
      ),
    };
  };
  return { folder, context, values, named, read };
}

export const readText = async (text, options) =>
  (await sourceFolder({ "a.csv": text })).read("a.csv", options);

/** The Problem that a promise is rejected with. */
export const problemOf = (promise) =>
  promise.then(
    () => Promise.reject(new Error("It was not refused")),
    (error) => error.problem ?? Promise.reject(error),
  );
