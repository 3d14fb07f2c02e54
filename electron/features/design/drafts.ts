import { type Fault, fileKind, type Preview } from "../../../shared/model/design.ts";
import { type Problem, ProblemError } from "../../../shared/model/problem.ts";
import { type Selection, sqlOfView } from "../../../shared/model/project.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { constantWarnings, validateSelection } from "../../engine/executor/validate.ts";
import { inputRows } from "../../engine/executor/views.ts";
import type { Drafts } from "../../inputs/project/load.ts";
import { locationUsers } from "../../inputs/project/privacy.ts";
import { heldOutputs, type Snapshot, takeSnapshot } from "../../orchestrator/cascade/snapshot.ts";
import { validateSteps } from "../../orchestrator/run/validate.ts";
import { type EngineUse, withEngine } from "../../orchestrator/with-engine.ts";
import { collecting } from "../../platform/problems.ts";
import type { StepOutput } from "../../state/store/output.ts";
import type { Workspace } from "../../state/workspace.ts";
import { readTests } from "../mapping-tests/read-tests.ts";
import { faultOf } from "./faults.ts";
import { macroProblems } from "./macro-files.ts";
import { isTableMap, selectionsIn } from "./outline.ts";
import { previewSelection } from "./preview.ts";

const PROBE_ID = "warren-design-probe";
const PROBE_FILE = `views/${PROBE_ID}.yaml`;

/** Why the views that some selections read cannot be made at all. */
function viewProblems({ project, resolver }: Snapshot, selections: Selection[]): Problem[] {
  const { views } = resolver.dependenciesOf(selections);
  return project.problems.filter(({ file, code }) =>
    views.some(
      (view) => view.file === file && (view.parts.length === 0 || code === "cycle" || code === "limit"),
    ),
  );
}

/** An engine that knows of one selection alone, and so parses and samples only the columns that it needs. */
function withEngineFor<T>(
  snapshot: Snapshot,
  selection: Selection,
  work: (engine: Engine) => Promise<T>,
  use: EngineUse,
): Promise<T> {
  // The maps that look up a location decide whether a privacy policy excludes it.
  const users = locationUsers(snapshot.project, snapshot.environment.privacy, [selection]);
  const { views } = snapshot.resolver.dependenciesOf([selection, ...users]);
  const own = { id: "", file: selection.at.file, parts: [selection] };
  // Of the steps, a lookup needs to know only what their index maps carry.
  const steps = snapshot.project.steps.map((step) => ({
    ...step,
    maps: step.maps
      .filter((map) => map.indexKey || users.includes(map))
      .map((map) => (users.includes(map) ? map : { ...map, columns: [], joins: [] })),
  }));
  return withEngine(
    { ...snapshot, project: { ...snapshot.project, steps, views: [...views, own] } },
    work,
    use,
  );
}

/** What the CDM holds from the steps up to the one in `file`. */
function publishedUpTo(snapshot: Snapshot, file: string): StepOutput[] {
  const order = snapshot.graph.order.map(({ id }) => id);
  const own = order.findIndex((id) => snapshot.steps.get(id)?.file === file);
  return heldOutputs(snapshot).filter(({ shape }) => order.indexOf(shape.id) <= own);
}

/** The faults that the loader found in one selection, other than what is plainly still to do. */
function ruleFaults({ project }: Snapshot, selection: Selection, next: Selection | undefined): Fault[] {
  const { file, line: first } = selection.at;
  return project.problems
    .filter((problem) => problem.file === file && !["todo", "required_field"].includes(problem.code))
    .filter(({ line = 0 }) => line >= first && line < (next?.at.line ?? Infinity))
    .map((problem) => {
      const columns = selection.columns.filter(({ at }) => at.line === problem.line);
      return faultOf(problem, file, columns.length === 1 ? columns[0]?.name : null);
    });
}

/** For a SQL view, a part that takes all its rows and columns. It stands for the view wherever a selection is needed. */
function sqlViewReader({ project }: Snapshot, file: string): [Selection] | undefined {
  const view = project.views.find((candidate) => candidate.file === file);
  const at = view && sqlOfView(view)?.at;
  if (!at) return undefined;
  const input = { kind: "view", id: view.id, at } as const;
  return [{ at, input, joins: [], columns: [], todos: [], passThrough: { asked: [] } }];
}

