import type { Source } from "../../shared/model/project.ts";
import type { Workbench } from "../platform/workbench.ts";
import type { SourceFile } from "./files.ts";
import { loadSource } from "./load.ts";

/**
 * A SELECT of `_file`, `_row` and `_line`, the physical line where each row starts. Any cached load serves.
 * `columns` are those that were loaded, which may have told the header from a title.
 */
export async function sourceLines(
  bench: Workbench,
  source: Source,
  files: SourceFile[],
  columns: string[] = [],
): Promise<string> {
  return (await loadSource(bench, source, files, columns)).lines;
}
