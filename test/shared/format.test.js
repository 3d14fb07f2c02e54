import { expect, test } from "vitest";
import { formatDuration, plural } from "../../shared/format.ts";

test.each([
  [999.6, "1.0 s"],
  [59_960, "1 min 0 s"],
  [3_599_600, "1 h 0 min"],
])("%d ms rounds up into the next unit", (ms, text) => {
  expect(formatDuration(ms)).toBe(text);
});

test("only one of a thing is singular", () => {
  expect([0, 1, 1200].map((count) => plural(count, "row"))).toEqual(["0 rows", "1 row", "1,200 rows"]);
});