/** A run passes through only the columns that some reader names, but a preview shows them all. */
async function withAllPassed(engine: Engine, selection: Selection): Promise<Selection> {
  const input =
    selection.passThrough &&
    (await collecting([], () => inputRows(engine, selection.input, new Set(), true)));
  return input ? { ...selection, passThrough: { asked: [...input.relation.columns.keys()] } } : selection;
}

export async function previewDraft(
  snapshot: Snapshot,
  file: string,
  position: number,
  use: EngineUse,
): Promise<Preview> {
  const [selection, next] =
    sqlViewReader(snapshot, file) ?? selectionsIn(snapshot.project, file).slice(position);
  const blocking = selection
    ? viewProblems(snapshot, [selection])
    : snapshot.project.problems.filter((problem) => problem.file === file);
  if (!selection || blocking.length > 0)
    return { faults: blocking.map((problem) => faultOf(problem, file)), output: null };
  const preview = async (engine: Engine): Promise<Preview> =>
    previewSelection(engine, await withAllPassed(engine, selection), publishedUpTo(snapshot, file));
  const { faults, output } = await withEngineFor(snapshot, selection, preview, use);
  return { faults: [...faults, ...ruleFaults(snapshot, selection, next)], output };
}

export async function checkDraft(
  snapshot: Snapshot,
  file: string,
  drafts: Drafts,
  use: EngineUse,
): Promise<Problem[]> {
  const { project, resolver } = snapshot;
  const selections = sqlViewReader(snapshot, file) ?? selectionsIn(project, file);
  const blocking = viewProblems(snapshot, selections);
  const problems = [...project.problems.filter((problem) => problem.file === file), ...blocking];
  const check = async (engine: Engine): Promise<void> => {
    const steps = project.steps.filter((step) => step.file === file);
    problems.push(...(await validateSteps(snapshot, engine, steps)));
    for (const part of selections.filter((selection) => !isTableMap(selection)))
      problems.push(...(await validateSelection(engine, part)));
    await collecting(problems, async () =>
      problems.push(...(await constantWarnings(engine, selections.filter(isTableMap)))),
    );
  };
  if (selections.length > 0 && blocking.length === 0) await withEngine(snapshot, check, use);
  if (fileKind(file) === "macro")
    problems.push(...(await withEngine(snapshot, (engine) => macroProblems(engine, file, drafts), use)));
  if (fileKind(file) === "test") {
    const tests = await readTests(project, resolver, drafts);
    problems.push(...tests.filter(({ at }) => at.file === file).flatMap((test) => test.problems));
  }
  return [...new Map(problems.map((problem) => [problem.message, faultOf(problem, file).problem])).values()];
}

/** Reads some keys of a map as a view of their own, so that nothing else in the map's file stands in the way. */
export async function withProbe<T>(
  { workspace, environment }: { workspace: Workspace; environment: string },
  { keys, drafts }: { keys: Record<string, unknown>; drafts: Drafts },
  work: (engine: Engine, part: Selection) => Promise<T>,
  use: EngineUse,
): Promise<T> {
  const probe = JSON.stringify({ ...keys, id: PROBE_ID });
  const snapshot = await takeSnapshot(workspace, environment, { ...drafts, [PROBE_FILE]: probe });
  const [part] = selectionsIn(snapshot.project, PROBE_FILE);
  const problems = part
    ? viewProblems(snapshot, [part])
    : snapshot.project.problems.filter(({ file }) => file === PROBE_FILE);
  if (part && problems.length === 0) {
    const done = await collecting(problems, () =>
      withEngineFor(snapshot, part, (engine) => work(engine, part), use),
    );
    if (done !== undefined) return done;
  }
  const { problem } = faultOf(problems[0] as Problem, PROBE_FILE);
  throw new ProblemError(
    problem.file === PROBE_FILE ? { ...problem, file: undefined, line: undefined } : problem,
  );
}
