import { appendFile, readFile, stat } from "node:fs/promises";
import { basename, join, relative, resolve, sep } from "node:path";
import { plural } from "../../../shared/format.ts";
import type { CdmVersion } from "../../../shared/model/cdm.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import type { Project } from "../../../shared/model/project.ts";
import type { RiahConflict, RiahFile, RiahImport } from "../../../shared/model/riah.ts";
import { LIMITS } from "../../inputs/project/limits.ts";
import { loadProject } from "../../inputs/project/load.ts";
import { PROJECT_FILE } from "../../inputs/project/project-file.ts";
import { YamlNode } from "../../inputs/project/yaml-node.ts";
import { hashFile } from "../../platform/file-digests.ts";
import { ifExists, remove, writeWhole } from "../../platform/files.ts";
import { isWithin } from "../../platform/paths.ts";
import { createEmptyProject } from "../templates/create.ts";
import { type Draft, draftProject, namedVersion, versionFor } from "./draft.ts";
import { type LinkedDraft, readLink, type SpecLink, writeLink } from "./link.ts";
import { mergeDraft } from "./merge.ts";
import { findFile, type ProjectFile, readProjectFiles } from "./project-files.ts";
import { readSpec, type Spec } from "./spec.ts";
import { requireSpecFile, specTooLarge } from "./spec-file.ts";

export type ImportRequest = {
  folder: string;
  /** Left out, the linked spec is imported again. */
  spec?: string;
  /** For a project that has to be created. */
  source?: string;
  vocabulary?: string;
};

/** What is to become of one file. Null text removes it. */
type Outcome = Omit<RiahFile, "todos"> & { text?: string | null; conflicts: RiahConflict[] };

function outcomeOf(was: LinkedDraft | undefined, will: Draft | undefined, files: ProjectFile[]): Outcome[] {
  const draft = was ?? will;
  if (!draft) return [];
  const mine = findFile(files, draft);
  const { id, file } = mine ?? draft;
  if (!mine) {
    if (!will || was?.digest === will.digest) return [];
    if (!was) return [{ id, file, change: "created", text: will.text, conflicts: [] }];
    const conflict = { file, place: "the whole file", yours: null, spec: "the file, with changes" };
    return [{ id, file, change: "removed", conflicts: [conflict] }];
  }
  const base = was?.lines.join("\n");
  if (base === will?.text) return [{ id, file, change: "unchanged", conflicts: [] }];
  // A file that does not parse cannot be merged; this names its line before anything is written.
  YamlNode.parse(file, mine.text).plain();
  const merged = mergeDraft(mine.text, base, will?.text);
  const conflicts = merged.conflicts.map((conflict) => ({ file, ...conflict }));
  if (merged.text === mine.text) return [{ id, file, change: "unchanged", conflicts }];
  return [{ id, file, change: merged.text ? "updated" : "removed", text: merged.text ?? null, conflicts }];
}

async function keepOutOfGit(folder: string, path: string, why: string): Promise<void> {
  const file = join(folder, ".gitignore");
  const before = (await ifExists(readFile(file, "utf8"))) ?? "";
  const line = `/${path.replace(/[\\*?[\]]/g, "\\$&")}`;
  if (before.split(/\r?\n/).includes(line)) return;
  await appendFile(file, `${/[^\n]$/.test(before) ? "\n" : ""}# ${why}\n${line}\n`);
}

