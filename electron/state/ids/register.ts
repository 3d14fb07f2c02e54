// The register remembers which id each `stable_id` key was given. It is a folder for each environment, under data/ids:
// register.json, and the Parquet files of entries that it lists. Files are only ever added, and no cleanup looks here.
import { randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { FileDigests } from "../../platform/file-digests.ts";
import { ifExists } from "../../platform/files.ts";

export const REGISTER_FILE = "register.json";

const ENTRY_FILE = z.object({
  table: z.string(),
  file: z.string().regex(/^\w[\w.]*\.parquet$/),
  /** The SHA-256 of the file's bytes. */
  checksum: z.string(),
  /** How many ids it gives out, and how many earlier entries it amends. */
  added: z.number(),
  amended: z.number(),
});

const REGISTER = z.object({
  format: z.literal(1),
  /** Part of every digest, so that digests cannot be looked up in a table that was made beforehand. */
  salt: z.string(),
  /** A name for each state that the register has been in, oldest first. They show whether a copy is behind another. */
  versions: z.array(z.string()).min(1),
  /** It changes when a key that is already published might get another id. Rows numbered before that are stale. */
  revision: z.string(),
  /** The highest id that each table has ever had, as text because it may need 64 bits. */
  lastIds: z.record(z.string(), z.string().regex(/^\d+$/)),
  files: z.array(ENTRY_FILE),
});

export type EntryFile = z.infer<typeof ENTRY_FILE>;
export type Register = z.infer<typeof REGISTER>;

/** Entries that a step made, in a file of the store. They join the register when its run is published. */
export type NewEntries = EntryFile & {
  lastId: string;
  /** Some id passed from one of a key's several rows to another. */
  reassigns: boolean;
};

/** What a publish records of the register, so that a lost or older one is noticed. */
export type RegisterMark = { version: string; lastIds: Register["lastIds"] };

/** The register's folder, relative to the data folder. */
export const registerFolderOf = (environment: string): string => `ids/${environment}`;

export const randomName = (): string => randomBytes(16).toString("base64url");

export const emptyRegister = (salt = randomName()): Register => ({
  format: 1,
  salt,
  versions: [randomName()],
  revision: "first",
  lastIds: {},
  files: [],
});

export const markOf = ({ versions, lastIds }: Register): RegisterMark => ({
  version: versions.at(-1) as string,
  lastIds,
});

export const lastIdOf = (lastIds: Register["lastIds"], table: string): bigint =>
  Object.hasOwn(lastIds, table) ? BigInt(lastIds[table] as string) : 0n;

/** For each table, the highest of several last ids. */
export function highestIds(...all: Register["lastIds"][]): Register["lastIds"] {
  const highest: Register["lastIds"] = {};
  for (const [table, id] of all.flatMap(Object.entries))
    if (BigInt(id) > lastIdOf(highest, table)) highest[table] = id;
  return highest;
}

export const nameInRegister = ({ table, checksum }: EntryFile): string =>
  `${table}.${checksum.slice(0, 16)}.parquet`;

/** The register once some entries have joined it. */
export function withEntries(register: Register, entries: NewEntries[]): Register {
  if (entries.length === 0) return register;
  return {
    ...register,
    versions: [...register.versions, randomName()],
    revision: entries.some(({ reassigns }) => reassigns) ? randomName() : register.revision,
    lastIds: highestIds(register.lastIds, ...entries.map(({ table, lastId }) => ({ [table]: lastId }))),
    files: [
      ...register.files,
      ...entries.map((one) => ENTRY_FILE.parse({ ...one, file: nameInRegister(one) })),
    ],
  };
}

export const registerText = (register: Register): string => `${JSON.stringify(register, null, 1)}\n`;

/** The register in a folder. Null if there is none, and "damaged" if its register.json cannot be understood. */
export async function readRegister(folder: string): Promise<Register | "damaged" | null> {
  const text = await ifExists(readFile(join(folder, REGISTER_FILE), "utf8"));
  if (text === null) return null;
  try {
    return REGISTER.parse(JSON.parse(text));
  } catch {
    return "damaged";
  }
}

/** The first of a register's files that is missing or is not as it was written. */
export async function findDamagedFile(
  folder: string,
  { files }: Register,
  digests: FileDigests,
): Promise<string | undefined> {
  const found = await Promise.all(files.map(({ file }) => digests.of(join(folder, file))));
  return files.find(({ checksum }, position) => found[position] !== checksum)?.file;
}
