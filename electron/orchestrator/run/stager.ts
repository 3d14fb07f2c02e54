// Prepares a publish: stages the tables and index files that changed, and lists them in a journal.
import { constants, copyFile, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { CdmDefinition, CdmTable } from "../../../shared/model/cdm.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { cdmKey } from "../../inputs/project/cdm.ts";
import { allEnded, limit, remember } from "../../platform/concurrency.ts";
import { copyAsCsv } from "../../platform/csv.ts";
import { digestOf } from "../../platform/digest.ts";
import { type Copy, copier } from "../../platform/file-copy.ts";
import { hashFile } from "../../platform/file-digests.ts";
import {
  flushFile,
  flushFolder,
  flushWhile,
  ifExists,
  makePrivateFolder,
  move,
} from "../../platform/files.ts";
import { listFilesBelow } from "../../platform/folder-entries.ts";
import { relativePath } from "../../platform/paths.ts";
import { callEach } from "../../platform/procedures.ts";
import { literal } from "../../platform/sql.ts";
import type { Journal } from "../../state/history/journal.ts";
import {
  isFromOtherEngine,
  type Manifest,
  type Published,
  partsOf,
  rowCount,
  type StepOutput,
} from "../../state/store/output.ts";
import { Store } from "../../state/store/store.ts";
import type { Loader, TableFolders } from "../../targets/backend.ts";
import { excessLengths, vocabularyRows } from "../../targets/vocabulary-rows.ts";
import {
  abandonedFiles,
  type Drifts,
  findDrift,
  indexFiles,
  indexFolderOf,
  tableContent,
  writersOf,
} from "../cascade/published-files.ts";
import type { Snapshot } from "../cascade/snapshot.ts";
import { stagingFolder } from "../publish/publish.ts";

export type StagerOptions = {
  runId: number;
  cdm: CdmDefinition;
  /** Whether to write again what was altered by hand, given the steps that own it and those that ran. */
  repairs(owners: string[], ran: Set<string>): boolean;
  /** For a restore: the folder of the files that the last publish replaced, which are put back as they were. */
  replaced?: string;
  /** Sends a database every row, not only those that changed. */
  fresh?: boolean;
  signal: AbortSignal;
};

/** Writes a file. If that has worked out its checksum, as a task does, the file is not read again. */
type Writer = (path: string) => Promise<{ checksum?: string } | number> | Promise<void>;

/** From this size, hashing a file takes long enough to be worth overlapping with writing the next. */
const LARGE_ROWS = 2_000_000;

/** Writes the files that a run will publish to its staging folder, skipping those that would not change. */
export class Stager {
  readonly #snapshot: Snapshot;
  readonly #engine: Engine;
  readonly #options: StagerOptions;
  readonly #folder: string;
  readonly #drift: Promise<Drifts>;
  readonly #tables = new Map<string, Promise<Published>>();
  readonly #files: Journal["files"] = {};
  /** Files in the folders of rewritten tables that are no part of them any more. */
  readonly #leftOver: string[] = [];
  readonly #folders = new Map<string, Promise<string>>();
  readonly #largeFiles = limit(1);
  readonly #store: Store;
  readonly #loader: Loader | undefined;

  constructor(snapshot: Snapshot, engine: Engine, options: StagerOptions) {
    this.#snapshot = snapshot;
    this.#engine = engine;
    this.#options = options;
    this.#folder = stagingFolder(snapshot.workspace, options.runId);
    this.#drift = findDrift(snapshot);
    this.#drift.catch(() => {});
    const { cdm } = options;
    this.#store = new Store(engine.store.folder, cdm);
    this.#loader = snapshot.backend.loader?.({
      cdm,
      signal: options.signal,
      async vocabularyTable(table) {
        const query = await vocabularyRows(engine, table);
        return { query, lengths: await excessLengths(engine.context.db, table, query) };
      },
      query: (outputs, table, parts) => this.#store.tableQuery(outputs, table, { parts }),
      outputsWith(table, content) {
        const { manifest } = snapshot;
        if (!manifest || options.fresh || isFromOtherEngine(manifest)) return null;
        return tableContent(manifest.outputs, table, cdmKey(cdm.settings)) === content
          ? manifest.outputs
          : null;
      },
      async scratchTable(query) {
        const { db } = engine.context;
        const name = db.scratchName("staged");
        return { name, rows: await engine.heavy(() => db.run(`CREATE TABLE ${name} AS ${query}`)) };
      },
      render: (table, query) => this.#render(table, query),
    });
  }

  /** Starts on a table that no step will change any more. A failure comes out of `journal`. */
  beginTable(table: string, outputs: StepOutput[], ran: Set<string>): void {
    if (this.#options.cdm.tables.some(({ name }) => name === table))
      this.#table(table, outputs, ran).catch(() => {});
  }

  async idle(): Promise<void> {
    await Promise.allSettled([this.#drift, ...this.#tables.values()]);
  }

  /** Stages the rest, and says what the publish is to do. `resets` also takes away index files that Warren does not know. */
  async journal(
    base: Pick<Manifest, "runId" | "fullRunId" | "outputs" | "overrides" | "totals" | "register">,
    ran: Set<string>,
    resets: boolean,
  ): Promise<Journal> {
    const { environment, backend, manifest: old } = this.#snapshot;
    const { cdm } = this.#options;
    const { store } = this.#engine;
    const altered = (await this.#drift).files;
    const tables = cdm.tables.map(
      async ({ name }) => [name, await this.#table(name, base.outputs, ran)] as const,
    );
    const files = indexFiles(environment.name, base.outputs).map(async (file) => {
      const write: Writer = (path) =>
        "text" in file ? writeFile(path, file.text) : this.#copy(store.path(file.copyOf), path);
      const repair = altered.has(file.path) && this.#options.repairs(file.owners, ran);
      return [
        file.path,
        await this.#stage(file.path, file.content, repair ? undefined : old?.files[file.path], write),
      ] as const;
    });
    await allEnded([...tables, ...files]);
    const manifest: Manifest = {
      ...base,
      ...cdm.settings,
      location: backend.location,
      tables: Object.fromEntries(await Promise.all(tables)),
      files: Object.fromEntries(await Promise.all(files)),
    };

    const known = [...Object.keys(old?.files ?? {}), ...(resets ? await this.#indexFilesOnDisk() : [])];
    const removals = [
      ...new Set(known.filter((path) => !manifest.files[path])),
      ...(old ? abandonedFiles(environment.name, old, manifest) : []),
      ...this.#leftOver,
    ];
    const load = await this.#loader?.finish(this.#options.repairs([], ran));
    const staged = [
      ...Object.keys(this.#files),
      ...Object.values(load?.tables ?? {}).flatMap(({ file }) => file ?? []),
    ];
    await Promise.all([...new Set(staged.map((path) => dirname(join(this.#folder, path))))].map(flushFolder));
    return { environment: environment.name, manifest, removals, files: this.#files, load };
  }

  #table(table: string, outputs: StepOutput[], ran: Set<string>): Promise<Published> {
    return remember(this.#tables, table, async () => {
      const { backend, manifest: old } = this.#snapshot;
      const { cdm } = this.#options;
      const content = tableContent(outputs, table, cdmKey(cdm.settings));
      const repairs = this.#options.repairs(writersOf(outputs, table), ran);
      if (backend.tableFolders)
        return this.#tableFolder(backend.tableFolders, table, outputs, content, repairs);
      const file = backend.fileOf(table);
      if (!file) {
        await this.#loader?.stage(table, outputs, content, repairs);
        return { content, digest: content };
      }
      const write: Writer = (path) =>
        partsOf(outputs, table).length === 0
          ? writeFile(path, `${cdmTable(cdm, table).fields.map(({ name }) => name)}\n`)
          : this.#inTurn(rowCount(partsOf(outputs, table)), this.#store.copyTable(outputs, table, path));
      const repair = (await this.#drift).tables.has(table) && repairs;
      const published = repair || old?.location !== backend.location ? undefined : old.tables[table];
      return this.#stage(file, content, published, write);
    });
  }

  /** Stages a file for each of a table's parts. An empty table has one too, which gives readers its columns. */
  async #tableFolder(
    folders: TableFolders,
    table: string,
    outputs: StepOutput[],
    content: string,
    repairs: boolean,
  ): Promise<Published> {
    const { backend, manifest: old } = this.#snapshot;
    const { cdm, replaced } = this.#options;
    const before = old?.location === backend.location ? old.tables[table] : undefined;
    const altered = (await this.#drift).tables.has(table);
    if (!replaced && before?.content === content && !(altered && repairs)) return before;

    const stored = partsOf(outputs, table);
    const staging = (stored.length > 0 ? stored.map((part) => [part]) : [[]]).map(async (parts, position) => {
      const file = folders.fileOf(table, position);
      const { select, options } = folders.copyOf(
        cdmTable(cdm, table),
        this.#store.tableQuery(outputs, table, { parts }),
      );
      const { partitions } = this.#engine.options;
      const write: Writer = (path) =>
        (parts.length > 0 && partitions?.copy(select, path, options)) ||
        this.#inTurn(rowCount(parts), `COPY (${select}) TO ${literal(path)} (${options})`);
      const own = tableContent(outputs, table, cdmKey(cdm.settings), parts);
      return [
        file,
        await this.#stage(file, own, altered ? undefined : before?.files?.[file], write),
      ] as const;
    });
    const files = Object.fromEntries(await allEnded(staging));
    this.#leftOver.push(...(await folders.filesOnDisk(table)).filter((file) => !files[file]));
    return { content, digest: digestOf(files), files };
  }

  /** Large files are written one at a time, so that each is hashed, on one core, while the next is written. */
  #inTurn(rows: number, copy: string): Promise<number> {
    const { heavy, context } = this.#engine;
    const write = (): Promise<number> => heavy(() => context.db.job(rows, () => context.db.run(copy)));
    return rows < LARGE_ROWS ? write() : this.#largeFiles(write, rows);
  }

  async #render({ name, fields }: CdmTable, query: string): Promise<{ file: string; rows: number }> {
    const file = `tables/${name}.csv`;
    const path = join(this.#folder, file);
    await makePrivateFolder(dirname(path));
    const rows = await this.#engine.heavy(() => this.#engine.context.db.run(copyAsCsv(query, fields, path)));
    await flushFile(path);
    return { file, rows };
  }

  async #stage(
    file: string,
    content: string,
    published: Published | undefined,
    write: Writer,
  ): Promise<Published> {
    const { workspace, previous } = this.#snapshot;
    const { replaced } = this.#options;
    const putBack =
      replaced &&
      (await ifExists(
        this.#write(file, (path) => copyFile(join(replaced, file), path, constants.COPYFILE_FICLONE)),
      ));
    if (!putBack && published?.content === content) return published;
    const digest = putBack || (await this.#write(file, write));
    const inPlace = await workspace.digests
      .of(join(workspace.paths.data, file), this.#options.signal)
      .catch(() => null);
    if (digest !== inPlace) this.#files[file] = digest;
    // A file that is put back may have been edited by hand, and must show as such again.
    const tables = Object.entries(previous?.tables ?? {}).map(([name, table]) =>
      this.#snapshot.backend.fileOf(name) === file ? table : table.files?.[file],
    );
    const recorded = putBack && (tables.find(Boolean) ?? previous?.files[file]);
    return recorded || { content, digest };
  }

  /** Returns the file's digest. */
  async #write(file: string, write: Writer): Promise<string> {
    const path = join(this.#folder, file);
    // Files that wait for one promise go on in the order that they came.
    await remember(this.#folders, dirname(path), () => makePrivateFolder(dirname(path)));
    const written = await flushWhile<Awaited<ReturnType<Writer>>>(path, write(path));
    const known = typeof written === "object" && written.checksum;
    const hashing = known ? Promise.resolve(known) : hashFile(path, this.#options.signal);
    const [digest] = await allEnded<unknown>([hashing, flushFile(path)]);
    return digest as string;
  }

  async #copy(from: string, to: string): Promise<Copy> {
    const { cluster } = this.#engine.context;
    const calls = {
      procedure: copier,
      each: [{ from, folder: dirname(to) }],
      bytes: (await stat(from)).size,
    };
    const [copy] = (await callEach(calls, { cluster, signal: this.#options.signal })) as [Copy];
    await move(copy.path, to);
    return copy;
  }

  async #indexFilesOnDisk(): Promise<string[]> {
    const { workspace, environment } = this.#snapshot;
    const { data } = workspace.paths;
    const paths = await listFilesBelow(join(data, indexFolderOf(environment.name)));
    return paths.map((path) => relativePath(data, path));
  }
}
