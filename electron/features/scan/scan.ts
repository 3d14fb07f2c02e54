import { type Problem, ProblemError } from "../../../shared/model/problem.ts";
import type { Source } from "../../../shared/model/project.ts";
import type { Scan, ScannedColumn } from "../../../shared/model/scan.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { expressionsIn } from "../../inputs/project/meaning.ts";
import { loadSource } from "../../inputs/sources/load.ts";
import { DATE, profileSource, SHOWN_CHARACTERS, type SourceProfile } from "../../inputs/sources/profile.ts";
import { collecting } from "../../platform/problems.ts";
import { identifier, literal } from "../../platform/sql.ts";
import { ColumnSources } from "../lineage/column-sources.ts";
import { identifierFinder } from "./identifiers.ts";
import { Links, OWN_ROW, type Profiled } from "./links.ts";

const MOST_VALUES = 100;
/** This many files whose names differ only in their digits are one source. Such names are often patients' ids. */
const FILES_IN_A_SERIES = 10;

const isDate = (text: string): boolean => new RegExp(DATE, "i").test(text);

type Listed = Source & { mapped: boolean };

/** The sources that the mappings read, the declared tables and deltas, and then every other data file in the source folder. */
async function listSources({ project, resolver }: Engine, problems: Problem[]): Promise<Listed[]> {
  const selections = [
    ...project.steps.flatMap(({ maps }) => maps),
    ...project.views.flatMap(({ parts }) => parts),
  ];
  const declared = project.sources
    .filter(({ table, settings }) => table || settings.delta)
    .map(({ name }) => resolver.settled({ name, patterns: [name], settings: {} }));
  const mapped = [
    ...new Map(
      [...declared, ...resolver.dependenciesOf(selections).sources].map((one) => [one.name, one]),
    ).values(),
  ];
  const read = await Promise.all(
    mapped.map((source) => collecting(problems, () => resolver.filesOf(source))),
  );
  const readNames = new Set(read.flatMap((files) => files?.map(({ name }) => name) ?? []));
  const unread = (await resolver.listSources())
    .map(({ name }) => name)
    .filter((name) => !readNames.has(name));
  const others = [...Map.groupBy(unread, (name) => name.replace(/\d+/g, "*"))].flatMap(([name, patterns]) =>
    patterns.length >= FILES_IN_A_SERIES
      ? [{ name, patterns }]
      : patterns.map((one) => ({ name: one, patterns: [one] })),
  );
  return [
    ...mapped.filter((_, position) => read[position]?.length).map((source) => ({ ...source, mapped: true })),
    ...others.map((source) => ({ ...resolver.settled({ ...source, settings: {} }), mapped: false })),
  ].sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** The first line of a letter, or of a file with no header, is a patient's data rather than columns' names. */
function seemsNoTable({ name }: Source, { rows, malformed, columns }: SourceProfile): boolean {
  const isProse = malformed > rows || (columns.length === 1 && /\.txt$/i.test(name));
  return isProse || columns.some((column) => isDate(column.name) || /^\d{5}/.test(column.name));
}

async function profile({ context, resolver }: Engine, { mapped, ...source }: Listed): Promise<Profiled> {
  const files = await resolver.filesOf(source);
  const found = await profileSource(context, source, files, undefined, MOST_VALUES);
  const names = found.columns.map(({ name }) => name);
  if (!mapped && seemsNoTable(source, found)) {
    const message = `${source.name} does not seem to be a table with a header row, so it was not scanned.`;
    throw new ProblemError({
      code: "no_header",
      message,
      remedy: "If it is one, read it in a step or view.",
    });
  }
  const { sql } = await loadSource(context, source, files, names);
  return { ...found, name: source.name, files: files.length, sql };
}

/** Those of some values that enough people have, by each of `people`, which is SQL for whose a row is. */
async function sharedByPeople(
  { context }: Engine,
  { sql }: Profiled,
  column: string,
  values: string[],
  people: string[],
  smallest: number,
): Promise<string[]> {
  if (people.length === 0 || values.length === 0) return values;
  const found = await context.db.all<{ value: string }>(`
    SELECT left(${identifier(column)}, ${SHOWN_CHARACTERS}) AS value FROM ${sql} AS ${OWN_ROW} GROUP BY ${identifier(column)}
    HAVING left(${identifier(column)}, ${SHOWN_CHARACTERS}) IN (${values.map(literal)})
      AND least(${people.map((person) => `count(DISTINCT ${person})`)}) >= ${smallest}`);
  return found.map(({ value }) => value);
}

async function scanColumns(
  engine: Engine,
  source: Profiled,
  links: Links,
  smallest: number,
): Promise<ScannedColumn[]> {
  const people = links.peopleOf(source);
  const scanned: ScannedColumn[] = [];
  for (const column of source.columns) {
    const { name, type, longest, filled, distinct, frequent } = column;
    const isIdentifier = links.isIdentifier(source, column);
    const common = isIdentifier
      ? []
      : frequent.filter(({ value, count }) => count >= smallest && !isDate(value));
    const shared = await sharedByPeople(
      engine,
      source,
      name,
      common.map(({ value }) => value),
      people,
      smallest,
    );
    const values = common.filter(({ value }) => shared.includes(value));
    scanned.push({ name, type, longest, filled, distinct, identifier: isIdentifier, values });
  }
  return scanned;
}

/** Profiles every source. It lists no identifier or date, and no value that fewer than `smallest` rows or people have. */
export async function scanSources(engine: Engine, smallest: number): Promise<Scan> {
  const { project, parser } = engine;
  await parser.prepare(expressionsIn([project.steps, project.views]));
  const identifierOf = identifierFinder(
    project,
    new ColumnSources(parser, project.views, { guessesSql: true }),
  );
  const problems: Problem[] = [];
  const profiles: Profiled[] = [];
  for (const source of await listSources(engine, problems)) {
    const profiled = await collecting(problems, () => profile(engine, source));
    if (profiled) profiles.push(profiled);
  }

  const links = await Links.find(engine.context.db, profiles, identifierOf, smallest);
  const sources: Scan["sources"] = [];
  for (const source of profiles) {
    const { name, files, rows, malformed } = source;
    sources.push({
      name,
      files,
      rows,
      malformed,
      columns: await scanColumns(engine, source, links, smallest),
    });
  }
  return {
    smallestCell: smallest,
    sources,
    warnings: problems.map((problem) => ({ ...problem, warning: true })),
  };
}
