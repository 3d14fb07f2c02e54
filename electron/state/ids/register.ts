// The register remembers which id each `stable_id` key was given. It is a folder for each environment, under data/ids:
// register.json, and the Parquet files of entries that it lists. Files are only ever added, and no cleanup looks here.
import { randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { FileDigests } from "../../platform/file-digests.ts";
import { ifExists } from "../../platform/files.ts";
import type { EntryFile, Register } from "./register-schema.ts";

export const REGISTER_FILE = "register.json";

export type { EntryFile, Register };

/** Entries that a step made, in a file of the store. They join the register when its run is published. */
export type NewEntries = EntryFile & { lastId: string };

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

/** The first table that has ids beyond those that a register has given out. */
export const tableAhead = (lastIds: Register["lastIds"], register: Register): string | undefined =>
  Object.keys(lastIds).find((table) => lastIdOf(lastIds, table) > lastIdOf(register.lastIds, table));

export type KeyPattern = EntryFile["keyPattern"];

/** Keys differ for certain if they have other numbers of parts, or other constants in one place. */
export function mayShareKeys(one: KeyPattern, other: KeyPattern): boolean {
  if (!one || !other) return true;
  return (
    one.length === other.length &&
    one.every((part, place) => part === null || (other[place] ?? part) === part)
  );
}

export const nameInRegister = ({ table, checksum }: EntryFile): string =>
  `${table}.${checksum.slice(0, 16)}.parquet`;

/** The register once some entries have joined it. */
export function withEntries(register: Register, entries: NewEntries[]): Register {
  if (entries.length === 0) return register;
  return {
    ...register,
    versions: [...register.versions, randomName()],
    // An id that passes to another concept no longer matches the rows that a restore would bring back.
    revision: entries.some(({ amended }) => amended > 0) ? randomName() : register.revision,
    lastIds: highestIds(register.lastIds, ...entries.map(({ table, lastId }) => ({ [table]: lastId }))),
    files: [
      ...register.files,
      ...entries.map((one) => {
        const { table, checksum, added, amended, imported, keyPattern } = one;
        return { table, file: nameInRegister(one), checksum, added, amended, imported, keyPattern };
      }),
    ],
  };
}

export const registerText = (register: Register): string => `${JSON.stringify(register, null, 1)}\n`;

/** The register in a folder. Null if there is none, and "damaged" if its register.json cannot be understood. */
export async function readRegister(folder: string): Promise<Register | "damaged" | null> {
  const text = await ifExists(readFile(join(folder, REGISTER_FILE), "utf8"));
  if (text === null) return null;
  try {
    return (await import("./register-schema.ts")).REGISTER.parse(JSON.parse(text));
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
