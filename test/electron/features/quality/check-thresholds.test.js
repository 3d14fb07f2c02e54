import { expect, test } from "vitest";
import { exceeds, readThresholds } from "../../../../electron/features/quality/thresholds.ts";
import { cdmDefinition } from "../../../../shared/model/cdm-definition.ts";

test.each([
  [{ isRequird: "1%" }, "no check named 'isRequird'. Did you mean 'isRequired'?"],
  [{ isRequired: { persn: "1%" } }, "isRequired does not apply to 'persn'. Did you mean 'person'?"],
  [{ isRequired: { "person.year_of_brith": "1%" } }, "Did you mean 'person.year_of_birth'?"],
  [{ fkClass: { person: "1%" } }, "fkClass does not apply to 'person'."],
  [{ isRequired: "0.5" }, '"0.5", under isRequired, is neither a share (0% to 100%) nor a count.'],
  [{ isRequired: "101%" }, "neither a share"],
  [{ isRequired: ["1%"] }, "neither a share"],
  [["isRequired"], "must map check names to thresholds"],
])("%j is refused", (checks, message) => {
  expect(() => readThresholds(checks, cdmDefinition("5.4"))).toThrow(message);
});

test("a table of the other CDM version is refused", () => {
  const checks = { isRequired: { episode: "1%" } };
  expect(readThresholds(checks, cdmDefinition("5.4")).get("isRequired").get("episode")).toEqual({
    percent: 1,
  });
  expect(() => readThresholds(checks, cdmDefinition("5.3"))).toThrow("does not apply to 'episode'");
});

test("a share exactly at its threshold passes, whatever the rounding", () => {
  for (let violations = 0; violations <= 1000; violations++) {
    const threshold = { percent: Number((violations / 10).toFixed(1)) };
    expect([exceeds(threshold, violations, 1000), exceeds(threshold, violations + 1, 1000)]).toEqual([
      false,
      true,
    ]);
  }
});
