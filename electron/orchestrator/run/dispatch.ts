import { dirname } from "node:path";
import type { StepShape } from "../../../shared/model/plan.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import { type MapStep, POST_AUTOMATION, PRE_AUTOMATION } from "../../../shared/model/project.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { runPostAutomation } from "../../engine/executor/post-automation.ts";
import { prefetch } from "../../engine/executor/prefetch.ts";
import { runStep, type StepJob } from "../../engine/executor/run-step.ts";
import type { OpenRegister } from "../../engine/executor/stable-ids.ts";
import { limit } from "../../platform/concurrency.ts";
import { flushFile, flushFolder } from "../../platform/files.ts";
import { toProblem } from "../../platform/problems.ts";
import type { ActiveRun } from "../../state/history/active-run.ts";
import { columnsToFill, DERIVED_TABLES, FILLED_COLUMNS, outdatedKeys } from "../../state/store/consumed.ts";
import {
  computedIn,
  filesOf,
  outputOf,
  partsOf,
  rowCount,
  type StepOutput,
} from "../../state/store/output.ts";
import { feeds } from "../cascade/cascade.ts";
import { overlap, unpublishedUpstream } from "../cascade/graph.ts";
import { mapStepsOf, neverPublished } from "../cascade/rerun-plan.ts";
import type { Snapshot } from "../cascade/snapshot.ts";
import { failedAttempt, staleReasons } from "../cascade/staleness.ts";
import type { InputWatch } from "./input-watch.ts";
import { reusedOutput, unchangedSteps } from "./reuse.ts";
import { countSourceRows } from "./shrink.ts";
import type { Stager } from "./stager.ts";

export type DispatchContext = {
  snapshot: Snapshot;
  engine: Engine;
  activeRun: ActiveRun;
  inputs: InputWatch;
  stager: Stager;
  register: OpenRegister;
  /** Ends the run, with the first reason given. */
  stop: AbortController;
};

const STEPS_AT_ONCE = 4;

/** Runs the unfinished steps in dependency order, also after a resume. */
export class Dispatcher {
  /** The steps that have run in this run. */
  readonly ran: Set<string>;
  readonly #context: DispatchContext;
  readonly #members: string[] | null;
  /** The follow-ups that an earlier owner of the run had begun. */
  readonly #decided: string[];
  readonly #staged: Map<string, StepOutput>;
  readonly #unfinished: Set<StepShape>;
  readonly #slots = limit(STEPS_AT_ONCE);

  constructor(context: DispatchContext) {
    const { snapshot, activeRun } = context;
    const { kept } = activeRun.startState;
    const finished = activeRun.outputs;
    const outputs = [...kept.flatMap((id) => outputOf(snapshot.manifest, id) ?? []), ...finished];
    this.#context = context;
    const { cascadeStepIds, steps } = activeRun.run;
    this.#members = cascadeStepIds;
    this.#decided = steps.filter(({ followUp }) => followUp).map(({ id }) => id);
    this.#staged = new Map(outputs.map((output) => [output.shape.id, output]));
    this.#unfinished = new Set(snapshot.shapes);
    this.ran = new Set(finished.map(({ shape }) => shape.id));
  }

