import { stat } from "node:fs/promises";
import { basename } from "node:path/posix";
import { tablesOf } from "../../../shared/model/by-domain.ts";
import type { Outline, OutlineFile, Todo } from "../../../shared/model/design.ts";
import { inputName, type Project, type Selection, type TableMap } from "../../../shared/model/project.ts";
import type { InputResolver } from "../../inputs/input-resolver.ts";
import { type Drafts, filesIn } from "../../inputs/project/load.ts";
import { ifExists } from "../../platform/files.ts";
import { collecting } from "../../platform/problems.ts";
import { outlineMacros } from "./macro-files.ts";

export const isTableMap = (selection: Selection): selection is TableMap => "table" in selection;

/** A step's maps, or a view's parts. There are none if the file cannot be understood. */
export function selectionsIn({ steps, views }: Project, file: string): Selection[] {
  return (
    steps.find((step) => step.file === file)?.maps ?? views.find((view) => view.file === file)?.parts ?? []
  );
}

function todosOf(selection: Selection, position: number): Todo[] {
  const { input, at, todos, columns } = selection;
  const from = inputName(input);
  const place = {
    file: at.file,
    position,
    target: isTableMap(selection) ? `${from} → ${selection.table}` : from,
  };
  return [
    ...todos.map((text) => ({ ...place, field: null, text })),
    ...columns
      .toSorted((a, b) => a.at.line - b.at.line)
      .flatMap((column) =>
        column.kind === "todo" ? { ...place, field: column.name, text: column.text } : [],
      ),
  ];
}

export async function outlineOf(project: Project, resolver: InputResolver, drafts: Drafts): Promise<Outline> {
  const faults = Map.groupBy(
    project.problems.filter(({ code }) => code !== "todo"),
    ({ file }) => file,
  );
  const listed = (kind: OutlineFile["kind"], entries: { file: string; id: string }[]): OutlineFile[] =>
    entries.map(({ file, id }) => ({ file, id, kind, faults: faults.get(file)?.length ?? 0 }));
  const named = async (kind: "macro" | "test"): Promise<OutlineFile[]> => {
    const found = await filesIn(project.folder, `${kind}s`, drafts);
    return listed(
      kind,
      found.map((file) => ({ file, id: basename(file) })),
    );
  };
  const files = [
    ...listed("step", project.steps),
    ...listed("view", project.views),
    ...(await named("macro")),
    ...(await named("test")),
  ];
  // A project may be designed before its source folder exists.
  const sources = (await collecting([], () => resolver.listSources())) ?? [];
  const storing = project.steps.flatMap(({ maps }) => maps).filter(({ indexKey }) => indexKey);
  return {
    files,
    sourceFolder: resolver.sourceFolder,
    sources: await Promise.all(
      sources.map(async ({ name, path }) => ({ name, bytes: (await ifExists(stat(path)))?.size ?? 0 })),
    ),
    todos: files.flatMap(({ file }) => selectionsIn(project, file).flatMap(todosOf)),
    indexed: [...new Set(storing.flatMap(tablesOf))],
    writers: project.steps.flatMap(({ file, maps }) =>
      maps.flatMap((map, position) =>
        tablesOf(map).map((table) => ({ file, position, table, stable: Boolean(map.stableKey) })),
      ),
    ),
    params: Object.keys(project.params),
    macros: await outlineMacros(project.folder, drafts),
  };
}
