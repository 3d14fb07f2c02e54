import { expect, test } from "vitest";
import { findPivot } from "../../../../electron/targets/postgres/pivot.ts";

/** "a 1 5" is the id range with the digest a and the ids 1 to 5; "a" is one of a table without a key. */
function table(idRanges, basis = "plain") {
  const parsed = idRanges.map((text) => text.split(" "));
  return {
    basis,
    idRanges: parsed.map(([digest, first, last]) => ({
      digest,
      firstId: Number(first) || null,
      lastId: Number(last) || null,
    })),
  };
}

test.for([
  ["a later writer changes", ["a 1 5", "b 6 9"], ["a 1 5", "c 6 7"], 1, 6],
  ["a later writer is removed", ["a 1 5", "b 6 9"], ["a 1 5"], 1, 6],
  ["a writer is added at the end", ["a 1 5"], ["a 1 5", "b 6 9"], 1, null],
  ["the first writer changes", ["a 1 5", "b 6 9"], ["c 1 5", "b 6 9"], 0, null],
  ["mapped ids interleave", ["a 1 5", "b 10 30", "c 20 25"], ["a 1 5", "b 10 30", "d 20 25"], 1, 6],
  ["the table has no key", ["a", "b"], ["a", "c"], 0, null],
  ["the table was empty", [], ["a 1 5"], 0, null],
])("the earlier writers' rows stay as far as they can when %s", ([, held, wanted, kept, pivot]) => {
  expect(findPivot(table(held), table(wanted))).toEqual({ kept, pivot });
});

test("no row stays when post-automation fills the table differently", () => {
  expect(findPivot(table(["a 1 5", "b 6 9"]), table(["a 1 5", "c 6 9"], "refilled")).kept).toBe(0);
});
