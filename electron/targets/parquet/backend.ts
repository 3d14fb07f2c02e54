import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { ProblemError } from "../../../shared/model/problem.ts";
import { isNotParquet } from "../../platform/duckdb-errors.ts";
import type { FileDigests } from "../../platform/file-digests.ts";
import { listEntries } from "../../platform/folder-entries.ts";
import { literal, parquetFiles } from "../../platform/sql.ts";
import type { Published } from "../../state/store/output.ts";
import { alteredFiles, type Backend, type Drift } from "../backend.ts";
import { PORTABLE_PARQUET, withCdmTypes } from "./format.ts";

/** Publishes each table as a folder of Parquet files, one for each stored part. */
export function parquetBackend(dataFolder: string, environment: string, digests: FileDigests): Backend {
  const folderOf = (table: string): string => `parquet_cdm/${environment}/${table}`;

  /** Spark reads everything in the folder but the names that begin with a dot or an underscore. */
  const filesOnDisk = async (table: string): Promise<string[]> =>
    (await listEntries(join(dataFolder, folderOf(table))))
      .filter(({ name }) => !/^[._]/.test(name))
      .map(({ name }) => `${folderOf(table)}/${name}`);

  const driftOf = async (table: string, { files = {} }: Published): Promise<[string, Drift][]> => {
    const found = await filesOnDisk(table);
    if (found.length === 0) return [[table, "deleted"]];
    const altered = await alteredFiles(
      digests,
      Object.entries(files).map(([file, { digest }]) => [file, join(dataFolder, file), digest]),
    );
    return altered.size > 0 || found.some((file) => !files[file]) ? [[table, "edited"]] : [];
  };

  return {
    location: "parquet",
    destination: join(dataFolder, "parquet_cdm", environment),
    fileOf: () => null,
    tableFolders: {
      fileOf: (table, position) => `${folderOf(table)}/part-${String(position).padStart(5, "0")}.parquet`,
      filesOnDisk,
      copyOf: (table, query) => ({ select: withCdmTypes(table, query), options: PORTABLE_PARQUET }),
    },
    preflight: async () => {},
    async drift({ tables }) {
      const found = Object.entries(tables).map(([table, published]) => driftOf(table, published));
      return new Map((await Promise.all(found)).flat());
    },
    mayHoldStableIds: async (tables) => (await Promise.all(tables.map(filesOnDisk))).flat().length > 0,
    warnings: () => [],
    commit: async () => {},
    async publishedFile(table, { db, scratchFolder }) {
      const files = (await filesOnDisk(table)).map((file) => join(dataFolder, file));
      if (files.length === 0) return null;
      const path = join(scratchFolder, `${table}.${randomUUID()}.csv`);
      await db
        .run(`COPY (FROM ${parquetFiles(files, true)}) TO ${literal(path)} (FORMAT csv)`)
        .catch((error) => {
          if (!isNotParquet(error)) throw error;
          throw new ProblemError({
            code: "unreadable_table",
            message: `${folderOf(table)} holds something that is not Parquet: ${error.message.split("\n")[0]}`,
            remedy: "Run the pipeline to write the table again.",
          });
        });
      return path;
    },
  };
}
