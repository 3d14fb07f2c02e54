import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  cascadeOf,
  possibleFollowers,
  withLastTime,
} from "../../../../electron/orchestrator/cascade/cascade.ts";
import { buildGraph, edgesOf, unpublishedUpstream } from "../../../../electron/orchestrator/cascade/graph.ts";
import { reasonsForChange } from "../../../../electron/orchestrator/cascade/reasons.ts";
import { consumedBy, outdatedKeys } from "../../../../electron/state/store/consumed.ts";

const step = (id, writes, rest = {}) => ({ id, writes, sequences: writes, stores: [], looksUp: [], ...rest });
const ids = (steps) => steps.map(({ id }) => id);

const person = step("person", ["person"], { stores: ["person"] });
const visits = step("visits", ["visit"], { stores: ["visit"], looksUp: ["person"] });
const billing = step("billing", ["condition", "observation"], { looksUp: ["person"] });
const diagnoses = step("diagnoses", ["condition"], { looksUp: ["visit"] });
const labs = step("labs", ["measurement", "observation"], { looksUp: ["person"] });
const site = step("site", ["care_site"]);
const all = [person, visits, billing, diagnoses, labs, site];
const { order } = buildGraph(all);

describe("the graph", () => {
  test("runs an index's writers before its readers, and otherwise the smallest id first", () => {
    expect(ids(order)).toEqual(["person", "billing", "labs", "site", "visits", "diagnoses"]);
    expect(buildGraph(all.toReversed()).order).toEqual(order);
  });

  test("lets a step look up its own index, and names only the steps in a cycle", () => {
    expect(buildGraph([{ ...visits, looksUp: ["visit"] }]).cycle).toBeNull();
    expect(buildGraph([{ ...person, looksUp: ["visit"] }, visits, billing]).cycle).toEqual([
      "person",
      "visits",
    ]);
  });

  test("has edges for indexes, shared tables and shared sequences, between the two automations", () => {
    const notes = step("zeta", ["note"], { sequences: ["observation"] });
    const edges = edgesOf(buildGraph([person, billing, labs, notes]));
    expect(
      edges.map(({ from, to, reasons }) => `${from} > ${to}: ${reasons.map(({ kind }) => kind)}`).sort(),
    ).toEqual([
      "billing > labs: table",
      "labs > zeta: sequence",
      "person > billing: index",
      "person > labs: index",
      "pre-automation > person: automation",
      "zeta > post-automation: automation",
    ]);
  });

  test("counts an upstream as unpublished until it has stored the very index that is read", () => {
    expect(unpublishedUpstream(labs, order, () => undefined)).toBe(person);
    expect(unpublishedUpstream(labs, order, () => ({ ...person, stores: [] }))).toBe(person);
    expect(unpublishedUpstream(labs, order, () => person)).toBeUndefined();
  });
});

describe("a cascade", () => {
  test("is transitive over shared tables, and leaves readers and later steps alone", () => {
    expect(ids(cascadeOf(["labs"], order))).toEqual(["billing", "labs", "diagnoses"]);
    expect(ids(cascadeOf(["person"], order))).toEqual(["person"]);
  });

  test("takes in the writers of a shared sequence", () => {
    const [a, b] = [
      step("a", ["note"], { sequences: ["shared"] }),
      step("b", ["cost"], { sequences: ["shared"] }),
    ];
    expect(ids(cascadeOf(["b"], [a, b, site]))).toEqual(["a", "b"]);
  });

  test("counts what a step wrote last time", () => {
    const moved = withLastTime(step("a", ["note"]), step("a", ["care_site"]));
    expect(ids(cascadeOf(["site"], [moved, site]))).toEqual(["a", "site"]);
  });

  test("is the same from each of its members, and shares nothing with a step outside it", () => {
    const tables = fc.subarray([..."abcdefghij"], { minLength: 1, maxLength: 2 });
    const property = fc.property(fc.array(tables, { minLength: 1, maxLength: 10 }), (writes) => {
      const steps = writes.map((each, position) => step(`s${position}`, each));
      const members = cascadeOf(["s0"], steps);
      const wiped = members.flatMap((member) => member.writes);
      for (const other of steps) {
        expect(members.includes(other)).toBe(other.writes.some((table) => wiped.includes(table)));
        expect(ids(cascadeOf([other.id], steps)).includes("s0")).toBe(members.includes(other));
      }
    });
    fc.assert(property, { seed: 3 });
  });

  test("may be followed by all that it feeds, and by what is outdated already", () => {
    expect(possibleFollowers(["site"], [], order)).toEqual([]);
    expect(ids(possibleFollowers(["visits"], [], order))).toEqual(["diagnoses"]);
    expect(ids(possibleFollowers(["person"], [], order))).toEqual(["billing", "labs", "visits", "diagnoses"]);
    expect(ids(possibleFollowers(["site"], ["billing"], order))).toEqual(["billing", "labs", "diagnoses"]);
  });
});

describe("what a step consumed", () => {
  const stored = (table, digest) => [{ table, digest, rows: 1 }];
  const output = (shape, rest) => ({ shape, parts: [], indexes: [], sequences: {}, ...rest });
  const people = output(person, { indexes: stored("person", "one") });
  const claims = output(billing, { parts: stored("observation", "one"), sequences: { observation: 3 } });
  const held = output(labs, { consumed: consumedBy(labs, [people, claims]) });

  test.each([
    ["an upstream step is renamed", [{ ...people, shape: { ...person, id: "people" } }, claims], []],
    ["an unrelated step appears", [people, output(site, { parts: stored("care_site", "one") }), claims], []],
    ["an index changes", [{ ...people, indexes: stored("person", "two") }, claims], ["index:person"]],
    [
      "earlier rows change",
      [people, { ...claims, parts: stored("observation", "two") }],
      ["before:observation"],
    ],
    ["an earlier writer goes", [people], ["sequence:observation", "before:observation"]],
  ])("when %s", (_, earlier, outdated) => expect(outdatedKeys(held, earlier)).toEqual(outdated));
});

test("a source that comes or goes with an edit to the mapping is no reason of its own", () => {
  const then = { mapping: "1", "source:a.csv": "1", "source:b.csv": "1" };
  expect(reasonsForChange(then, { mapping: "2", "source:b.csv": "2", "source:c.csv": "1" })).toEqual([
    "its mapping changed",
    "b.csv changed",
  ]);
});
