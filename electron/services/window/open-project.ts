import { join } from "node:path";
import type { AppEvent } from "../../../shared/contract/events.ts";
import type { Started } from "../../../shared/contract/run.ts";
import type { ProjectSummary } from "../../../shared/contract/session.ts";
import { type Problem, ProblemError } from "../../../shared/model/problem.ts";
import type { Environment } from "../../../shared/model/project.ts";
import { vocabularyPlaces } from "../../inputs/vocabulary/environment.ts";
import { type Snapshot, takeSnapshot } from "../../orchestrator/cascade/snapshot.ts";
import { toProblem } from "../../platform/problems.ts";
import { Workspace } from "../../state/workspace.ts";
import { resumeRun, type StartedRun } from "../use-cases.ts";
import { watchFolders } from "./folder-watch.ts";
import { watchHistory } from "./history-watch.ts";
import type { HostServices } from "./host.ts";

export type Listeners = {
  emit(event: AppEvent): void;
  summaryChanged(): void;
  runLost(problem: Problem): void;
};

function summaryOf({ project, environment }: Snapshot): ProjectSummary {
  return {
    folder: project.folder,
    name: project.name,
    cdm: project.cdm,
    environment: environment.name,
    environments: project.environments.map(({ name, backend, vocabulary, databases }) => ({
      name,
      backend,
      hasVocabulary: vocabulary !== null,
      hasSourceDatabases: Object.keys(databases).length > 0,
    })),
  };
}

/** A project for as long as a window shows it: its chosen environment, its watchers, and the run that it started. */
export class OpenProject {
  readonly workspace: Workspace;
  readonly #listeners: Listeners;
  readonly #closing = new AbortController();
  #idle = new AbortController();
  readonly #awaited = new Set<Promise<unknown>>();
  #ownRun: StartedRun | null = null;
  #latest: Snapshot;
  #fileChanges = 0;
  #recent: { key: string; snapshot: Promise<Snapshot> } | null = null;

  private constructor(snapshot: Snapshot, listeners: Listeners) {
    this.workspace = snapshot.workspace;
    this.#latest = snapshot;
    this.#listeners = listeners;
  }

  static async open(
    folder: string,
    environment: string | undefined,
    host: HostServices,
    listeners: Listeners,
  ): Promise<OpenProject> {
    const workspace = await Workspace.open(folder);
    try {
      const project = new OpenProject(await takeSnapshot(workspace, environment), listeners);
      await project.#watch(host);
      return project;
    } catch (error) {
      await workspace.close();
      throw error;
    }
  }

  get folder(): string {
    return this.workspace.folder;
  }

  get summary(): ProjectSummary {
    return summaryOf(this.#latest);
  }

  get environment(): string {
    return this.#latest.environment.name;
  }

  get ownRunId(): number | null {
    return this.#ownRun?.id ?? null;
  }

  /** Aborts when the project is closed: for work that may take long. */
  get signal(): AbortSignal {
    return this.#closing.signal;
  }

  /** Aborts as well when this window starts a run: for work that nobody is waiting for. */
  get idleSignal(): AbortSignal {
    return AbortSignal.any([this.signal, this.#idle.signal]);
  }

  /** The project as it is on disk now. */
  async snapshot(): Promise<Snapshot> {
    if (this.signal.aborted) {
      throw new ProblemError({
        code: "project_closed",
        message: `${this.folder} was closed before this could be done, so nothing was changed.`,
        remedy: "Open it, and try again.",
      });
    }
    const snapshot = takeSnapshot(this.workspace, this.environment).then((taken) => {
      if (taken.environment.name === this.environment) this.#adopt(taken);
      return taken;
    });
    this.#recent = { key: this.#stateKey(), snapshot };
    return snapshot;
  }

  /** A fresh snapshot for long reads, which closing the project stops. */
  async stoppableSnapshot(): Promise<Snapshot> {
    return { ...(await this.snapshot()), signal: this.signal };
  }

  /** The last snapshot, unless a run has since ended or the watcher has seen a change. Never plan or run from it. */
  recentSnapshot(): Promise<Snapshot> {
    return this.#recent?.key === this.#stateKey()
      ? this.#recent.snapshot.catch(() => this.snapshot())
      : this.snapshot();
  }

  async selectEnvironment(name: string): Promise<void> {
    this.#adopt(await takeSnapshot(this.workspace, name));
  }

  /** Starts a run that goes on after the call returns, and that closing the project aborts. */
  async start(begin: () => Promise<StartedRun | null>): Promise<Started | null> {
    this.#idle.abort();
    this.#idle = new AbortController();
    const beginning = begin();
    void this.beforeClosing(
      beginning.then(
        (handle) => handle && this.#own(handle),
        () => {},
      ),
    );
    const handle = await beginning;
    return handle && { runId: handle.id };
  }

  /** Makes `close` wait for work that has to tidy up after `signal` stops it. */
  beforeClosing<T>(work: Promise<T>): Promise<T> {
    this.#awaited.add(work);
    return work.finally(() => this.#awaited.delete(work));
  }

  /** Takes over the orphaned run, unless there is none or another process is first. */
  async resume(): Promise<Started | null> {
    if (!this.workspace.history.activeRun()?.orphaned) return null;
    return this.start(() => resumeRun(this.workspace)).catch((error: unknown) => {
      if (toProblem(error).code === "run_in_flight") return null;
      throw error;
    });
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#ownRun?.abort();
    await Promise.allSettled(this.#awaited);
    await this.workspace.close();
  }

  async #own(run: StartedRun): Promise<void> {
    this.#ownRun = run;
    try {
      if (this.signal.aborted) run.abort();
      await run.done;
    } catch (error) {
      this.#listeners.runLost(toProblem(error));
    } finally {
      if (this.#ownRun === run) this.#ownRun = null;
    }
  }

  #adopt(snapshot: Snapshot): void {
    const before = JSON.stringify(this.summary);
    this.#latest = snapshot;
    if (JSON.stringify(this.summary) !== before) this.#listeners.summaryChanged();
  }

  #stateKey(): string {
    const ended = this.workspace.history.runs({ limit: 2 }).find(({ status }) => status !== "running");
    return JSON.stringify([this.environment, this.#fileChanges, ended?.id]);
  }

  #watch(host: HostServices): Promise<unknown> {
    const { workspace, signal } = this;
    const { data } = workspace.paths;
    const watch = (event: AppEvent, roots: (environment: Environment) => string[]): Promise<void> =>
      watchFolders({ roots: () => roots(this.#latest.environment), ignored: data, signal }, () => {
        this.#fileChanges++;
        this.#listeners.emit(event);
      });
    watchHistory(workspace.history, host, signal, () => this.#listeners.emit({ type: "history" }));
    return Promise.all([
      watch({ type: "files" }, (environment) => [
        workspace.folder,
        environment.source,
        ...vocabularyPlaces(environment),
        ...(environment.privacy?.exclude ? [environment.privacy.exclude.path] : []),
      ]),
      watch({ type: "files", published: true }, ({ name }) =>
        ["csv_cdm", "parquet_cdm"].map((folder) => join(data, folder, name)),
      ),
    ]);
  }
}
