import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Parser } from "yaml";
import { YamlNode } from "../../electron/inputs/project/yaml-node.ts";
import { parseYaml, withValue } from "../../shared/yaml/data.ts";
import { editYaml, UneditableError } from "../../shared/yaml/edit.ts";
import { repository } from "../support/folders.js";

const STEP = `# Reviewed in May.
id: labs

maps:
  -   from: 'labs.csv'   # the nightly export
      to: measurement
      columns:
        person_id: {lookup: person,   key: patient}  # by record number
        # The lab's own clock.
        measurement_date:   day
        unit_concept_id:
          map: unit
          values:
            mg: 8576 # milligram
            007: 0
        value_source_value: result
# The end.
`;
const COLUMNS = ["maps", 0, "columns"];

/** What the loader, not the editor, makes of a text. */
const loaded = (text) =>
  JSON.parse(JSON.stringify(YamlNode.parse("f", text).plain(), (_, value) => value ?? ""));

test.each([
  ["a value, keeping its spacing", ["measurement_date"], "sampled", "  day\n", "  sampled\n"],
  ["a key between braces", ["person_id", "key"], "coalesce(a, b)", "key: patient}", 'key: "coalesce(a, b)"}'],
  ["a new key between braces", ["person_id", "missing"], "skip", "patient}", "patient, missing: skip}"],
  ["a directive, keeping its comment", ["person_id"], "id", "{lookup: person,   key: patient}", "id"],
  ["a listed value", ["unit_concept_id", "values"], { mg: "1", "007": "0" }, "8576", "1"],
  [
    "a removed field, keeping the comment above it",
    ["measurement_date"],
    undefined,
    "        measurement_date:   day\n",
    "",
  ],
  ["a new field", ["range_low"], "'a: b' # c", "result\n", "result\n        range_low: \"'a: b' # c\"\n"],
])("only its own text changes for %s", (_, path, value, before, after) => {
  expect(editYaml(STEP, [...COLUMNS, ...path], value)).toBe(STEP.replace(before, after));
});

const COMMENTED = `columns:
  concept_id: # reviewed
    # The ward's own code.
    concept: code # trimmed
    vocabulary: SNOMED # ours
  systems:
    - A # first
    - B # second
  end: { expr: stop, # may be empty
    not_before: start }
`;

test.each([
  [
    "concept_id",
    "t.concept_id",
    / {2}concept_id.*ours\n/s,
    "  # The ward's own code.\n  # trimmed\n  # ours\n  concept_id: t.concept_id # reviewed\n",
  ],
  ["systems", ["A", "B", "C"], "second\n", "second\n    - C\n"],
  ["systems", ["B"], "- A # first", "# first"],
  ["end", "stop", / {2}end.*/s, "  # may be empty\n  end: stop\n"],
])("the comments inside %s survive its change to %j", (name, value, before, after) => {
  expect(editYaml(COMMENTED, ["columns", name], value)).toBe(COMMENTED.replace(before, after));
});

test("a new field takes its place in the CDM's order", () => {
  const edited = editYaml(STEP, [...COLUMNS, "b"], "x", ["person_id", "b", "measurement_date"]);
  expect(edited).toBe(STEP.replace("number\n", "number\n        b: x\n"));
});

test("a byte order mark, CRLF and a missing last newline stay as they are", () => {
  const saved = (text) => `\uFEFF${text.trimEnd().replaceAll("\n", "\r\n")}`;
  const edit = (text) =>
    editYaml(editYaml(text, ["maps", 1], { from: "b.csv", columns: { a: "b" } }), ["description"], "Labs");
  expect(edit(saved(STEP))).toBe(saved(edit(STEP)));
});

test("an empty set of columns grows by lines, and a value map too", () => {
  const empty = "maps:\n  - from: a.csv\n    columns: {} # none yet\n";
  const mapped = editYaml(empty, [...COLUMNS, "a"], { map: "sex", values: {} });
  expect(editYaml(mapped, [...COLUMNS, "a", "values", "M"], "8507")).toBe(
    "maps:\n  - from: a.csv\n    columns: # none yet\n      a:\n        map: sex\n        values:\n          M: 8507\n",
  );
});

const SHARED = `maps:
  - columns: &common
      kind: &kind { map: class, values: { I: 9201 } } # by class
      day: &day start
  - columns:
      <<: *common
      other: *kind
      third: *kind
  - columns: *common
    where: *day
`;

