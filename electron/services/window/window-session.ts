import { existsSync } from "node:fs";
import { join } from "node:path";
import type { AppEvent } from "../../../shared/contract/events.ts";
import type { Session } from "../../../shared/contract/session.ts";
import { type Problem, ProblemError } from "../../../shared/model/problem.ts";
import { PROJECT_FILE } from "../../../shared/model/project-layout.ts";
import { limit } from "../../platform/concurrency.ts";
import { toProblem } from "../../platform/problems.ts";
import type { HostServices } from "./host.ts";
import { OpenProject } from "./open-project.ts";
import { SettingsFile } from "./settings.ts";

const RECENT_PROJECTS = 8;

/** What one window has open. */
export class WindowSession {
  readonly settings: SettingsFile;
  readonly #host: HostServices;
  readonly #emit: (event: AppEvent) => void;
  #project: OpenProject | null = null;
  #problem: Problem | null = null;
  readonly #inTurn = limit(1);
  #cancelling = new AbortController();

  constructor(host: HostServices, emit: (event: AppEvent) => void) {
    this.#host = host;
    this.#emit = emit;
    this.settings = new SettingsFile(host.settingsFolder);
  }

  get project(): OpenProject {
    if (this.#project) return this.#project;
    throw new ProblemError({ code: "no_project", message: "No project is open.", remedy: "Open one first." });
  }

  get ownRunId(): number | null {
    const id = this.#project?.ownRunId ?? null;
    // A run ends in the history just before its handle is released. Closing the project waits for that release.
    return id !== null && this.project.workspace.history.run(id)?.status === "running" ? id : null;
  }

  async start(project?: { folder: string; environment?: string }): Promise<void> {
    try {
      await (project ? this.open(project.folder, project.environment) : this.announce());
    } catch (error) {
      this.#problem = toProblem(error);
    }
  }

  /** Opens a project in place of the present one, which stays open if that fails, and resumes its orphaned run. */
  open(folder: string, environment?: string): Promise<Session> {
    return this.#inTurn(async () => {
      this.refuseWhileRunning();
      const project = await OpenProject.open(folder, environment, this.#host, {
        emit: this.#emit,
        summaryChanged: () => void this.announce(),
        runLost: (problem) => {
          this.#problem = problem;
          void this.announce();
        },
      });
      await this.#project?.close();
      this.#project = project;
      this.#problem = await project.resume().then(() => null, toProblem);
      const opened = {
        folder: project.folder,
        name: project.summary.name,
        openedAt: new Date().toISOString(),
      };
      await this.settings.update(({ recent }) => ({
        recent: [opened, ...recent.filter((other) => other.folder !== opened.folder)].slice(
          0,
          RECENT_PROJECTS,
        ),
      }));
      return this.announce();
    });
  }

  close(): Promise<Session> {
    return this.#inTurn(async () => {
      this.refuseWhileRunning();
      await this.#release();
      return this.announce();
    });
  }

  /** For a host that is quitting: a run of this window's is aborted. */
  end(): Promise<void> {
    this.cancel();
    return this.#inTurn(() => this.#release());
  }

  /** Runs work that belongs to no open project, until it ends or `cancel` is called. Quitting waits for it to tidy up. */
  cancellable<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { signal } = this.#cancelling;
    return this.#inTurn(() => work(signal)).catch((error: unknown) => {
      if (!signal.aborted) throw error;
      throw new ProblemError({
        code: "cancelled",
        message: "It was cancelled, so nothing was created.",
        remedy: "Try again when you are ready.",
      });
    });
  }

  cancel(): void {
    this.#cancelling.abort();
    this.#cancelling = new AbortController();
  }

  refuseWhileRunning(): void {
    if (this.ownRunId === null) return;
    throw new ProblemError({
      code: "run_in_flight",
      message: `This window is carrying out run ${this.ownRunId}, so its project stays open.`,
      remedy: "Wait for the run to finish, or abort it, then try again.",
    });
  }

  async describe(): Promise<Session> {
    const { recent, theme } = await this.settings.read();
    const host = this.#host;
    return {
      project: this.#project?.summary ?? null,
      problem: this.#problem,
      recent: recent.map((entry) => ({ ...entry, missing: !existsSync(join(entry.folder, PROJECT_FILE)) })),
      theme,
      host: { kind: host.kind, canPick: Boolean(host.pickPath), canReveal: Boolean(host.revealFile) },
    };
  }

  /** Tells the host and every listener that the session has changed. */
  async announce(): Promise<Session> {
    const session = await this.describe();
    this.#host.sessionChanged?.(session);
    this.#emit({ type: "session" });
    return session;
  }

  async #release(): Promise<void> {
    const project = this.#project;
    this.#project = null;
    this.#problem = null;
    await project?.close();
  }
}
