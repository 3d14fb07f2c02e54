// Works out which settings apply to each file of a source.
import { posix } from "node:path";
import type { Delta, ReadSettings, Source } from "../../../shared/model/project.ts";
import { refusal } from "./refusals.ts";
import type { SourceFile } from "./source-file.ts";

export const foldName = (name: string): string => name.normalize().toLowerCase();
export const isGlob = (pattern: string): boolean => /[*?[{]/.test(pattern);

/** Whether a name under `sources:` covers a file. Sheets are compared only if both name one. */
export function covers(pattern: string, fileName: string): boolean {
  const [glob, { file, sheet }] = [splitSheet(foldName(pattern)), splitSheet(foldName(fileName))];
  if (glob.sheet && sheet && glob.sheet !== sheet) return false;
  return file === glob.file || (isGlob(glob.file) && posix.matchesGlob(file, glob.file));
}

/** Splits `book.xlsx#Labs` into the workbook and its sheet. */
export function splitSheet(name: string): { file: string; sheet?: string } {
  const [, file = name, sheet] = /^(.*?\.xls[xm])#(.+)$/i.exec(name) ?? [];
  return { file, sheet };
}

/** Whether some file could match both patterns. It errs towards yes. */
export function mayOverlap(one: string, other: string): boolean {
  if (covers(one, other) || covers(other, one)) return true;
  if (!isGlob(one) || !isGlob(other)) return false;
  const [a, b] = [one, other].map((glob) => foldName(glob).replace(/[*?[{].*/, "")) as [string, string];
  return a.startsWith(b) || b.startsWith(a);
}

function overlay(under: ReadSettings, over: ReadSettings): ReadSettings {
  const names = Object.keys({ ...under.columns, ...over.columns });
  const columns = names.map((name) => [name, { ...under.columns?.[name], ...over.columns?.[name] }]);
  return { ...under, ...over, ...(names.length > 0 && { columns: Object.fromEntries(columns) }) };
}

/** The entries of `sources:` that cover a file, the most specific last. */
export function applyingTo<Entry extends { name: string }>(entries: Entry[], fileName: string): Entry[] {
  const specificity = (name: string): number =>
    (isGlob(name) ? 0 : 2) + Number(splitSheet(name).sheet !== undefined);
  return entries
    .filter(({ name }) => covers(name, fileName))
    .sort((a, b) => specificity(a.name) - specificity(b.name));
}

/** A file's own settings. The most specific wins: beside `from`, then its name, then a glob, then the environment. */
export function settingsOf({ settings, inherited }: Source, fileName: string): ReadSettings {
  const declared = applyingTo(inherited?.declared ?? [], fileName);
  return [...declared.map((entry) => entry.settings), settings].reduce(overlay, inherited?.environment ?? {});
}

/** The delta that a source's files make up, if they do. */
export function deltaOf(source: Source, files: SourceFile[]): Delta | undefined {
  const deltas = files.map(({ name }) => settingsOf(source, name).delta);
  const odd = files.find((_, index) => JSON.stringify(deltas[index]) !== JSON.stringify(deltas[0]));
  if (!odd) return deltas[0];
  const what = `and ${files[0]?.name} are read as one source, but do not have the same \`delta\`.`;
  throw refusal(odd, "delta_settings", what, "Declare it once, for a glob that matches every delivery.");
}

/** Adds what parsing has found. Typed numbers are stored with a decimal point, whatever is declared. */
export function withFindings(
  settings: ReadSettings,
  { delimiter, typed = [] }: { delimiter?: string; typed?: string[] },
): ReadSettings {
  const columns = Object.fromEntries(typed.map((name) => [name, { decimal: "point" as const }]));
  return overlay(settings, { delimiter, columns });
}
