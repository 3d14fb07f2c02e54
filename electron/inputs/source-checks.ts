// Checks that what a mapping names is there, and that each entry under `sources:` matches a file.
import { stat } from "node:fs/promises";
import { type Problem, ProblemError } from "../../shared/model/problem.ts";
import type { Input, Project, Source, SourceDeclaration } from "../../shared/model/project.ts";
import { ifExists } from "../platform/files.ts";
import { didYouMean } from "../platform/near-match.ts";
import { collecting, faultAt } from "../platform/problems.ts";
import type { QueryContext } from "../platform/query-context.ts";
import type { InputResolver } from "./input-resolver.ts";
import { findFiles, type SourceFile } from "./sources/files.ts";
import { readHeader } from "./sources/header.ts";
import { covers, foldName, splitSheet } from "./sources/settings.ts";
import { visibleSheets } from "./sources/workbook/sheet-rows.ts";

type SourceInput = Input & { kind: "source" };

const sourceNames = async (resolver: InputResolver): Promise<string[]> =>
  (await resolver.listSources().catch(() => [])).map(({ name }) => name);

/** It names no step, so that it is reported once however many sources it affects. */
async function requireSourceFolder({ sourceFolder }: InputResolver): Promise<void> {
  const found = await ifExists(stat(sourceFolder));
  if (found?.isDirectory()) return;
  throw new ProblemError({
    code: "no_source_folder",
    message: `The source folder ${sourceFolder} ${found ? "is a file, not a folder" : "does not exist"}.`,
    remedy:
      "If it was moved, set 'source' in warren.yaml to where it is now. If it is on a drive or share, connect that.",
  });
}

/** Refuses an input unless each name in its `from` has a file and each file has a header, or it is optional. */
export async function requireFiles(
  context: QueryContext,
  resolver: InputResolver,
  project: Project,
  { source, optional, at }: SourceInput,
): Promise<void> {
  for (const pattern of source.patterns) {
    if ((await resolver.filesOf({ ...source, name: pattern, patterns: [pattern] })).length > 0) continue;
    await requireSourceFolder(resolver);
    if (optional) continue;
    const views = source.patterns.length === 1 ? project.views.map(({ id }) => id) : [];
    const hint = didYouMean(pattern, [...(await sourceNames(resolver)), ...views]);
    throw faultAt(
      at,
      "unknown_source",
      `There is no ${pattern} in ${resolver.sourceFolder}${source.patterns.length === 1 ? ", and no view of that name" : ""}.${hint}`,
      "Correct the name, or 'source' in warren.yaml. If the file may be absent, mark it 'optional: true'.",
    );
  }
  if (optional) return;
  for (const file of await resolver.filesOf(source)) {
    // No header at all is more often a failed export than an empty one.
    if (await mayHaveHeader(context, resolver.settled(source), file)) continue;
    const remedy = "Export it again, or mark it 'optional: true' if it may be empty.";
    throw faultAt(at, "empty_source", `${file.name} is empty: it has not even a header.`, remedy);
  }
}

/** A file that cannot be read counts as having one, since whatever reads it gives the cause. */
async function mayHaveHeader(context: QueryContext, source: Source, file: SourceFile): Promise<boolean> {
  return (await collecting([], () => readHeader(context, source, [file])))?.length !== 0;
}

/** The file may be in another environment only, as when one has a sample of the other's deliveries. */
async function matchesAFile(resolver: InputResolver, project: Project, name: string): Promise<boolean> {
  const { sheet } = splitSheet(foldName(name));
  for (const folder of new Set([
    resolver.sourceFolder,
    ...project.environments.map(({ source }) => source),
  ])) {
    for (const file of await findFiles(folder, name).catch(() => [])) {
      if (!sheet || (await visibleSheets(file).catch(() => [])).map(foldName).includes(sheet)) return true;
    }
  }
  return false;
}

/** `wanted` has the columns that the mappings use, by the name of their source. */
type Uses = { sources: Source[]; wanted: Map<string, Set<string>> };

async function requireColumns(
  context: QueryContext,
  resolver: InputResolver,
  { name, at, settings }: SourceDeclaration,
  { sources, wanted }: Uses,
): Promise<void> {
  const declared = Object.keys(settings.columns ?? {});
  if (declared.length === 0) return;
  const known = new Set<string>();
  let hasHeader = false;
  // The entry itself comes last, for files that no mapping reads.
  for (const source of [...sources, resolver.settled({ name, patterns: [name], settings: {} })]) {
    if (declared.every((column) => known.has(column))) return;
    const files = (await resolver.filesOf(source)).filter((file) => covers(name, file.name));
    if (files.length === 0) continue;
    const used = [...(wanted.get(source.name) ?? [])];
    const header = await collecting([], () =>
      readHeader(context, { ...source, optionalColumns: used }, files, used),
    );
    hasHeader ||= Boolean(header?.length);
    for (const column of [...used, ...(header ?? [])]) known.add(column);
  }
  const unknown = declared.find((column) => !known.has(column));
  if (!hasHeader || unknown === undefined) return;
  const message = `${name} has no column '${unknown}', and no mapping names one.${didYouMean(unknown, [...known])}`;
  throw faultAt(at, "unknown_column", message, "Correct the name under 'columns', or remove it.");
}

/** A misspelt name under `sources:` would leave a file to be read without its settings. */
export async function declarationProblems(
  context: QueryContext,
  resolver: InputResolver,
  project: Project,
  wanted: Uses["wanted"],
): Promise<Problem[]> {
  const { sources } = resolver.dependenciesOf([
    ...project.steps.flatMap(({ maps }) => maps),
    ...project.views.flatMap(({ parts }) => parts),
  ]);
  const distinct = [...new Map(sources.map((source) => [JSON.stringify(source), source])).values()];
  const patterns = sources.flatMap((source) => source.patterns);
  const excludeLists = project.environments.flatMap(({ privacy }) => privacy?.exclude?.name ?? []);
  const problems: Problem[] = [];
  const onlyPatients = project.patientColumns
    .filter(({ name }) => !project.sources.some((declared) => declared.name === name))
    .map(({ name, at }): SourceDeclaration => ({ name, at, settings: {} }));
  for (const declaration of [...project.sources, ...onlyPatients]) {
    const { name, at, table } = declaration;
    await collecting(problems, async () => {
      const isNamed =
        table ||
        patterns.some((pattern) => foldName(pattern) === foldName(name)) ||
        excludeLists.some((list) => covers(name, list));
      if (!isNamed && !(await matchesAFile(resolver, project, name))) {
        await requireSourceFolder(resolver);
        const hint = didYouMean(name, [...(await sourceNames(resolver)), ...patterns]);
        const message = `'${name}' under 'sources' matches no file in ${resolver.sourceFolder}, and no 'from'.${hint}`;
        throw faultAt(at, "unknown_source", message, "Correct the name, or remove the entry.");
      }
      await requireColumns(context, resolver, declaration, { sources: distinct, wanted });
    });
  }
  return problems;
}
