// Reads tests/*.yaml, and checks their names against the project and the CDM.

import { posix } from "node:path";
import type { CdmField, CdmTable } from "../../../shared/model/cdm.ts";
import type { ValueOf } from "../../../shared/model/grammar/rule.ts";
import { type TEST, TEST_FILE } from "../../../shared/model/grammar/test-file.ts";
import type { Problem } from "../../../shared/model/problem.ts";
import type { Place, Project } from "../../../shared/model/project.ts";
import type { InputResolver } from "../../inputs/input-resolver.ts";
import { type Drafts, filesIn, readYaml } from "../../inputs/project/load.ts";
import { invalid } from "../../inputs/project/yaml-node.ts";
import { covers, foldName } from "../../inputs/sources/settings.ts";
import { didYouMean } from "../../platform/near-match.ts";
import { collecting } from "../../platform/problems.ts";
import { canonical } from "./match-rows.ts";

type Keys = ValueOf<typeof TEST>;

/** A source file as a test gives it. Columns are in lower case. */
export type GivenFile = { name: string; rows: Map<string, string | null>[] };

/** The id that a table's index map holds for a source key. */
export type IdOfKey = { table: string; key: string };

export type ExpectedRow = { at: Place; cells: { field: CdmField; value: string | null | IdOfKey }[] };

export type MappingTest = {
  name: string;
  at: Place;
  given: GivenFile[];
  expected: { table: string; at: Place; rows: ExpectedRow[] }[];
  exact: boolean;
  rejects?: Keys["rejects"];
  /** Faults in the test itself. With any, it cannot run. */
  problems: Problem[];
};

function tableNamed({ resolvedCdm: { tables, version } }: Project, name: string, at: Place): CdmTable {
  const table = tables.find((candidate) => candidate.name === name);
  if (table) return table;
  const names = tables.map((candidate) => candidate.name);
  throw invalid(at, `CDM ${version} has no table '${name}'.${didYouMean(name, names)}`, "unknown_table");
}

function readExpected(project: Project, { name, at, value }: NonNullable<Keys["expect"]>[number]) {
  const { fields } = tableNamed(project, name, at);
  const names = fields.map((field) => field.name);
  const rows = value.map((row) => ({
    at: row.at,
    cells: row.cells.map((cell) => {
      const field = fields.find((candidate) => candidate.name === cell.name);
      if (!field)
        throw invalid(cell.at, `${name} has no field '${cell.name}'.${didYouMean(cell.name, names)}`);
      if (cell.value === null || cell.value === "") return { field, value: null };
      if (typeof cell.value === "string") {
        const value = canonical(field, cell.value);
        if (value !== undefined) return { field, value };
        const example = { date: "2020-01-31", datetime: "2020-01-31 14:30:00", float: "1.5" }[
          field.type as string
        ];
        throw invalid(
          cell.at,
          `${field.name} cannot hold '${cell.value}'. Write a value like ${example ?? 7}.`,
        );
      }
      const table = cell.value.lookup?.name ?? (field.primaryKey ? name : field.references);
      if (!table) throw invalid(cell.at, `${field.name} points at no table. Name one with 'lookup'.`);
      return { field, value: { table: tableNamed(project, table, cell.at).name, key: cell.value.key } };
    }),
  }));
  return { table: name, at, rows };
}

function readTest(project: Project, patterns: string[], keys: Keys, shared: Keys["given"] = []) {
  // A test's own rows of a source replace the shared ones.
  const entries = new Map([...shared, ...(keys.given ?? [])].map((entry) => [foldName(entry.name), entry]));
  const given = [...entries.values()].map(({ name, at, value }): GivenFile => {
    if (!patterns.some((pattern) => covers(pattern, name)))
      throw invalid(
        at,
        `No step or view reads a source '${name}'.${didYouMean(name, patterns)}`,
        "unknown_source",
      );
    return { name, rows: value.map(({ cells }) => new Map(cells.map((cell) => [cell.name, cell.value]))) };
  });
  if (!keys.expect?.length && !keys.rejects)
    throw invalid(keys.at, "A test needs 'expect' or 'rejects', or it proves nothing.");
  const names = given.map(({ name }) => name);
  for (const { from, at } of keys.rejects ?? [])
    if (!names.includes(from)) throw invalid(at, `'${from}' is not under 'given'.${didYouMean(from, names)}`);
  return {
    given: given.sort((a, b) => (a.name < b.name ? -1 : 1)),
    expected: (keys.expect ?? []).map((entry) => readExpected(project, entry)),
    exact: keys.exact ?? false,
    rejects: keys.rejects,
  };
}

async function readFile(project: Project, patterns: string[], file: string, drafts: Drafts) {
  const problems: Problem[] = [];
  const blank = {
    name: posix.parse(file).name,
    at: { file, line: 1 },
    given: [],
    expected: [],
    exact: false,
  };
  const root = await collecting(problems, async () => {
    const keys = TEST_FILE.read(await readYaml(project.folder, file, drafts));
    const misplaced = keys.tests && (keys.places.expect ?? keys.places.rejects ?? keys.places.exact);
    if (misplaced) throw invalid(misplaced, "In a file of 'tests', this belongs to each test.");
    return keys;
  });
  if (!root) return [{ ...blank, problems }];
  return Promise.all(
    (root.tests ?? [root]).map(async (keys, position): Promise<MappingTest> => {
      const own: Problem[] = [];
      const read = await collecting(own, () => readTest(project, patterns, keys, root.given));
      const name = keys.name ?? (root.tests ? `${root.name ?? blank.name} ${position + 1}` : blank.name);
      return { ...blank, ...read, name, at: keys.at, problems: own };
    }),
  );
}

/** Every test, in the order of the files. */
export async function readTests(
  project: Project,
  resolver: InputResolver,
  drafts: Drafts,
): Promise<MappingTest[]> {
  const { sources } = resolver.dependenciesOf([
    ...project.steps.flatMap(({ maps }) => maps),
    ...project.views.flatMap(({ parts }) => parts),
  ]);
  const patterns = [...new Set(sources.flatMap((source) => source.patterns))];
  const files = await filesIn(project.folder, "tests", drafts);
  return (await Promise.all(files.map((file) => readFile(project, patterns, file, drafts)))).flat();
}
