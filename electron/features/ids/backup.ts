// Backs up the register of stable ids, and changes it outside a run: from a backup, from CSV files, or by starting again.
import { readFileSync, renameSync } from "node:fs";
import { stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import {
  IDS_CONFLICT,
  type IdsExport,
  type IdsImport,
  type RegisterSummary,
} from "../../../shared/model/ids.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import type { Snapshot } from "../../orchestrator/cascade/snapshot.ts";
import { registerFolder, requireRegister } from "../../orchestrator/run/register.ts";
import { withEngine } from "../../orchestrator/with-engine.ts";
import type { FileDigests } from "../../platform/file-digests.ts";
import {
  flushFolder,
  ifExists,
  listFolder,
  makePrivateFolder,
  remove,
  retryWhileLocked,
  writeWhole,
} from "../../platform/files.ts";
import { ignoreFolder } from "../../platform/git-ignore.ts";
import { refuseIfInFlight } from "../../state/history/active-run.ts";
import {
  emptyRegister,
  findDamagedFile,
  highestIds,
  lastIdOf,
  markOf,
  nameInRegister,
  REGISTER_FILE,
  type Register,
  randomName,
  readRegister,
  registerText,
  tableAhead,
  withEntries,
} from "../../state/ids/register.ts";
import { copyWhole } from "../output-files/drafts.ts";
import { guardOutput } from "../output-files/guard-output.ts";
import { badImport, findKeyFiles, readKeyFiles } from "./key-files.ts";

export type ImportOptions = {
  /** Lets the import win where it disagrees with the register or with the published CDM. */
  replace?: boolean;
  /** The table that a single CSV file is for, if its name does not say. */
  table?: string;
};

function summaryOf({ files, lastIds }: Register): RegisterSummary {
  const tables = [...Map.groupBy(files, ({ table }) => table)].map(([table, own]) => ({
    table,
    ids: own.reduce((sum, { added }) => sum + added, 0),
    lastId: String(lastIdOf(lastIds, table)),
  }));
  return { tables: tables.sort((a, b) => (a.table < b.table ? -1 : 1)) };
}

/** Whether `later` is `earlier`, or has grown from it. */
const descends = (later: Register, earlier: Register): boolean =>
  later.versions.includes(markOf(earlier).version);

async function copyFiles({ files }: Register, from: string, to: string, digests: FileDigests): Promise<void> {
  for (const { file, checksum } of files)
    if ((await digests.of(join(to, file))) !== checksum) await copyWhole(join(from, file), join(to, file));
}

/** Copies the register to a new folder, or brings an earlier backup of it up to date. */
export async function exportIds(snapshot: Snapshot, path: string): Promise<IdsExport> {
  const { workspace, environment } = snapshot;
  refuseIfInFlight(workspace.history);
  const register = await requireRegister(snapshot);
  if (!register) {
    throw new ProblemError({
      code: "no_register",
      message: `The environment '${environment.name}' has no stable ids yet.`,
      remedy: "Add 'stable_id' to a map, and run the pipeline.",
    });
  }
  await guardOutput(snapshot, path);
  const earlier = await readRegister(path);
  const ownFiles = register.files.map(({ file }) => file);
  // An interrupted first backup has some of the files, and no register.json.
  const isFree =
    (await ifExists(stat(path)))?.isDirectory() !== false &&
    (await listFolder(path)).every((name) => name.startsWith(".") || ownFiles.includes(name));
  if (earlier ? earlier === "damaged" || !descends(register, earlier) : !isFree) {
    throw new ProblemError({
      code: "bad_destination",
      message: `${path} is neither an empty folder nor an earlier backup of this register.`,
      remedy: "Choose another folder. Nothing was changed.",
    });
  }
  await ignoreFolder(await makePrivateFolder(path));
  await copyFiles(register, registerFolder(snapshot), path, workspace.digests);
  await writeWhole(join(path, REGISTER_FILE), registerText(register), 0o600);
  await flushFolder(path);
  return { path, ...summaryOf(register) };
}

/** Replaces register.json with what `change` makes of it, in one step, while no run can start. */
async function changeRegister(
  snapshot: Snapshot,
  change: (current: Register | null, folder: string) => Promise<Register>,
): Promise<IdsImport> {
  const { history } = snapshot.workspace;
  refuseIfInFlight(history);
  const folder = registerFolder(snapshot);
  const path = join(folder, REGISTER_FILE);
  const latestRun = (): number | undefined => history.runs({ limit: 1 })[0]?.id;
  const [runBefore, found] = [latestRun(), await readRegister(folder)];
  const current = found === "damaged" ? null : found;
  const register = await change(current, folder);
  if (register === current) return { changed: false, ...summaryOf(register) };

  const draft = join(await makePrivateFolder(folder), `${randomName()}.tmp`);
  try {
    await writeFile(draft, registerText(register), { flush: true });
    const replace = (): void => {
      const isSame = !current || readFileSync(path, "utf8").includes(markOf(current).version);
      if (latestRun() !== runBefore || !isSame)
        throw badImport("A run or another import began meanwhile.", "Try again.");
      renameSync(draft, path);
    };
    await retryWhileLocked(() => history.transaction(replace), path);
  } finally {
    await remove(draft);
  }
  await flushFolder(folder);
  return { changed: true, ...summaryOf(register) };
}

/** A database that cannot be reached now is asked again by the next run, which refuses a register that is behind it. */
const idsInDatabase = async ({ backend }: Snapshot): Promise<Register["lastIds"]> =>
  (await backend.lastStableIds?.().catch(() => null)) ?? {};

/** A register that takes the place of the published one. New keys still get ids that no key has had. */
async function inPlaceOfPublished(
  snapshot: Snapshot,
  register: Register,
  current: Register | null,
): Promise<Register> {
  const published = snapshot.manifest?.register;
  return {
    ...register,
    versions: [...new Set([...register.versions, ...(published ? [published.version] : []), randomName()])],
    revision: randomName(),
    lastIds: highestIds(
      register.lastIds,
      current?.lastIds ?? {},
      published?.lastIds ?? {},
      await idsInDatabase(snapshot),
    ),
  };
}

const conflict = (message: string): ProblemError =>
  new ProblemError({
    code: IDS_CONFLICT,
    message: `${message} Nothing was imported.`,
    remedy: "To import it all the same, use --replace. Published ids may then change.",
  });

async function importBackup(
  snapshot: Snapshot,
  path: string,
  backup: Register,
  replace: boolean,
): Promise<IdsImport> {
  const { manifest, workspace } = snapshot;
  const damaged = await findDamagedFile(path, backup, workspace.digests);
  if (damaged)
    throw badImport(
      `The backup in ${path} has lost ${damaged}, or that file was changed.`,
      "Use another copy.",
    );
  return changeRegister(snapshot, async (current, folder) => {
    const published = manifest?.register?.version;
    const isKept = current && current.salt === backup.salt && descends(current, backup) && !replace;
    const isBehind =
      (published !== undefined && !backup.versions.includes(published)) ||
      tableAhead(await idsInDatabase(snapshot), backup) !== undefined;
    const differs = current !== null && !descends(backup, current);
    if (!isKept && !replace) {
      if (differs)
        throw conflict(`The backup in ${path} and this environment's register have given out different ids.`);
      if (isBehind)
        throw conflict(
          `The backup in ${path} lacks ids that the published CDM has, or is another project's.`,
        );
    }
    // That also mends a damaged file of a register that is kept.
    await copyFiles(backup, path, folder, workspace.digests);
    if (isKept) return current;
    const isAsPublished = markOf(backup).version === published && !differs && !isBehind;
    return isAsPublished ? backup : inPlaceOfPublished(snapshot, backup, current);
  });
}

async function importKeys(
  snapshot: Snapshot,
  path: string,
  { replace, table }: ImportOptions,
): Promise<IdsImport> {
  const keyFiles = await findKeyFiles(snapshot, path, table);
  return changeRegister(snapshot, async (current, folder) => {
    const sound = await requireRegister(snapshot).catch((error: unknown) => {
      if (!(error instanceof ProblemError)) throw error;
      if (!replace) throw conflict(error.problem.message);
    });
    const all = sound ?? emptyRegister();
    const isReplaced = (one: { table: string }): boolean => keyFiles.some(({ table }) => table === one.table);
    const kept = replace ? { ...all, files: all.files.filter((one) => !isReplaced(one)) } : all;
    const entries = await withEngine(
      snapshot,
      async (engine) => {
        const read = await readKeyFiles(engine, keyFiles, { ...kept, folder }, conflict);
        for (const one of read) await copyWhole(one.file, join(folder, nameInRegister(one)));
        return read;
      },
      { folders: keyFiles.map((one) => one.folder) },
    );
    if (entries.length === 0 && current && !replace) return current;
    return inPlaceOfPublished(snapshot, withEntries(kept, entries), current);
  });
}

/** Imports a backup, a CSV of key and id, or a folder of such files. Steps with stable ids are stale afterwards. */
export async function importIds(
  snapshot: Snapshot,
  path: string,
  options: ImportOptions = {},
): Promise<IdsImport> {
  const backup = await readRegister(path);
  if (backup === "damaged")
    throw badImport(
      `${join(path, REGISTER_FILE)} is damaged, or was written by a later Warren.`,
      "Use another copy.",
    );
  return backup
    ? importBackup(snapshot, path, backup, options.replace ?? false)
    : importKeys(snapshot, path, options);
}

/** Forgets every key. The next run gives each an id that is higher than any that is known to have been used. */
export const resetIds = (snapshot: Snapshot): Promise<IdsImport> =>
  changeRegister(snapshot, async (current) => inPlaceOfPublished(snapshot, emptyRegister(), current));
