import { join } from "node:path";
import { type FileDigests, fileSignature } from "../../platform/file-digests.ts";
import { alteredFiles, type Backend } from "../backend.ts";

export const csvFileOf = (environment: string, table: string): string =>
  `csv_cdm/${environment}/${table}.csv`;

/** The CSV backend. The publish journal moves its files into place, so it has no commit of its own. */
export function csvBackend(dataFolder: string, environment: string, digests: FileDigests): Backend {
  const pathOf = (table: string): string => join(dataFolder, csvFileOf(environment, table));
  return {
    location: "csv",
    destination: join(dataFolder, "csv_cdm", environment),
    fileOf: (table) => csvFileOf(environment, table),
    preflight: async () => {},
    drift: ({ tables }) =>
      alteredFiles(
        digests,
        Object.entries(tables).map(([table, { digest }]) => [table, pathOf(table), digest]),
      ),
    mayHoldStableIds: async (tables) =>
      (await Promise.all(tables.map((table) => fileSignature(pathOf(table))))).some(Boolean),
    warnings: () => [],
    commit: async () => {},
    publishedFile: async (table) => ((await fileSignature(pathOf(table))) ? pathOf(table) : null),
  };
}