  /** Returns every output in run order. When it rejects, nothing is still running. */
  async run(): Promise<StepOutput[]> {
    const { snapshot, engine, activeRun, stop } = this.#context;
    if (!(this.#members && snapshot.manifest) && activeRun.run.steps[0]?.status !== "succeeded") {
      // Pre-automation has nothing left to do: the run was recorded with no published output kept.
      activeRun.startStep(PRE_AUTOMATION, false);
      activeRun.finishStep(PRE_AUTOMATION, null);
    }
    const unchanged = await unchangedSteps(snapshot, activeRun.startState.files);
    const certain = (this.#members ?? snapshot.shapes.map(({ id }) => id)).filter(
      (id) => !this.ran.has(id) && !(unchanged.has(id) && this.#mayReuse(id)),
    );
    const reading = prefetch(
      engine,
      mapStepsOf(snapshot, certain).flatMap(({ maps }) => maps),
    );

    const finishing = new Map<StepShape, Promise<void>>();
    for (const shape of snapshot.shapes) {
      const awaited = [...finishing].flatMap(([earlier, finished]) =>
        feeds(earlier, shape) ? [finished] : [],
      );
      finishing.set(
        shape,
        Promise.all(awaited).then(() => this.#stopOnError(shape.id, () => this.#runIfDue(shape))),
      );
    }
    await Promise.all(finishing.values());
    await this.#stopOnError(POST_AUTOMATION, () => this.#runPostAutomationIfDue());
    await reading;
    stop.signal.throwIfAborted();
    return [...this.#outputsBefore(POST_AUTOMATION), this.#staged.get(POST_AUTOMATION) as StepOutput];
  }

  async #stopOnError(stepId: string, work: () => Promise<void>): Promise<void> {
    const { stop } = this.#context;
    try {
      if (!stop.signal.aborted) await work();
    } catch (error) {
      stop.abort(new ProblemError({ ...toProblem(error), stepId }));
    }
  }

  #outputsBefore(stepId: string): StepOutput[] {
    const ids = this.#context.snapshot.shapes.map(({ id }) => id);
    const earlier = stepId === POST_AUTOMATION ? ids : ids.slice(0, ids.indexOf(stepId));
    return earlier.flatMap((id) => this.#staged.get(id) ?? []);
  }

  /** Whether a step before this one has run, and so wiped its later writers' rows in one of these tables. */
  #wiped(tables: string[], before?: StepShape): boolean {
    const { shapes } = this.#context.snapshot;
    return shapes
      .slice(0, before && shapes.indexOf(before))
      .some(({ id, writes }) => this.ran.has(id) && overlap(writes, tables));
  }

  #follows(shape: StepShape): boolean {
    const held = this.#staged.get(shape.id);
    if (!held) return false;
    if (this.#decided.includes(shape.id)) return true;
    return (
      outdatedKeys(held, this.#outputsBefore(shape.id)).length > 0 || this.#wiped(held.shape.writes, shape)
    );
  }

  async #runIfDue(shape: StepShape): Promise<void> {
    const { snapshot, engine, stager } = this.#context;
    const isMember = this.#members?.includes(shape.id) ?? true;
    if (!this.ran.has(shape.id) && (isMember || this.#follows(shape))) {
      const step = snapshot.steps.get(shape.id) as MapStep;
      await this.#slots(() =>
        this.#runAndRecord(shape.id, !isMember, async (job) => {
          this.#requireUpstream(shape.id);
          const reused = this.#mayReuse(shape.id) && (await reusedOutput(snapshot, engine.store, step, job));
          return (
            reused || {
              ...(await runStep(engine, step, job)),
              sourceRows: await countSourceRows(engine, step),
            }
          );
        }),
      );
    }
    this.#unfinished.delete(shape);
    // A table is written out as soon as no step can change it any more.
    const open = [
      ...[...this.#unfinished].flatMap(({ writes }) => writes),
      ...DERIVED_TABLES,
      ...FILLED_COLUMNS.map(({ table }) => table),
    ];
    const outputs = this.#outputsBefore(POST_AUTOMATION);
    const rowsOf = (table: string): number => rowCount(partsOf(outputs, table));
    for (const table of shape.writes.toSorted((a, b) => rowsOf(b) - rowsOf(a)))
      if (!open.includes(table)) stager.beginTable(table, outputs, this.ran);
  }

  /** The step that the operator named is always computed. */
  #mayReuse(stepId: string): boolean {
    const { options, target } = this.#context.activeRun.run;
    return !options.fresh && target !== stepId;
  }

  #requireUpstream(stepId: string): void {
    const { order } = this.#context.snapshot.graph;
    const shape = order.find(({ id }) => id === stepId) as StepShape;
    const upstream = unpublishedUpstream(shape, order, (id) => this.#staged.get(id)?.shape);
    if (upstream) throw new ProblemError(neverPublished(stepId, upstream.id));
  }

  async #postAutomationFollows(): Promise<boolean> {
    const { snapshot } = this.#context;
    const held = this.#staged.get(POST_AUTOMATION);
    const outputs = this.#outputsBefore(POST_AUTOMATION);
    if (!held || this.#decided.includes(POST_AUTOMATION) || outdatedKeys(held, outputs).length > 0)
      return true;
    if (this.#wiped(columnsToFill(outputs).map(({ table }) => table))) return true;
    if (failedAttempt(snapshot, POST_AUTOMATION)) return true;
    return (await staleReasons(snapshot, [POST_AUTOMATION])).size > 0;
  }

  async #runPostAutomationIfDue(): Promise<void> {
    const isCascade = this.#members !== null;
    if (this.ran.has(POST_AUTOMATION) || (isCascade && !(await this.#postAutomationFollows()))) return;
    const last = this.#mayReuse(POST_AUTOMATION)
      ? outputOf(this.#context.snapshot.manifest, POST_AUTOMATION)
      : undefined;
    await this.#runAndRecord(POST_AUTOMATION, isCascade, (job) =>
      runPostAutomation(this.#context.engine, job, last),
    );
  }

  async #runAndRecord(
    stepId: string,
    followUp: boolean,
    work: (job: StepJob) => Promise<StepOutput>,
  ): Promise<void> {
    const { engine, activeRun, inputs, register, stop } = this.#context;
    stop.signal.throwIfAborted();
    activeRun.startStep(stepId, followUp);
    const onProgress = (share: number): void => activeRun.reportProgress(stepId, share);
    const output = await work({
      runId: activeRun.id,
      earlier: this.#outputsBefore(stepId),
      register,
      onProgress,
    }).finally(() => inputs.requireUnchanged(stepId));
    if (computedIn(output) === activeRun.id) {
      const folder = engine.store.path(output.folder);
      await Promise.all([
        ...[...filesOf(output), ...(output.newEntries ?? [])].map(({ file }) =>
          flushFile(engine.store.path(file)),
        ),
        flushFolder(folder),
        flushFolder(dirname(folder)),
      ]);
    }
    activeRun.finishStep(stepId, output);
    this.#staged.set(stepId, output);
    this.ran.add(stepId);
  }
}
