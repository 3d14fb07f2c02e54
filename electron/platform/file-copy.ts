import { randomUUID } from "node:crypto";
import { constants, copyFile } from "node:fs/promises";
import { join } from "node:path";
import { hashFile } from "./file-digests.ts";
import type { Procedure } from "./procedures.ts";

export type Copy = { path: string; checksum: string };

/** Copies a file into a folder. Each attempt's copy has a name of its own, since Spark may make several. */
export const copier: Procedure<{ from: string; folder: string }, Copy> = {
  name: "copyFile",
  async run({ from, folder }, signal) {
    const path = join(folder, randomUUID());
    await copyFile(from, path, constants.COPYFILE_FICLONE);
    return { path, checksum: await hashFile(path, signal) };
  },
};
