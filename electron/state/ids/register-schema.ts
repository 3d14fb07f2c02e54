// This is loaded only when there is a register to read, since zod is slow to load.
import { z } from "zod";

const ENTRY_FILE = z.object({
  table: z.string(),
  file: z.string().regex(/^\w[\w.]*\.parquet$/),
  /** The SHA-256 of the file's bytes. */
  checksum: z.string(),
  /** How many ids it gives out, and how many earlier entries it amends. */
  added: z.number(),
  amended: z.number(),
  /** Its entries came from a CSV, so the first run that finds a key amends its entry. */
  imported: z.boolean().optional(),
  /** The parts of its keys: the text of each constant, and null for the rest. Without it, it may hold any key. */
  keyPattern: z.array(z.string().nullable()).optional(),
});

export const REGISTER = z.object({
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
