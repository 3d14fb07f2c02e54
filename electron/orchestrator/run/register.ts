// How a run reads the register of stable ids, and adds to it as part of its publish.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { tablesOf } from "../../../shared/model/by-domain.ts";
import { type Problem, ProblemError } from "../../../shared/model/problem.ts";
import type { OpenRegister } from "../../engine/executor/stable-ids.ts";
import { hashFile } from "../../platform/file-digests.ts";
import { flushFolder, makePrivateFolder } from "../../platform/files.ts";
import type { Journal } from "../../state/history/journal.ts";
import {
  emptyRegister,
  findDamagedFile,
  markOf,
  nameInRegister,
  REGISTER_FILE,
  type Register,
  readRegister,
  registerFolderOf,
  registerText,
  tableAhead,
  withEntries,
} from "../../state/ids/register.ts";
import { hasStableIds, type StepOutput } from "../../state/store/output.ts";
import type { Snapshot } from "../cascade/snapshot.ts";
import { stagingFolder } from "../publish/publish.ts";

export const registerFolder = ({ workspace, environment }: Snapshot): string =>
  join(workspace.paths.data, registerFolderOf(environment.name));

const unusable = (folder: string, what: string): ProblemError =>
  new ProblemError({
    code: "register_missing",
    message: `The register of stable ids in ${folder} ${what}. Without it, published ids could go to other keys.`,
    remedy:
      "Put back its latest backup with 'warren ids import DIR'. If there is none, 'warren ids reset' starts a new register, and every id changes.",
  });

/** The environment's register, or null if it has never had one. Refuses one that is lost, damaged or out of date. */
export async function requireRegister(snapshot: Snapshot): Promise<Register | null> {
  const { workspace, manifest, backend, project } = snapshot;
  const folder = registerFolder(snapshot);
  const register = await readRegister(folder);
  if (register === "damaged") throw unusable(folder, `has a damaged ${REGISTER_FILE}`);
  if (!register) {
    const tables = project.steps.flatMap(({ maps }) =>
      maps.filter(({ stableKey }) => stableKey).flatMap(tablesOf),
    );
    // The CDM can outlive the history, as when a database does and the data folder is lost.
    if (manifest ? manifest.register : await backend.mayHoldStableIds(tables))
      throw unusable(folder, "is missing, though its CDM is there");
    return null;
  }
  if (manifest?.register && !register.versions.includes(manifest.register.version))
    throw unusable(folder, "is older than the CDM, or is another project's");
  const damaged = await findDamagedFile(folder, register, workspace.digests);
  if (damaged) throw unusable(folder, `has lost ${damaged}, or that file was changed`);
  return register;
}

/** The register that a run numbers from. `salt` is for a new one. A project without stable ids never reads it. */
export async function openRegister(snapshot: Snapshot, salt?: string): Promise<OpenRegister> {
  const isUsed =
    snapshot.project.steps.some(({ maps }) => maps.some(({ stableKey }) => stableKey)) ||
    hasStableIds(snapshot.manifest?.outputs ?? [], "person");
  const register = (isUsed && (await requireRegister(snapshot))) || emptyRegister(salt);
  return { ...register, folder: registerFolder(snapshot) };
}

/** Refuses a register that lacks ids which the database has, as after data/ or the register was put back from an older backup. */
export async function requireCurrentRegister(snapshot: Snapshot): Promise<void> {
  const { folder, ...register } = await openRegister(snapshot);
  const published = register.files.length > 0 && (await snapshot.backend.lastStableIds?.());
  const table = published && tableAhead(published, register);
  if (!table) return;
  throw new ProblemError({
    code: "register_missing",
    message: `The register of stable ids in ${folder} is older than the CDM: ${table} has ids that it lacks, which would go to other keys.`,
    remedy:
      "Import its latest backup with 'warren ids import DIR'. If there is no later one, add --replace, and the keys that it lacks get new ids.",
  });
}

/** A warning, if the first rows of a table since its ids were imported have none of the imported keys. */
export function findUnusedImport({ files }: Register, outputs: StepOutput[]): Problem | null {
  const made = Map.groupBy(
    outputs.flatMap(({ newEntries }) => newEntries ?? []),
    ({ table }) => table,
  );
  const tables = [...made].flatMap(([table, entries]) => {
    const held = files.filter((file) => file.table === table);
    return held.length > 0 &&
      held.every(({ imported }) => imported) &&
      entries.every(({ amended }) => amended === 0)
      ? table
      : [];
  });
  if (tables.length === 0) return null;
  return {
    code: "imported_ids_unused",
    message: `No row of ${tables.join(", ")} has any of the keys whose ids were imported, so every row got a new id.`,
    remedy:
      "Keys are compared as text, so check for lost zeros. Then import the file again with --replace, and run again.",
    warning: true,
  };
}

/** Stages a run's new entries, and returns its journal with them. The publish then takes both or neither. */
export async function stageRegister(
  snapshot: Snapshot,
  { folder: _, ...before }: OpenRegister,
  journal: Journal,
): Promise<Journal> {
  const { workspace, environment } = snapshot;
  const { manifest } = journal;
  const entries = manifest.outputs.flatMap(({ newEntries }) => newEntries ?? []);
  const register = withEntries(before, entries);
  const files = { ...journal.files };
  const stored: Record<string, string> = {};
  if (entries.length > 0) {
    const relative = registerFolderOf(environment.name);
    const staged = await makePrivateFolder(join(stagingFolder(workspace, manifest.runId), relative));
    for (const one of entries) {
      const path = `${relative}/${nameInRegister(one)}`;
      // The file is checked now, because a publish treats a missing one as already moved.
      if ((await workspace.digests.of(join(workspace.paths.store, one.file))) !== one.checksum)
        throw new ProblemError({
          code: "register_missing",
          message: `The new ids of ${one.table} in ${join(workspace.paths.store, one.file)} have been lost or changed since their step ran.`,
          remedy: "Run the pipeline again.",
        });
      files[path] = one.checksum;
      stored[path] = one.file;
    }
    await writeFile(join(staged, REGISTER_FILE), registerText(register), { flush: true });
    files[`${relative}/${REGISTER_FILE}`] = await hashFile(join(staged, REGISTER_FILE));
    await flushFolder(staged);
  }
  // A run's own entries never outdate the rows that it publishes.
  const outputs = manifest.outputs.map(
    ({ newEntries: _, ...output }): StepOutput => ({
      ...output,
      parts: output.parts.map((part) =>
        part.idRevision === before.revision ? { ...part, idRevision: register.revision } : part,
      ),
    }),
  );
  const mark = register.files.length > 0 ? markOf(register) : snapshot.manifest?.register;
  return { ...journal, files, stored, manifest: { ...manifest, outputs, register: mark } };
}
