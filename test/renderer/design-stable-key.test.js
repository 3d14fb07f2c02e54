import { expect, test } from "vitest";
import { stableKeyFollows } from "../../renderer/design/mapping/stable-key.ts";

test.for([
  ["a new map of person", "person", {}, [], true],
  ["a new map of events", "measurement", {}, [], false],
  ["events whose other map has stable ids", "measurement", {}, [true], true],
  ["visits whose other map has none", "visit_occurrence", {}, [false], false],
  ["a map that was made without it", "person", { store_index_map: "old" }, [], false],
  ["a map whose two keys are one", "person", { store_index_map: "old", stable_id: "old" }, [], true],
  ["a map with a stable key of its own", "person", { store_index_map: "old", stable_id: "mrn" }, [], false],
])("the index key of %s becomes its stable_id or not", ([, name, keys, others, expected]) => {
  const writers = others.map((stable) => ({ file: "steps/other.yaml", position: 0, table: name, stable }));
  const editor = {
    file: "steps/a.yaml",
    position: 0,
    table: { name },
    outline: { writers },
    mapping: { path: [], keys },
  };
  expect(stableKeyFollows(editor)).toBe(expected);
});
