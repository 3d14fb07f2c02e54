import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { createSyntheaProject } from "../../../../electron/features/templates/create.ts";
import { afterRun, textOf } from "../../../support/after-run.js";
import { parseCsv, warren } from "../../../support/cli.js";
import { editFile, hasSharedData, tempFolder } from "../../../support/folders.js";
import { projectOf } from "../../../support/project.js";
import { SMALL_VOCABULARY, WITH_VOCABULARY } from "../../../support/small-vocabulary.js";
import { EXPORT_30, EXPORT_32, VOCABULARY } from "../../../support/synthmas.js";

async function reportOf(folder, ...options) {
  const { code, stderr } = await warren(folder, "report", "--out", join(folder, "report.html"), ...options);
  expect([code, stderr]).toEqual([0, ""]);
  return textOf(folder, "report.html");
}

const wordsOf = (html) => html.replace(/<[^>]+>/g, " ").replace(/\s+/g, " ");

const EVENTS_STEP = `id: events
description: One person per row. Leaves out Quimby and Per, who withdrew. <script>alert(1)</script>
maps:
  - from: events/*.csv
    to: observation
    tolerate: 5
    where: |
      patient not in ('MRN7003', 'MRN-gone') and kind = 'routine' -- asked for by Xavier
      and coalesce(try_cast(patient as integer), 0) <> 884422 and day <> '1931-02-03'
    columns:
      person_id: { lookup: person, key: patient }
      observation_date: day
      observation_concept_id: { concept: code, description: text, vocabulary: S }
      value_as_concept_id: { map: patient, values: { MRN7004: 12 }, default: 0 }
      qualifier_concept_id: if(length(code) = 3 or try_cast(patient as integer) in (${Array.from({ length: 40 }, (_, n) => 5550100 + n)}, (66)), 4001, 4002)
      unit_concept_id: case try_cast(patient as integer) when 5550200 then 4003 else nullif(4004, 5550201) end
      value_as_string: { value: Zebediah }
`;

/** 24 people. All have the code `common`, one has `rare` thirty times, and one has a record in 1947. */
function clinic() {
  const ids = Array.from({ length: 24 }, (_, n) => `MRN${7000 + n}`);
  const events = [
    "patient,kind,day,code,text",
    ...ids.map((id) => `${id},routine,2020-05-06,common,<b>Common</b>`),
    ...ids.map((id) => `${id},routine,2020-05-06,noted,Seen with ${id}`),
    ...Array(30).fill("MRN7001,routine,2020-05-07,rare-code,Rare disease"),
    "MRN7002,routine,1947-08-09,one,",
    "MRN7005,routine,Yolanda,one,",
  ];
  const files = {
    "source/patients.csv": `id,born,name\n${ids.map((id, n) => `${id},1940-01-01,${{ 3: "Quimby", 4: "Per Person", 5: "One" }[n] ?? `Name${n}`}\n`).join("")}`,
    "source/events/MRN7000.csv": `${events.join("\n")}\n`,
    "source/quimby.csv": "a\n",
    "source/letters/Ulrich.txt": "a\n",
    "source/invoices.csv": "a\n",
    "steps/events.yaml": EVENTS_STEP,
  };
  return projectOf({ ...SMALL_VOCABULARY, ...files }, WITH_VOCABULARY);
}

const SECRETS =
  /MRN|Quimby|and Per|5550|\(66\)|Xavier|884422|1931|1947|Zebediah|Yolanda|Ulrich|rare-code|Rare disease|2020-05/i;

describe("a report of a project that has patients' details in every corner", () => {
  let folder;
  let html;
  beforeAll(async () => {
    folder = await afterRun(clinic());
    appendFileSync(join(folder, "data/csv_cdm/dev/measurement.csv"), "Yolanda,1\n");
    html = await reportOf(folder);
  });

  test("gives none of them away, nor a path", () => {
    expect(html.replace(/<code>[\da-f]{16}<\/code>|\d+\.\d+/g, "")).not.toMatch(SECRETS);
    expect(html).not.toContain(folder);
  });

  test("keeps what many people share, and what is nobody's", () => {
    for (const kept of [
      "kind = &#x27;routine&#x27;",
      "&lt;b&gt;Common&lt;/b&gt;",
      "who withdrew",
      "One person per row",
      "length(code) = 3",
      "4001, 4002)",
      "then 4003 else nullif(…, …)",
      "invoices.csv",
      "events/*.csv",
    ])
      expect(html).toContain(kept);
    expect(wordsOf(html)).toContain("Not as Warren published them: measurement.");
  });

  test("rounds counts, so that a masked one cannot be had by subtraction", () => {
    // Read, written, filtered and rejected are 80, 77, 2 and 1.
    expect(wordsOf(html)).toContain("events/*.csv observation 80 75 &lt;10 &lt;10 0 0 0");
  });

  test("runs nothing and fetches nothing", () => {
    expect(html).not.toMatch(/<(script|link|img|iframe|b)\b|href="[^#]|url\(/);
    expect(html).toContain("&lt;script&gt;alert(");
  });

  test("is exact and complete when unmasked", async () => {
    const words = wordsOf(await reportOf(folder, "--unmasked"));
    for (const shown of ["observation 80 77 2 1", "rare-code", "MRN7003", "This report is unmasked"])
      expect(words).toContain(shown);
  });

  test("leaves out descriptions once the patients that they could name have left the source", async () => {
    editFile(folder, "source/patients.csv", /MRN7003.*\n/, "");
    const stale = await reportOf(folder);
    expect(stale).not.toMatch(/Quimby|MRN/i);
    expect(stale).toContain("Changed since the publish: person.");
  });

  test("is not written over a file of another kind", async () => {
    expect((await warren(folder, "report", "--out", join(folder, "warren.yaml"))).code).toBe(2);
  });
});

describe.skipIf(!hasSharedData)("synthmas", () => {
  test.each([EXPORT_30, EXPORT_32])("the report of %s holds no patient's id or name", async (source) => {
    const folder = await afterRun(
      await createSyntheaProject({ folder: tempFolder(), source, vocabulary: VOCABULARY }),
    );
    const html = await reportOf(folder);
    const personal = ["Id", "FIRST", "LAST", "MAIDEN", "SSN", "DRIVERS", "PASSPORT", "ADDRESS", "BIRTHDATE"];
    const secrets = [
      ...parseCsv(textOf(source, "patients.csv")).flatMap((patient) =>
        personal.map((column) => patient[column]),
      ),
      ...parseCsv(textOf(source, "encounters.csv")).map(({ Id }) => Id),
    ].filter(Boolean);
    expect(secrets.length).toBeGreaterThan(200);
    expect(secrets.filter((secret) => html.includes(secret))).toEqual([]);
    for (const part of [
      "Step synthmas-visits",
      "careplans.csv",
      "hospice → 42898160",
      "People by age and sex",
      "Every fatal check that applies passed",
    ])
      expect(html).toContain(part);
  });
});
