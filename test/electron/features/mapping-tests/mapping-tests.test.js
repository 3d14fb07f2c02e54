import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { testMappings } from "../../../../electron/services/use-cases/mapping-tests.ts";
import { startWarren, warren } from "../../../support/cli.js";
import { projectOf } from "../../../support/project.js";

const STEPS = {
  "steps/labs.yaml": `id: labs
maps:
  - from: labs_*.csv
    to: measurement
    where: kind is distinct from 'note'
    columns:
      person_id: { lookup: person, key: patient }
      measurement_date: day
      value_as_number: result
      unit_source_value: unit
`,
  // It would reject every given patient, if a test ran it.
  "steps/plans.yaml": `id: plans
maps:
  - from: patients.csv
    to: payer_plan_period
    columns: { person_id: 1, payer_plan_period_start_date: joined, payer_plan_period_end_date: joined }
`,
};
const SETTINGS = { sources: { "labs_*.csv": { decimal: "comma", date_order: "dmy" } } };
const patients = ["A", "B"].map((id) => ({ id, born: "1950-01-01" }));
const lab = (more) => ({ patient: "B", day: "03/04/2020", ...more });
const labs = (...rows) => ({ "labs_1.csv": rows.map(lab) });

function projectWith(tests) {
  const folder = projectOf(
    { ...STEPS, "tests/labs.yaml": { given: { "patients.csv": patients }, tests } },
    SETTINGS,
  );
  rmSync(join(folder, "source"), { recursive: true });
  return folder;
}

test("each test sees its own rows, read with the source's settings, and a failure shows the difference", async () => {
  const cases = [
    [
      null,
      labs({ result: "1,500" }),
      {
        measurement: [
          {
            person_id: { key: "B" },
            measurement_date: "2020-04-03",
            value_as_number: "1.50",
            unit_source_value: null,
          },
        ],
      },
    ],
    [null, labs({ kind: "note" }), { measurement: [], observation: [] }],
    [
      null,
      labs({ unit: "g" }, { unit: "mg" }),
      { measurement: [{ person_id: 2 }, { unit_source_value: "g" }] },
    ],
    [
      null,
      { ...labs({}), "patients.csv": patients.toReversed() },
      { measurement: [{ person_id: 1, measurement_id: 1 }] },
    ],
    [
      null,
      labs({}),
      { observation_period: [{ person_id: { key: "B" }, observation_period_end_date: "2020-04-03" }] },
    ],
    [
      null,
      labs({}, { day: "soon" }),
      { measurement: [{}] },
      { exact: true, rejects: [{ from: "labs_1.csv", row: 2, column: "day" }] },
    ],
    [
      /value_as_number: expected 3, written 2/,
      labs({ result: "2" }),
      { measurement: [{ value_as_number: 3 }] },
    ],
    [/only 1 row/, labs({}), { measurement: [{ person_id: 2 }, { person_id: 2 }] }],
    [/1 row that the test does not expect/, labs({}), { measurement: [] }],
    [/1 row that the test does not expect/, labs({}, {}), { measurement: [{}] }, { exact: true }],
    [/no map stored that key/, labs({}), { measurement: [{ visit_occurrence_id: { key: "V" } }] }],
    [/labs_1.csv row 1, column patient: 'Z'/, labs({ patient: "Z" }), { measurement: [] }],
    [
      /No further row/,
      labs({ day: "soon" }),
      {},
      { rejects: [{ from: "labs_1.csv" }, { from: "labs_1.csv" }] },
    ],
    [/The map to payer_plan_period .* rejected 2 rows/, {}, { person: [{}] }, { rejects: [] }],
    [/No such row of labs_1.csv was rejected/, labs({}), {}, { rejects: [{ from: "labs_1.csv" }] }],
    [
      /'reslt' of labs_1.csv. Did you mean 'result'/,
      labs({ reslt: "2" }),
      { measurement: [{ value_as_number: 2 }] },
    ],
    [/'reslt' of labs_1.csv/, labs({ kind: "note", reslt: "2" }), { measurement: [] }],
    [/reads a source 'patient.csv'. Did you mean/, { "patient.csv": [] }, { measurement: [] }],
    [/no table 'measurment'/, {}, { measurment: [] }],
    [/no field 'value'/, {}, { measurement: [{ value: 1 }] }],
    [/proves nothing/, {}, {}],
  ];
  const folder = projectWith(
    cases.map(([, given, expected, rest]) => ({ given, expect: expected, ...rest })),
  );
  const results = await testMappings(folder);
  expect(
    results.map(({ failures }) =>
      failures.flatMap(({ message, details }) => [message, ...details]).join(" "),
    ),
  ).toEqual(cases.map(([failure]) => (failure ? expect.stringMatching(failure) : "")));
  expect(results[0]).toMatchObject({ status: "passed", steps: ["person", "labs"] });
  expect(readdirSync(join(folder, "data")).sort()).toEqual([".gitignore", "cache"]);
});

test("warren test exits 1 on a failure, and runs the tests that are named", async () => {
  const given = labs({ result: "2" });
  const folder = projectWith([
    { name: "right", given, expect: { measurement: [{ value_as_number: 2 }] } },
    { name: "wrong", given, expect: { measurement: [{ value_as_number: 3 }] } },
  ]);
  const all = await startWarren(["test", "--project", folder]).done;
  expect(all.code).toBe(1);
  expect(all.stdout).toMatch(/expected 3, written 2\n2 tests: 1 passed, 1 failed/);
  expect(await warren(folder, "test", "right")).toMatchObject({
    code: 0,
    json: { tests: [{ name: "right", status: "passed" }] },
  });
});

test("given deliveries of a delta make up its current state", async () => {
  const given = {
    "patients.csv": patients,
    "labs_1.csv": [lab({ id: 1, result: 1 }), lab({ id: 2, result: 2 })],
    "labs_2.csv": [lab({ id: 1, result: 3 })],
  };
  const measurement = [{ value_as_number: 2 }, { value_as_number: 3 }];
  const folder = projectOf(
    { ...STEPS, "tests/delta.yaml": { given, expect: { measurement }, exact: true } },
    { sources: { "labs_*.csv": { date_order: "dmy", delta: { key: "id", order_by: "_file" } } } },
  );
  expect(await testMappings(folder)).toMatchObject([{ failures: [] }]);
});
