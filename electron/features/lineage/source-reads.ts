// Works out which steps read each source file, and how.
import type { Outdated } from "../../../shared/model/lineage.ts";
import type { Input, Project, Selection, Source, TableMap } from "../../../shared/model/project.ts";
import { usageOf } from "../../engine/compiler/usage.ts";
import { expressionsIn, inputsOf } from "../../inputs/project/meaning.ts";
import { reasonsForChange } from "../../orchestrator/cascade/reasons.ts";
import { remember } from "../../platform/concurrency.ts";
import type { ManifestReader } from "./manifest-reader.ts";

/** How source rows reach a map. Only a direct row is recorded as the origin of each CDM row that it makes. */
export type Way = "direct" | "grouped" | "joined";

export type Route = { stepId: string; map: TableMap; way: Way };

/** What today's mappings read of a source. */
export type SourceReading = {
  source: Source;
  files: string[];
  routes: Route[];
  columns: Set<string>;
  /** True while the source is what every published step read, so that stored row numbers still point at the right rows. */
  current: boolean;
};

export type SourceReads = {
  sources: SourceReading[];
  /** Every map, and every part of a view that one reads, with the routes of the rows that it selects. */
  selections: Map<Selection, Route[]>;
  outdated: Outdated[];
};

const wayOf = (selection: Selection, input: Input, way: Way): Way =>
  input === selection.input ? way : "joined";

/** Every map, and every part of a view that one reads, with the maps that its rows reach. */
export function routesIn({ steps, views }: Project): Map<Selection, Route[]> {
  const routes = new Map<Selection, Route[]>();
  const follow = (selection: Selection, route: Route): void => {
    const own = selection.sqlInput ? "joined" : selection.groupBy ? "grouped" : "direct";
    const way = route.way === "direct" ? own : route.way;
    const known = remember(routes, selection, () => []);
    if (known.some((other) => other.map === route.map && other.way === way)) return;
    known.push({ ...route, way });
    for (const input of inputsOf(selection)) {
      const parts = input.kind === "view" ? views.find(({ id }) => id === input.id)?.parts : [];
      for (const part of parts ?? []) follow(part, { ...route, way: wayOf(selection, input, way) });
    }
  };
  for (const { id, maps } of steps) for (const map of maps) follow(map, { stepId: id, map, way: "direct" });
  return routes;
}

/** Finds what today's mappings read, and which sources and steps have changed since the publish. */
export async function findSourceReads({ engine, outputs }: ManifestReader): Promise<SourceReads> {
  const { project, resolver, parser } = engine;
  const now = new Map(
    await Promise.all(
      project.steps.map(async ({ id, maps }) => [id, await resolver.fingerprintOf(maps)] as const),
    ),
  );
  const anyNow = Object.assign({}, ...now.values());
  const published = outputs.filter(({ stepFile }) => stepFile !== null);
  const isCurrent = (name: string): boolean => {
    const [content, settings] = [`source:${name}`, `settings:${name}`];
    const readers = published.filter(({ madeFrom }) => content in madeFrom);
    return (
      readers.length > 0 &&
      readers.every(
        ({ shape, madeFrom }) =>
          madeFrom[content] === anyNow[content] &&
          madeFrom[settings] === (now.get(shape.id)?.[settings] ?? madeFrom[settings]),
      )
    );
  };

  const selections = routesIn(project);
  await parser.prepare(expressionsIn([...selections.keys()]));
  const sources = new Map<string, SourceReading>();
  for (const [selection, routes] of selections) {
    for (const [input, columns] of usageOf(parser, selection)) {
      if (input.kind !== "source") continue;
      const source = resolver.settled(input.source);
      const files = (await resolver.filesOf(source)).map(({ name }) => name);
      const reading = remember(sources, source.name, (): SourceReading => {
        return { source, files, routes: [], columns: new Set(), current: isCurrent(source.name) };
      });
      reading.columns = reading.columns.union(columns);
      reading.routes.push(...routes.map((route) => ({ ...route, way: wayOf(selection, input, route.way) })));
    }
  }

  const outdated = [...new Set([...published.map(({ shape }) => shape.id), ...now.keys()])].map((stepId) => {
    const [then, today] = [published.find(({ shape }) => shape.id === stepId), now.get(stepId)];
    if (!then || !today) return { stepId, reasons: [then ? "it no longer exists" : "it has not run yet"] };
    return { stepId, reasons: reasonsForChange(then.madeFrom, today) };
  });
  return {
    sources: [...sources.values()],
    selections,
    outdated: outdated.filter(({ reasons }) => reasons.length > 0),
  };
}

/** For each file, the sources that include it. A glob and a plain name can both include one file. */
export function readingsByFile({ sources }: SourceReads): Map<string, SourceReading[]> {
  const byFile = new Map<string, SourceReading[]>();
  for (const reading of sources)
    for (const file of reading.files) remember(byFile, file, () => []).push(reading);
  return byFile;
}

/** The source's columns that the mappings read, in the file's order. */
export async function columnsRead(
  { engine }: ManifestReader,
  { source, columns }: SourceReading,
): Promise<string[]> {
  return (await engine.sources.header(source)).filter((name) => columns.has(name) && !name.startsWith("_"));
}
