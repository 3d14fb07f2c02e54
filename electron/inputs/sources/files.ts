import { posix } from "node:path";
import { ProblemError } from "../../../shared/model/problem.ts";
import type { Source } from "../../../shared/model/project.ts";
import { listEntries } from "../../platform/folder-entries.ts";
import { isWithin, realPlace } from "../../platform/paths.ts";
import { READERS } from "./readers/index.ts";
import { foldName, isGlob, splitSheet } from "./settings.ts";
import type { SourceFile } from "./source-file.ts";

export type { SourceFile };

type Entry = SourceFile & { base: string; kind: "file" | "folder" | "linked folder" | "other" };

/** Hidden files, and the lock files that spreadsheets leave beside an open file. */
const IGNORED_NAMES = /^(\.|~\$|__MACOSX$)/;

export const isDataFile = (name: string): boolean => READERS.some(({ fileNames }) => fileNames.test(name));

const sheetOf = (file: SourceFile, sheet: string): SourceFile => ({ ...file, name: `${file.name}#${sheet}` });
const byName = (a: SourceFile, b: SourceFile): number => (a.name < b.name ? -1 : Number(a.name > b.name));

async function entriesIn(folder: SourceFile): Promise<Entry[]> {
  return (await listEntries(folder.path)).map(({ name: base, path, kind, isLink }) => ({
    name: folder.name ? `${folder.name}/${base}` : base,
    path,
    base,
    kind: kind === "folder" && isLink ? "linked folder" : kind,
  }));
}

/** Node's own matcher takes no notice of case on some systems only, so both sides are folded first. */
function matching(entries: Entry[], segment: string): Entry[] {
  const exact = entries.filter((entry) => entry.base === segment);
  if (exact.length > 0) return exact;
  const alike = entries.filter((entry) => foldName(entry.base) === foldName(segment));
  if (alike.length > 0 || !isGlob(segment)) return alike.sort(byName).slice(0, 1);
  return entries.filter(
    (entry) => !IGNORED_NAMES.test(entry.base) && posix.matchesGlob(foldName(entry.base), foldName(segment)),
  );
}

/** Names are matched against folder listings, which never hold `..`, so only a link can lead outside. */
async function walk(folder: SourceFile, segments: string[]): Promise<SourceFile[]> {
  const [segment, ...rest] = segments;
  if (segment === undefined) return [];
  const entries = await entriesIn(folder);
  if (segment === "**") {
    const inner = entries.filter((entry) => entry.kind === "folder" && !IGNORED_NAMES.test(entry.base));
    const here = walk(folder, rest.length > 0 ? rest : ["*"]);
    return (await Promise.all([here, ...inner.map((entry) => walk(entry, segments))])).flat();
  }
  const wantsFile = rest.length === 0;
  const matches = matching(
    entries.filter(({ kind }) => kind !== "other" && (kind === "file") === wantsFile),
    segment,
  );
  if (wantsFile) return matches.map(({ name, path }) => ({ name, path }));
  return (await Promise.all(matches.map((entry) => walk(entry, rest)))).flat();
}

async function leadingOutside(folder: string, files: SourceFile[]): Promise<SourceFile[]> {
  if (files.length === 0) return [];
  const root = await realPlace(folder);
  const places = await Promise.all(files.map(({ path }) => realPlace(path)));
  return files.filter((_, index) => !isWithin(places[index] as string, root));
}

/** The files that one name or glob matches. */
export async function findFiles(folder: string, pattern: string): Promise<SourceFile[]> {
  const { file, sheet } = splitSheet(pattern);
  const segments = file.split(/[/\\]/).filter((segment) => segment !== ".");
  const files = await walk({ name: "", path: folder }, segments);
  return sheet ? files.map((workbook) => sheetOf(workbook, sheet)) : files;
}

/** The files that a source names, each once, sorted by name. */
export async function findSourceFiles(folder: string, source: Source): Promise<SourceFile[]> {
  const found = await Promise.all(source.patterns.map((pattern) => findFiles(folder, pattern)));
  const files = [...new Map(found.flat().map((file) => [file.name, file])).values()].sort(byName);
  const [linked] = await leadingOutside(folder, files);
  if (!linked) return files;
  throw new ProblemError({
    code: "source_outside",
    message: `${linked.name} is a link that leads outside the source folder.`,
    remedy: "Copy the file in, or set 'source' in warren.yaml to the folder where it lies.",
    file: linked.name,
  });
}

/** Every data file in the folder and below it. */
export async function listSourceFolder(folder: string): Promise<SourceFile[]> {
  const files = await walk({ name: "", path: folder }, ["**"]);
  const outside = new Set(await leadingOutside(folder, files));
  return files.filter((file) => isDataFile(file.name) && !outside.has(file)).sort(byName);
}

/** All that `from` can name in the folder: each data file, or each of its sheets if it has several. */
export async function listSourceTables(folder: string): Promise<SourceFile[]> {
  const tables: SourceFile[] = [];
  for (const file of await listSourceFolder(folder)) {
    const reader = READERS.find(({ fileNames }) => fileNames.test(file.name));
    // A damaged file is still listed. Reading it says what is wrong.
    const sheets = (await reader?.sheets?.(file).catch(() => [])) ?? [];
    tables.push(...(sheets.length > 1 ? sheets.map((sheet) => sheetOf(file, sheet)) : [file]));
  }
  return tables;
}
