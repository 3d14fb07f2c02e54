import { readFile, realpath, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { ProblemError } from "../../../shared/model/problem.ts";
import type { CodeMap, Source } from "../../../shared/model/project.ts";
import { ifExists } from "../../platform/files.ts";
import { isWithin, realPlace } from "../../platform/paths.ts";
import type { QueryContext } from "../../platform/query-context.ts";
import { refuseConflictMarkers } from "../project/conflict-markers.ts";
import type { SourceFile } from "../sources/files.ts";
import { readHeader } from "../sources/header.ts";
import { type LoadedSource, loadSource } from "../sources/load.ts";
import { KNOWN_COLUMNS, type Layout, layoutOf } from "./code-map-layouts.ts";

export type CodeMapFile = { source: Source; file: SourceFile; layout: Layout };

export function codeMapError(
  file: string,
  what: string,
  remedy: string,
  place: { line?: number; column?: string; value?: string } = {},
): ProblemError {
  const message = `The code map ${file}${place.line ? `, line ${place.line},` : ""} ${what}`;
  return new ProblemError({ code: "bad_code_map", message, remedy, file, ...place });
}

/** A step may come from a colleague, so its code map must be inside the project, also after following symbolic links. */
export async function codeMapPath(projectFolder: string, file: string): Promise<string> {
  const path = await realPlace(resolve(projectFolder, file));
  if (isWithin(path, await realpath(projectFolder))) return path;
  throw codeMapError(
    file,
    "is outside the project.",
    "Keep it in the project, as code-maps/labs.csv for example.",
  );
}

export async function openCodeMap(
  context: QueryContext,
  projectFolder: string,
  codeMap: CodeMap,
): Promise<CodeMapFile> {
  const { file, encoding } = codeMap;
  const path = await codeMapPath(projectFolder, file);
  if (!(await ifExists(stat(path)))?.isFile()) {
    throw codeMapError(
      file,
      "does not exist.",
      "Give `code_map` the path of a file, relative to the project.",
    );
  }
  const source = { name: file, patterns: [file], settings: encoding ? { encoding } : {} };
  const header = await readHeader(context, source, [{ name: file, path }], KNOWN_COLUMNS);
  const layout = layoutOf(header);
  const renamed = layout?.status ? undefined : header.find((name) => /^(mapping)?[ _.-]?status$/.test(name));
  if (layout && renamed) {
    const what = `has a column '${renamed}', so not all of its rows may be approved.`;
    throw codeMapError(file, what, "Name the column mappingStatus, or remove it to make every row count.");
  }
  const isDate = (name: string): boolean =>
    !KNOWN_COLUMNS.includes(name) && /^valid[ _.-]?(start|end|from|to|until)/.test(name);
  const dates = layout?.validStart && layout.validEnd ? undefined : header.find(isDate);
  if (layout && dates) {
    const what = `has a column '${dates}', so not all of its rows may apply on every date.`;
    throw codeMapError(
      file,
      what,
      "In a source_to_concept_map, name such columns valid_start_date and valid_end_date. Or remove them.",
    );
  }
  if (layout) return { source, file: { name: file, path }, layout };
  throw codeMapError(
    file,
    "is not a Usagi save, a Usagi review export, a source_to_concept_map or a custom mapping.",
    "Its header needs sourceCode with conceptId or targetConceptId, or source_code or concept_code with target_concept_id.",
  );
}

/** Loads columns of a code map. A row with the wrong number of fields may hide a mapping, so it is an error. */
export async function loadCodeMap(
  context: QueryContext,
  { source, file }: Omit<CodeMapFile, "layout">,
  columns: string[],
): Promise<LoadedSource> {
  const loaded = await loadSource(context, source, [file], columns);
  if (loaded.malformed.count === 0) return loaded;
  refuseConflictMarkers(file.name, await readFile(file.path, "utf8"));
  const { line, reason } = await context.db.one<{ line: number; reason: string }>(
    `SELECT _line AS line, reason FROM (${loaded.malformed.sql}) ORDER BY line LIMIT 1`,
  );
  throw codeMapError(source.name, `${reason}.`, "Correct the line, or save the file again.", {
    line,
  });
}
