// Joins with a random `where` are compared with a plain search. Eight in one map also show that planning does not double with each.
import { expect, test } from "vitest";
import { eventsProject, observations, runProject } from "../../../support/project.js";
import { seeded } from "../../../support/seeded.js";

const OPERATORS = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

const iso = (days) => new Date(Date.UTC(2020, 0, 10 + days)).toISOString().slice(0, 10);
const SPELLINGS = {
  numbers: { cast: "::int", ours: (value) => value - 5, theirs: (value) => value - 5 },
  dates: { cast: "::date", ours: iso, theirs: (days) => iso(days).split("-").reverse().join("/") },
};

function randomRows(random, count, ids, span) {
  const sometimes = (value) => (random.chance(0.12) ? null : value);
  return Array.from({ length: count }, (_, n) => {
    const lo = random.below(span);
    const [id, hi, kg] = [random.pick(ids), lo + random.below(6), random.below(12)].map(sometimes);
    return { n, id, lo: sometimes(lo), hi, kg, flag: random.below(2) };
  });
}

function csvOf(rows, spell) {
  const end = (value) => (value === null ? "" : spell(value));
  const lines = rows.map(({ n, id, lo, hi, kg, flag }) => [n, id, end(lo), end(hi), kg, flag]);
  return ["n,id,lo,hi,kg,flag", ...lines].join("\n");
}

/** A comparison of our row with theirs, which an empty value on one side may waive. */
function randomBound(random, alias, cast) {
  const operator = random.pick(Object.keys(OPERATORS));
  const [ours, theirs] = [random.pick(["lo", "hi"]), random.pick(["lo", "hi"])];
  const names = [ours, `${alias}.${theirs}`];
  const [first, open] = [random.below(2), random.pick([null, null, null, 0, 1])];
  const comparison = `${names[first]}${random.chance(0.3) ? cast : ""} ${operator} ${names[1 - first]}`;
  const either = [comparison, `${names[open]} is null`];
  return {
    sql: open === null ? comparison : `(${(random.chance(0.5) ? either : either.reverse()).join(" or ")})`,
    holds(our, their) {
      const values = [our[ours], their[theirs]];
      if (open !== null && values[open] === null) return true;
      return !values.includes(null) && OPERATORS[operator](values[first], values[1 - first]);
    },
  };
}

function randomJoin(random, alias, cast) {
  const terms = [
    ...Array.from({ length: random.pick([1, 1, 1, 2, 2, 3]) }, () => randomBound(random, alias, cast)),
    ...[
      { sql: "flag = '1'", holds: (our) => our.flag === 1 },
      { sql: `${alias}.flag = '1'`, holds: (_, their) => their.flag === 1 },
      { sql: `${alias}.flag = flag`, holds: (our, their) => our.flag === their.flag },
    ].filter(() => random.chance(0.2)),
  ];
  const [keep, by] = [random.pick(["first", "last"]), random.pick([undefined, "lo", "hi", "kg"])];
  const keyed = random.chance(0.75);
  const sign = keep === "first" ? 1 : -1;
  const byValue = (a, b) => (by ? (a[by] === null) - (b[by] === null) || sign * (a[by] - b[by]) : 0);
  const where = terms.map(({ sql }) => sql).join(" and ");
  return {
    alias,
    join: { from: "stays.csv", on: keyed ? { id: "id" } : {}, where, keep, order_by: by },
    find: (our, stays) =>
      stays
        .filter((their) => !keyed || (our.id !== null && our.id === their.id))
        .filter((their) => terms.every(({ holds }) => holds(our, their)))
        .sort((a, b) => byValue(a, b) || sign * (a.n - b.n))[0],
  };
}

// With hundreds of rows to a key the join searches by ranges, and with a few it tests each row.
test.each([0, 1, 2, 3, 4, 5])("a join's where finds what a plain search does, seed %i", async (seed) => {
  const random = seeded(seed);
  const spelling = seed % 2 ? SPELLINGS.dates : SPELLINGS.numbers;
  const span = random.pick([8, 60, 900]);
  const stays = randomRows(random, seed % 3 ? 750 : 30, ["a", "a", "b"], span);
  const events = randomRows(random, 120, ["a", "b", "c"], span);
  const joins = [..."abcdefgh"].map((alias) => randomJoin(random, alias, spelling.cast));
  const map = observations(
    { value_as_string: `concat_ws('/', ${joins.map(({ alias }) => `coalesce(${alias}.n, '-')`)})` },
    { with: Object.fromEntries(joins.map(({ alias, join }) => [alias, join])) },
  );
  const files = { "source/stays.csv": csvOf(stays, spelling.theirs) };
  const settings = { sources: { "stays.csv": { date_order: "dmy" } } };
  const run = await runProject(eventsProject(csvOf(events, spelling.ours), map, files, settings));
  const found = run.rows("observation", "value_as_string").map((row) => row.split("/"));
  for (const [position, { join, find }] of joins.entries())
    expect(
      found.map((row) => row[position]),
      JSON.stringify(join),
    ).toEqual(events.map((event) => `${find(event, stays)?.n ?? "-"}`));
});
