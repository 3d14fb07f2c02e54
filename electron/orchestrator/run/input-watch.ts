import { relative, resolve } from "node:path";
import { ProblemError } from "../../../shared/model/problem.ts";
import { type MapStep, POST_AUTOMATION } from "../../../shared/model/project.ts";
import { ENGINE_VERSION } from "../../inputs/input-resolver.ts";
import { digestOf } from "../../platform/digest.ts";
import { fileSignature } from "../../platform/file-digests.ts";
import type { ActiveRun, StartState } from "../../state/history/active-run.ts";
import { mapStepsOf } from "../cascade/rerun-plan.ts";
import type { Snapshot } from "../cascade/snapshot.ts";

type Inputs = Pick<StartState, "definitions" | "files">;

const changed = (what: string, when: string): ProblemError =>
  new ProblemError({
    code: "input_changed",
    message: `${what} changed ${when}, so the result would mix two versions. The CDM is as it was.`,
    remedy: "Start the run again.",
  });

async function filesOf(
  { workspace, resolver }: Snapshot,
  steps: MapStep[],
  withVocabulary: boolean,
): Promise<string[]> {
  const paths = await Promise.all([
    ...steps.map(({ maps }) => resolver.pathsOf(maps)),
    withVocabulary ? resolver.vocabularyPaths() : [],
  ]);
  return [...new Set(paths.flat())].map((path) => relative(workspace.folder, path));
}

/** The definitions and file signatures of the steps that may run, as they are now. No data file is read. */
export async function recordInputs(snapshot: Snapshot, mayRun: string[]): Promise<Inputs> {
  const { workspace, resolver, graph, backend } = snapshot;
  const steps = mapStepsOf(snapshot, mayRun);
  const files = await Promise.all(
    (await filesOf(snapshot, steps, true)).map(async (file) => {
      const path = resolve(workspace.folder, file);
      const signature = await fileSignature(path);
      return [file, { signature, digest: workspace.digests.peek(path, signature) }] as const;
    }),
  );
  const definitions = [
    ["The version of Warren", ENGINE_VERSION],
    ...steps.map((step) => [
      `The step ${step.id}, or a view or setting that it uses,`,
      digestOf(resolver.recipeOf(step.maps)),
    ]),
    ["The pipeline's steps", digestOf(graph.order)],
    ["The environment's backend", backend.location],
    ["The environment's publish_if", JSON.stringify(snapshot.environment.publishIf)],
  ];
  return { definitions: Object.fromEntries(definitions), files: Object.fromEntries(files) };
}

/** Fails a run whose inputs change after it began. */
export class InputWatch {
  readonly #snapshot: Snapshot;
  readonly #activeRun: ActiveRun;
  readonly #startState: StartState;

  constructor(snapshot: Snapshot, activeRun: ActiveRun) {
    this.#snapshot = snapshot;
    this.#activeRun = activeRun;
    this.#startState = activeRun.startState;
  }

  /** Checks, on resume, that the project and its files are as they were when the run began. */
  async requireSameAsAtStart(mayRun: string[]): Promise<void> {
    const [then, now] = [this.#startState, await recordInputs(this.#snapshot, mayRun)];
    const when = `since run ${this.#activeRun.id} began`;
    for (const name of Object.keys({ ...now.definitions, ...then.definitions })) {
      if (then.definitions[name] !== now.definitions[name]) throw changed(name, when);
    }
    for (const file of Object.keys({ ...then.files, ...now.files })) {
      const [old, found] = [then.files[file], now.files[file]];
      if (!old || !found || !(await this.#isUnchanged(file))) throw changed(file, when);
    }
  }

  /** Checks, after a step, that its fingerprint and its rows came from the same bytes. */
  async requireUnchanged(stepId: string): Promise<void> {
    const files = await filesOf(
      this.#snapshot,
      mapStepsOf(this.#snapshot, [stepId]),
      stepId === POST_AUTOMATION,
    );
    for (const file of files) {
      if (!(await this.#isUnchanged(file))) throw changed(file, "during the run");
    }
    this.#recordDigests();
  }

  async #isUnchanged(file: string): Promise<boolean> {
    const { workspace, signal } = this.#snapshot;
    const before = this.#startState.files[file];
    return (
      before !== undefined && workspace.digests.isUnchanged(resolve(workspace.folder, file), before, signal)
    );
  }

  /** Saves the digests that have become known, so that a resume can compare content. */
  #recordDigests(): void {
    const { folder, digests } = this.#snapshot.workspace;
    const unknown = Object.entries(this.#startState.files).filter(([, { digest }]) => !digest);
    for (const [file, input] of unknown) input.digest = digests.peek(resolve(folder, file), input.signature);
    if (unknown.some(([, { digest }]) => digest)) this.#activeRun.startState = this.#startState;
  }
}
