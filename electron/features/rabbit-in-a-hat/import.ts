import { stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { structuredPatch } from "diff";
import { plural } from "../../../shared/format.ts";
import type { CdmVersion } from "../../../shared/model/cdm.ts";
import { cdmDefinition } from "../../../shared/model/cdm-definition.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import type { Project } from "../../../shared/model/project.ts";
import { PROJECT_FILE } from "../../../shared/model/project-layout.ts";
import type { RiahImport, RiahPreview } from "../../../shared/model/riah.ts";
import { LIMITS } from "../../inputs/project/limits.ts";
import { loadProject } from "../../inputs/project/load.ts";
import { digestOf } from "../../platform/digest.ts";
import { hashFile } from "../../platform/file-digests.ts";
import { ifExists, remove, writeWhole } from "../../platform/files.ts";
import { ignorePaths } from "../../platform/git-ignore.ts";
import { isWithin, relativePath } from "../../platform/paths.ts";
import { createEmptyProject } from "../templates/create.ts";
import { type Draft, draftProject, namedVersion, versionFor } from "./draft.ts";
import { readLink, type SpecLink, writeLink } from "./link.ts";
import { isChange, type Outcome, outcomeOf } from "./outcome.ts";
import { findFile, readProjectFiles } from "./project-files.ts";
import { readSpec, type Spec } from "./spec.ts";
import { requireSpecFile, specTooLarge } from "./spec-file.ts";

export type ImportRequest = {
  folder: string;
  /** Left out, the linked spec is imported again. */
  spec?: string;
  /** For a project that has to be created. */
  source?: string;
  vocabulary?: string;
  /** The ids of steps and views that the operator deleted, and wants drafted again. */
  restore?: string[];
  /** The `token` of the preview that the operator confirmed. The import is refused if it would now differ. */
  token?: string;
};

async function createProject({ folder, source, vocabulary }: ImportRequest, cdm: CdmVersion): Promise<void> {
  await createEmptyProject({ folder, source: source ?? join(folder, "source"), vocabulary, cdm });
  if (!source) await ignorePaths(folder, ["source/"], { why: "The source files are patient data." });
}

function specWarnings(spec: Spec, cdm: CdmVersion): string[] {
  const drawnFor = spec.cdmName ? `is drawn for ${spec.cdmName}` : "names no CDM version";
  return [
    namedVersion(spec) !== cdm && `The spec ${drawnFor}, and the project uses CDM ${cdm}.`,
    spec.tableArrows.length === 0 && "The spec has no table maps yet.",
    spec.danglingReferences > 0 &&
      `The spec has ${plural(spec.danglingReferences, "unresolved reference")}. An arrow that lost an end is a to-do.`,
  ].filter((warning) => warning !== false);
}

/** What the operator should know about how the drafts sit among the project's own steps. */
function projectWarnings(project: Project, outcomes: Outcome[], drafts: Draft[]): string[] {
  const files = new Set(outcomes.map(({ file }) => file));
  const otherWriters = outcomes.flatMap(({ id, change }) => {
    const table = ["created", "restored"].includes(change) && drafts.find((draft) => draft.id === id)?.table;
    return project.steps
      .filter((step) => !files.has(step.file) && step.maps.some((map) => map.table === table))
      .map((step) => `The step ${step.id} writes ${table} too. Check that ${id} does not repeat its rows.`);
  });
  const faults = project.problems.filter(({ code, file }) => code !== "todo" && files.has(file ?? ""));
  return [...otherWriters, ...faults.map(({ message }) => message)];
}

function specPath(request: ImportRequest, link: SpecLink | null): string {
  if (request.spec) return resolve(request.spec);
  if (link) return resolve(request.folder, link.spec);
  throw new ProblemError({
    code: "no_spec",
    message: `${request.folder} is not linked to a Rabbit-in-a-Hat spec.`,
    remedy: "Name the file to import.",
  });
}

/** Works out what an import would do, and writes nothing. */
async function planImport(given: ImportRequest) {
  const request = { ...given, folder: resolve(given.folder) };
  const { folder } = request;
  const existing = (await ifExists(stat(join(folder, PROJECT_FILE)))) && (await loadProject(folder));
  const link = existing && (await readLink(folder));
  const path = specPath(request, link);
  await requireSpecFile(path);
  // Taken first, so that a save during the import shows as a change afterwards.
  const digest = await hashFile(path);
  const spec = await readSpec(path);
  const cdm = existing?.resolvedCdm ?? cdmDefinition(versionFor(spec));
  const { drafts, warnings } = draftProject(spec, cdm);
  const oversized = drafts.find(({ text }) => Buffer.byteLength(text) > LIMITS.projectFileBytes);
  if (oversized) throw specTooLarge(path, `${oversized.file} would be over 1 MiB`);

  const files = existing ? await readProjectFiles(folder) : [];
  const before = new Map(link?.drafts.map((draft) => [draft.id, draft]));
  const after = new Map(drafts.map((draft) => [draft.id, draft]));
  const outcomes = [...new Set([...after.keys(), ...before.keys()])].flatMap((id) =>
    outcomeOf(before.get(id), after.get(id), files, request.restore ?? []),
  );

  // Text that the loader could not decode would be written back garbled.
  const rewritten = new Set(outcomes.filter(isChange).map(({ file }) => file));
  const undecodable = existing?.problems.find(
    ({ code, file }) => code === "encoding" && rewritten.has(file ?? ""),
  );
  if (undecodable) throw new ProblemError(undecodable);

  const unknown = request.restore?.find(
    (id) => !outcomes.some((one) => one.id === id && one.change === "restored"),
  );
  if (unknown !== undefined) {
    throw new ProblemError({
      code: "nothing_to_restore",
      message: `'${unknown}' is not a step or view of the spec that was deleted from the project.`,
      remedy: "'warren import-riah --dry-run' lists those that are.",
    });
  }

  const inner = relativePath(folder, path);
  const linked = drafts.map(({ id, file, digest, text }) => ({
    id,
    file: findFile(files, before.get(id) ?? { id, file })?.file ?? file,
    digest,
    lines: text.split("\n"),
  }));
  const newLink: SpecLink = { format: 1, spec: inner, digest, ...cdm.settings, drafts: linked };
  if (link && link.spec !== inner) {
    warnings.push(`${basename(path)} takes the place of ${link.spec} as the project's spec.`);
  }
  if (existing && (request.source || request.vocabulary)) {
    warnings.push(`The project exists, so its source and vocabulary stay as ${PROJECT_FILE} has them.`);
  }
  return {
    request,
    isNew: !existing,
    path,
    spec,
    drafts,
    outcomes,
    link: newLink,
    warnings,
    token: digestOf(outcomes),
  };
}

type ImportPlan = Awaited<ReturnType<typeof planImport>>;

/** `project` is the project as it is after the import. */
function summarize(
  { request, isNew, spec, drafts, outcomes, link, warnings }: ImportPlan,
  project: Project,
): RiahImport {
  const todos = Map.groupBy(
    project.problems.filter(({ code }) => code === "todo"),
    ({ file }) => file,
  );
  const files = outcomes.map(({ id, file, change }) => ({
    id,
    file,
    change,
    todos: todos.get(file)?.length ?? 0,
  }));
  return {
    tableMaps: spec.tableArrows.length,
    arrows: spec.tableArrows.reduce((sum, map) => sum + map.arrows.length, 0),
    todos: files.reduce((sum, file) => sum + file.todos, 0),
    leftOverArrows: spec.leftOver,
    folder: request.folder,
    createdProject: isNew,
    cdm: link.cdm,
    files,
    conflicts: outcomes.flatMap(({ conflicts }) => conflicts),
    warnings: [...specWarnings(spec, link.cdm), ...warnings, ...projectWarnings(project, outcomes, drafts)],
  };
}

function diffOf({ file, before = "", after = "" }: Outcome): RiahPreview["diffs"][number] {
  const { hunks } = structuredPatch(file, file, before, after, "", "", { context: 2, stripTrailingCr: true });
  return { file, lines: hunks.flatMap(({ newStart, lines }) => [`@@ line ${newStart}`, ...lines]) };
}

/** What an import would change, with nothing written. Null where there is no project yet, and so nothing to merge. */
export async function previewImport(request: ImportRequest): Promise<RiahPreview | null> {
  const plan = await planImport(request);
  if (plan.isNew) return null;
  const changes = plan.outcomes.filter(isChange);
  const texts = Object.fromEntries(changes.map(({ file, after }) => [file, after ?? null]));
  const project = await loadProject(plan.request.folder, texts);
  return { ...summarize(plan, project), diffs: changes.map(diffOf), token: plan.token };
}

/** Drafts steps from a spec and merges them into a project, which is created if need be. */
export async function importSpec(given: ImportRequest): Promise<RiahImport> {
  const plan = await planImport(given);
  const { request, link } = plan;
  const { folder } = request;
  if (request.token && request.token !== plan.token) {
    throw new ProblemError({
      code: "import_changed",
      message: "The spec or a step changed after the changes were shown, so nothing was imported.",
      remedy: "Look at the changes again.",
    });
  }
  if (plan.isNew) await createProject(request, link.cdm);
  if (isWithin(plan.path, folder)) {
    await ignorePaths(folder, [link.spec], {
      why: "A Rabbit-in-a-Hat spec holds values scanned from the source.",
    });
  }
  for (const { file, after } of plan.outcomes.filter(isChange)) {
    await (after === undefined ? remove(join(folder, file)) : writeWhole(join(folder, file), after));
  }
  // The link goes last. An import that is cut short before this merges again to the same files.
  await writeLink(folder, link);
  return summarize(plan, await loadProject(folder));
}
