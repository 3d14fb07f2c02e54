// The compiler alone: no file is read, and DuckDB only parses expressions and names their types.
import { expect, test } from "vitest";
import { describePlan } from "../../../../electron/engine/compiler/explain.ts";
import { compileMap } from "../../../../electron/engine/compiler/map-plan.ts";
import { planSql, prune } from "../../../../electron/engine/compiler/plan-sql.ts";
import { Parser } from "../../../../electron/engine/executor/parser.ts";
import { describeType } from "../../../../electron/engine/executor/types.ts";
import { loadProject } from "../../../../electron/inputs/project/load.ts";
import { expressionsIn, inputsOf } from "../../../../electron/inputs/project/meaning.ts";
import { eventsProject, observations } from "../../../support/project.js";
import { testQueryContext } from "../../../support/query-context.js";

/** Compiles a map over inputs that have any column. `answers` are the facts about the data, by kind of question. */
async function compiled(written, answers = {}) {
  const project = await loadProject(eventsProject("", written));
  const [map] = project.steps.find(({ id }) => id === "events").maps;
  const { db } = await testQueryContext();
  const trees = new Parser(db);
  await trees.prepare(expressionsIn(map));
  const relationOf = ({ source }) => {
    const origin = (column) => ({ columns: [{ source, column, cuts: [] }] });
    const columns = ["id", "day", "lo", "hi", "n"].map((name) => [
      name,
      { type: "VARCHAR", origin: origin(name) },
    ]);
    return { label: source.name, columns: new Map(columns), faulty: [], files: [source.name] };
  };
  const relations = new Map(inputsOf(map).map((input) => [input, relationOf(input)]));
  const inputs = {
    cdm: project.resolvedCdm,
    params: {},
    timeZone: null,
    trees,
    relations,
    carried: {},
    facts: new Map(),
  };
  for (;;) {
    const result = compileMap(inputs, map);
    const types = result.questions.filter(({ kind }) => kind === "type");
    const open =
      types.length > 0 ? types : result.questions.filter(({ kind }) => kind in answers).slice(0, 1);
    if (open.length === 0)
      return { ...result, used: result.plan && prune(result.plan.nodes, result.plan.rows) };
    for (const question of open)
      inputs.facts.set(question.id, { answer: answers[question.kind] ?? (await describeType(db, question)) });
  }
}

const kinds = ({ used }) => used.map(({ kind, type }) => (kind === "join" ? `${type} join` : kind));
const joined = (more) =>
  observations({ value_as_string: "o.n" }, { with: { o: { from: "other.csv", on: { id: "id" }, ...more } } });

test("a plan is plain data, and the same inputs give the same plan", async () => {
  const map = observations({
    observation_date: "day",
    value_as_number: "lag(n::double) over (partition by id order by day)",
  });
  const { plan, used } = await compiled(map);
  expect(JSON.parse(JSON.stringify(plan))).toEqual(plan);
  expect((await compiled(map)).plan).toEqual(plan);
  const windows = used.flatMap(({ columns = [] }) => columns.flatMap(({ window }) => window ?? []));
  expect(windows.map(({ partitionBy, orderBy }) => [partitionBy, orderBy.length])).toEqual([[['"id"'], 1]]);
});

test("what depends on the data is asked, with the assumption that the plan goes on", async () => {
  const { questions } = await compiled(joined({ keep: "last", order_by: "n" }));
  const asked = questions.map(({ kind, assumed, column, label }) => [kind, column ?? label, assumed]);
  expect(asked).toContainEqual(["keys", "other.csv", "none"]);
  expect(asked).toContainEqual(["order", "n", "text"]);
  expect(asked).toContainEqual(["keyForms", "id", { rounded: false, padded: false }]);
});

test("a join names its keys, and sorts its other side only if keys repeat there", async () => {
  const unique = await compiled(joined({ keep: "last" }));
  expect(kinds(unique)).not.toContain("first");
  expect(unique.used.find(({ kind }) => kind === "join").keys).toEqual([{ left: '"id"', right: '"id_2"' }]);
  const repeated = await compiled(joined({ keep: "last" }), { keys: "few" });
  expect(repeated.used.find(({ kind }) => kind === "first")).toMatchObject({
    keys: ['"id_2"'],
    orderBy: ['"o_k" DESC'],
  });
});

test("a range join picks its method by how many rows share a key", async () => {
  const pairing = async (more, sharing) =>
    (await compiled(joined(more), { keys: sharing })).used.find(
      ({ kind, type }) => kind === "join" && type !== "left",
    );
  const covering = { where: "day::date between o.lo and o.hi", keep: "first" };
  expect((await pairing(covering, "few")).keys).toHaveLength(1);
  expect(await pairing(covering, "many")).toMatchObject({
    keys: [],
    condition: expect.stringMatching(/^row\(.* >= row\(.* <= row\(/),
  });
  expect((await pairing({ where: "o.day < day", keep: "last", order_by: "day" }, "many")).type).toBe("asof");
});

test("the SQL reads only the columns that its output needs", async () => {
  const { plan } = await compiled(
    observations(
      { value_as_string: "n" },
      { with: { o: { from: "other.csv", on: { id: "id" }, missing: "skip" } } },
    ),
  );
  const asked = {};
  planSql(plan.nodes, plan.rows, ({ label }, columns) => {
    asked[label] = [...columns].sort();
    return label;
  });
  expect(asked).toEqual({ "events.csv": ['"id"', '"n"'], "other.csv": ['"id"'] });
});

test("one pass finds the fault of each column", async () => {
  const { plan, faults } = await compiled(
    observations({ value_as_string: "nothing", observation_date: "1 + 1" }),
  );
  expect(plan).toBeNull();
  expect(faults.map(({ column, problem }) => [column, problem.code])).toEqual([
    ["observation_date", "invalid_expression"],
    ["value_as_string", "unknown_column"],
  ]);
});

test("a plan is explained in the mapping's terms, with no generated names", async () => {
  const { plan } = await compiled({
    ...joined({ on: { id: "upper(id)" }, where: "o.lo::date <= day::date", keep: "first", missing: "skip" }),
    where: "day::date > '2020-01-01'",
    unique: { key: "n", order_by: "day::date" },
  });
  const lines = describePlan(plan);
  expect(lines).toContain("Filter: day::date > '2020-01-01'");
  expect(lines.join("\n")).toMatch(/join on upper\(id\) = other\.id and day::date >= other\.lo::date/);
  expect(lines).toContain(
    "Unique, keeping the first row: partition by n; order by day::date ASC NULLS LAST, source order",
  );
  expect(lines).toContain("Left join to each row's best match among:");
  expect(lines).toContain("Filter: skip rows with no match in other.csv");
  expect(lines.join("\n")).not.toMatch(/_\d|"|_loser|_row|winner|NOT \(/);
});
