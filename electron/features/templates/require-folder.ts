import { stat } from "node:fs/promises";
import { ifExists } from "../../platform/files.ts";

export async function requireFolder(path: string, refusal: (fault: string) => Error): Promise<void> {
  const stats = await ifExists(stat(path));
  if (!stats) throw refusal("does not exist");
  if (!stats.isDirectory()) throw refusal("is not a folder");
}