async function createProject({ folder, source, vocabulary }: ImportRequest, cdm: CdmVersion): Promise<void> {
  await createEmptyProject({ folder, source: source ?? join(folder, "source"), vocabulary, cdm });
  if (!source) await keepOutOfGit(folder, "source/", "The source files are patient data.");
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
  const rivals = outcomes.flatMap(({ id, change }) => {
    const table = change === "created" && drafts.find((draft) => draft.id === id)?.table;
    return project.steps
      .filter((step) => !files.has(step.file) && step.maps.some((map) => map.table === table))
      .map((step) => `The step ${step.id} writes ${table} too. Check that ${id} does not repeat its rows.`);
  });
  const faults = project.problems.filter(({ code, file }) => code !== "todo" && files.has(file ?? ""));
  return [...rivals, ...faults.map(({ message }) => message)];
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

/** Drafts steps from a spec and merges them into a project, which is created if need be. */
export async function importSpec(given: ImportRequest): Promise<RiahImport> {
  const request = { ...given, folder: resolve(given.folder) };
  const { folder } = request;
  const existing = (await ifExists(stat(join(folder, PROJECT_FILE)))) && (await loadProject(folder));
  const link = existing && (await readLink(folder));
  const path = specPath(request, link);
  await requireSpecFile(path);
  // Taken first, so that a save during the import shows as a change afterwards.
  const digest = await hashFile(path);
  const spec = await readSpec(path);
  const cdm = existing?.cdm ?? versionFor(spec);
  const { drafts, warnings } = draftProject(spec, cdm);
  const oversized = drafts.find(({ text }) => Buffer.byteLength(text) > LIMITS.projectFileBytes);
  if (oversized) throw specTooLarge(path, `${oversized.file} would be over 1 MiB`);

  const files = existing ? await readProjectFiles(folder) : [];
  const before = new Map(link?.drafts.map((draft) => [draft.id, draft]));
  const after = new Map(drafts.map((draft) => [draft.id, draft]));
  const outcomes = [...new Set([...after.keys(), ...before.keys()])].flatMap((id) =>
    outcomeOf(before.get(id), after.get(id), files),
  );

  // Text that the loader could not decode would be written back garbled.
  const rewritten = new Set(outcomes.filter(({ text }) => text).map(({ file }) => file));
  const garbled = existing?.problems.find(
    ({ code, file }) => code === "encoding" && rewritten.has(file ?? ""),
  );
  if (garbled) throw new ProblemError(garbled);

  if (!existing) await createProject(request, cdm);
  const inner = relative(folder, path).replaceAll(sep, "/");
  if (isWithin(path, folder)) {
    await keepOutOfGit(folder, inner, "A Rabbit-in-a-Hat spec holds values scanned from the source.");
  }
  for (const { file, text } of outcomes) {
    if (text === null) await remove(join(folder, file));
    else if (text) await writeWhole(join(folder, file), text);
  }
  // The link goes last. An import that is cut short before this merges again to the same files.
  const linked = drafts.map(({ id, file, digest, text }) => ({
    id,
    file: findFile(files, before.get(id) ?? { id, file })?.file ?? file,
    digest,
    lines: text.split("\n"),
  }));
  await writeLink(folder, { format: 1, spec: inner, digest, cdm, drafts: linked });

  const project = await loadProject(folder);
  const todos = Map.groupBy(
    project.problems.filter(({ code }) => code === "todo"),
    ({ file }) => file,
  );
  const written = outcomes.map(({ id, file, change }) => ({
    id,
    file,
    change,
    todos: todos.get(file)?.length ?? 0,
  }));
  if (link && link.spec !== inner) {
    warnings.push(`${basename(path)} takes the place of ${link.spec} as the project's spec.`);
  }
  if (existing && (request.source || request.vocabulary)) {
    warnings.push(`The project exists, so its source and vocabulary stay as ${PROJECT_FILE} has them.`);
  }
  return {
    tableMaps: spec.tableArrows.length,
    arrows: spec.tableArrows.reduce((sum, map) => sum + map.arrows.length, 0),
    todos: written.reduce((sum, file) => sum + file.todos, 0),
    leftOverArrows: spec.leftOver,
    folder,
    createdProject: !existing,
    cdm,
    files: written,
    conflicts: outcomes.flatMap(({ conflicts }) => conflicts),
    warnings: [...specWarnings(spec, cdm), ...warnings, ...projectWarnings(project, outcomes, drafts)],
  };
}
