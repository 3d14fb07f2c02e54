import type { Source } from "../../../shared/model/project.ts";
import { remember } from "../../platform/concurrency.ts";
import { fileSignature } from "../../platform/file-digests.ts";
import { didYouMean } from "../../platform/near-match.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { literal } from "../../platform/sql.ts";
import { type KnownLayout, readerFor } from "./readers/index.ts";
import { LIMITS, refusal, tooManyColumns } from "./refusals.ts";
import { settingsOf } from "./settings.ts";
import type { SourceFile } from "./source-file.ts";

/** All that decides how a file's bytes become rows. `names` are what mappings call its columns, in order. */
export type Layout = KnownLayout & { names: string[] };

const BUILT_IN = ["_n", "_k", "_file", "_row", "_key", "_line"];

/** A heading that is repeated, or is a built-in's name, is numbered; a missing one is named for its place. */
function distinctNames(headings: string[]): string[] {
  const uses = Map.groupBy([...BUILT_IN, ...headings], (heading) => heading);
  const taken = new Set(uses.keys());
  const numbers = new Map<string, number>();
  return headings.map((heading, index) => {
    if (heading && uses.get(heading)?.length === 1) return heading;
    const stem = heading || "column";
    let number = heading ? (numbers.get(stem) ?? 1) : index + 1;
    while (taken.has(`${stem}_${number}`)) number++;
    numbers.set(stem, number);
    taken.add(`${stem}_${number}`);
    return `${stem}_${number}`;
  });
}

const layouts = new WeakMap<QueryContext, Map<string, Promise<Layout>>>();

/** Validation and loading both ask for it, so it is remembered for as long as the file stays as it is. */
export async function readLayout(
  context: QueryContext,
  source: Source,
  file: SourceFile,
  wanted: string[],
): Promise<Layout> {
  if (!layouts.has(context)) layouts.set(context, new Map());
  const key = JSON.stringify([file, await fileSignature(file.path), settingsOf(source, file.name), wanted]);
  const known = layouts.get(context) as Map<string, Promise<Layout>>;
  return remember(known, key, () =>
    findLayout(context, source, file, wanted).catch((error) => {
      known.delete(key);
      throw error;
    }),
  );
}

async function findLayout(
  context: QueryContext,
  source: Source,
  file: SourceFile,
  wanted: string[],
): Promise<Layout> {
  const reader = await readerFor(file);
  const found = (await reader.readLayout(
    context,
    file,
    settingsOf(source, file.name),
    wanted,
  )) as KnownLayout;
  if (found.headings.length > LIMITS.columns) throw tooManyColumns(file);
  const names = distinctNames(found.headings);
  const twice = wanted.find(
    (name) => !BUILT_IN.includes(name) && found.headings.includes(name) && !names.includes(name),
  );
  if (twice) {
    const choices = names.filter((_, index) => found.headings[index] === twice).map(literal);
    const remedy = `Rename one in the file, or say which is meant: they are ${choices.join(" and ")}.`;
    throw refusal(file, "source_column", `has more than one column named '${twice}'.`, remedy, {
      column: twice,
    });
  }
  return { ...found, names };
}

/** Where each of the columns lies in the file. */
export function columnPlaces(file: SourceFile, { names }: Layout, columns: string[]): number[] {
  return columns.map((column) => {
    if (names.includes(column)) return names.indexOf(column);
    const what = `has no column '${column}'.${didYouMean(column, names)}`;
    const remedy =
      "Every file of a source needs the columns that the mappings use. Add it, or leave the file out.";
    throw refusal(file, "source_column", what, remedy, { column });
  });
}

/**
 * The columns of a source: those of any of its files, in lower case. `wanted` are those that the mappings use,
 * which help to tell the header from a title. One that only some of the files have is refused,
 * unless it is optional.
 */
export async function readHeader(
  context: QueryContext,
  source: Source,
  files: SourceFile[],
  wanted: string[] = [],
): Promise<string[]> {
  const found = new Map<SourceFile, Layout>();
  for (const file of files) found.set(file, await readLayout(context, source, file, wanted));
  const names = new Set([...found.values()].flatMap((layout) => layout.names));
  const used = wanted.filter((name) => names.has(name) && !source.optionalColumns?.includes(name));
  for (const [file, layout] of found) if (layout.names.length > 0) columnPlaces(file, layout, used);
  return [...names];
}