test.each([
  ["inside an anchor", [0, "columns", "kind", "values", "O"], "9202"],
  ["that removes an anchor", [0], undefined],
  ["inside an alias", [1, "columns", "other", "map"], "type"],
  ["to a merged key", [1, "columns", "day"], "stop"],
  ["that removes a merged key", [1, "columns", "day"], undefined],
  ["under an aliased map", [2, "columns", "day"], undefined],
])("a change %s alters no other use of it", (_, path, value) => {
  const edited = editYaml(SHARED, ["maps", ...path], value);
  expect(loaded(edited)).toEqual(withValue(loaded(SHARED), ["maps", ...path], value));
});

test("anchors that a change does not touch stay", () => {
  expect(editYaml(SHARED, ["maps", 1, "columns", "extra"], "x")).toBe(
    SHARED.replace("third: *kind\n", "third: *kind\n      extra: x\n"),
  );
});

test("text that is not YAML, or whose aliases explode or loop, is refused", () => {
  const bomb = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`).join(
    "\n",
  );
  for (const text of ["a: [", "a: &a { b: *a }", `a0: &a0 x\n${bomb}`]) {
    expect(parseYaml(text)).toBeNull();
    expect(() => editYaml(text, ["a"], "b")).toThrow(UneditableError);
  }
});

const template = ["steps", "views"].flatMap((kind) => {
  const folder = join(repository, "resources/templates/synthmas", kind);
  return readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"));
});
const FLOW =
  '{ id: a, maps: [\n  { from: a.csv, # first\n    columns: { a: b, c: "d, e", }, to: x },\n  { from: b.csv } ] }\n';
const BLOCKS =
  "id: a\nmaps:\n- where: |\n    a\n    b\n\n  to: >-\n    x\n  todo:\n  - one\n  - two\n  columns:\n- # second\n  from: b\n    c\n";

const withCommentOnEachLine = (text) => text.replace(/^[^#\n]+$/gm, (line, at) => `${line} # at ${at}`);

/** Found in the parser's syntax tree, which the editor's own search for comments does not use. */
function commentsOf(text) {
  const found = [];
  JSON.stringify([...new Parser().parse(text)], (_, token) => {
    if (token?.type === "comment") found.push(token.source.trim());
    return token;
  });
  return found.sort();
}

const pathsIn = (data) =>
  typeof data === "string"
    ? []
    : Object.entries(data).flatMap(([name, child]) => {
        const key = Array.isArray(data) ? Number(name) : name;
        return [[key], ...pathsIn(child).map((path) => [key, ...path])];
      });

test("whatever is written anywhere, the loader reads that, and other values, comments and line ends stay", () => {
  const awkward = [
    "",
    " a ",
    "a: b",
    "# c",
    "a #c",
    "[x]",
    "{",
    "*a",
    "&a",
    "'q'",
    '"q"',
    "a\nb",
    " a\n\nb\n",
    "-",
    "- a",
    "007",
    "~",
    "a,b",
    "ä\t€",
    "---",
    "|",
    "a:",
  ];
  const text = fc.oneof(fc.constantFrom(...awkward), fc.string());
  const key = text.filter((name) => name !== "<<");
  const value = fc.oneof(
    fc.constant(undefined),
    text,
    fc.array(text, { maxLength: 2 }),
    fc.record({ map: text, values: fc.dictionary(key, text, { maxKeys: 2 }) }),
  );
  const file = fc.oneof(
    fc.constantFrom(
      STEP,
      SHARED,
      FLOW,
      BLOCKS,
      COMMENTED,
      withCommentOnEachLine(STEP),
      withCommentOnEachLine(SHARED),
    ),
    fc.constantFrom(...template.filter(({ length }) => length < 3000)),
  );
  const change = fc.tuple(fc.nat(), fc.option(key, { freq: 2 }), value);
  fc.assert(
    fc.property(
      file,
      fc.boolean(),
      fc.array(change, { minLength: 1, maxLength: 3 }),
      (original, crlf, changes) => {
        let written = crlf ? original.replaceAll("\n", "\r\n") : original;
        for (const [pick, newKey, next] of changes) {
          const before = loaded(written);
          const paths = pathsIn(before);
          if (paths.length < 2 || Object.keys(before).length < 2) return;
          const found = paths[pick % paths.length];
          const path =
            newKey === null || typeof found.at(-1) === "number" ? found : [...found.slice(0, -1), newKey];
          written = editYaml(written, path, next);
          expect(loaded(written)).toEqual(withValue(before, path, next));
          expect(written).not.toMatch(crlf ? /(?<!\r)\n|\r(?!\n)/ : /\r/);
          expect(commentsOf(written)).toEqual(commentsOf(original));
        }
      },
    ),
    { seed: 5, numRuns: Number(process.env.RUNS ?? 200) },
  );
});
