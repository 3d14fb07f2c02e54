import { relative, resolve } from "node:path";
import { ProblemError } from "../../../shared/model/problem.ts";
import { type MapStep, POST_AUTOMATION } from "../../../shared/model/project.ts";
import { digestOf } from "../../platform/digest.ts";
import { fileSignature, looksUnedited } from "../../platform/file-digests.ts";
import type { ActiveRun, Kickoff } from "../../state/history/active-run.ts";
import { mapStepsOf } from "../cascade/rerun-plan.ts";
import type { Snapshot } from "../cascade/snapshot.ts";

type Inputs = Pick<Kickoff, "definitions" | "files">;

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

/** All that the steps which may run are made from, as it is now. No data file is read. */
export async function surveyInputs(snapshot: Snapshot, mayRun: string[]): Promise<Inputs> {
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
    ...steps.map((step) => [
      `The step ${step.id}, or a view or setting that it uses,`,
      digestOf(resolver.recipeOf(step.maps)),
    ]),
    ["The pipeline's steps", digestOf(graph.order)],
    ["The environment's backend", backend.location],
  ];
  return { definitions: Object.fromEntries(definitions), files: Object.fromEntries(files) };
}

/** Keeps a run to the inputs that it began with. */
export class InputWatch {
  readonly #snapshot: Snapshot;
  readonly #activeRun: ActiveRun;
  readonly #kickoff: Kickoff;

  constructor(snapshot: Snapshot, activeRun: ActiveRun) {
    this.#snapshot = snapshot;
    this.#activeRun = activeRun;
    this.#kickoff = activeRun.kickoff;
  }

  /** On resume. A file that was only touched or moved is the same input, if its digest got recorded in time. */
  async requireSameAsKickoff(mayRun: string[]): Promise<void> {
    const { workspace, signal } = this.#snapshot;
    const [then, now] = [this.#kickoff, await surveyInputs(this.#snapshot, mayRun)];
    const when = `since run ${this.#activeRun.id} began`;
    for (const name of Object.keys({ ...then.definitions, ...now.definitions })) {
      if (then.definitions[name] !== now.definitions[name]) throw changed(name, when);
    }
    for (const file of Object.keys({ ...then.files, ...now.files })) {
      const [old, found] = [then.files[file], now.files[file]];
      if (!old || !found) throw changed(file, when);
      // Without a digest no finished step has read the file, so two versions of it cannot be mixed.
      const same =
        old.signature === found.signature ||
        (old.digest
          ? old.digest === (await workspace.digests.of(resolve(workspace.folder, file), signal))
          : looksUnedited(old.signature, found.signature));
      if (!same) throw changed(file, when);
      old.signature = found.signature;
    }
  }

  /** After a step: its fingerprint and its rows must come of the same bytes. */
  async requireUnchanged(stepId: string): Promise<void> {
    const { workspace } = this.#snapshot;
    const files = await filesOf(
      this.#snapshot,
      mapStepsOf(this.#snapshot, [stepId]),
      stepId === POST_AUTOMATION,
    );
    for (const file of files) {
      const signature = await fileSignature(resolve(workspace.folder, file));
      if (signature !== this.#kickoff.files[file]?.signature) throw changed(file, "during the run");
    }
    this.#recordDigests();
  }

  #recordDigests(): void {
    const { folder, digests } = this.#snapshot.workspace;
    const unknown = Object.entries(this.#kickoff.files).filter(([, { digest }]) => !digest);
    for (const [file, input] of unknown) input.digest = digests.peek(resolve(folder, file), input.signature);
    if (unknown.some(([, { digest }]) => digest)) this.#activeRun.kickoff = this.#kickoff;
  }
}
