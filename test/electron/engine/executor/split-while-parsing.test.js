import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { writeFiles } from "../../../support/folders.js";
import { outcomeOf } from "../../../support/partitions.js";
import { eventsProject, observations, runProject } from "../../../support/project.js";

afterEach(() => vi.unstubAllEnvs());

const rows = Array.from({ length: 90 }, (_, n) =>
  [
    n % 13 ? "abcde"[n % 5] : "",
    `visit ${n % 7}`,
    n % 40 === 17 ? "soon" : `2020-01-${10 + (n % 11)}`,
  ].join(),
);
const csv = (some) => `patient,visit,day\n${some.join("\n")}\n`;

/** `edition` tells the maps of successive runs apart, so that none is reused. */
const numberedBy = (key, edition, from = "events.csv") =>
  observations(
    {
      observation_date: "day",
      value_as_string: "patient || visit",
      value_as_number: `row_number() over (partition by ${key})`,
    },
    { from, where: `${edition} > 0`, tolerate: 9 },
  );

const settingsOf = (patient, partitions) => ({
  environment: { partitions },
  sources: { "events*.csv": { patient } },
});

const splitsIn = (folder) =>
  readdirSync(join(folder, "data/cache"), { recursive: true }).filter((path) =>
    path.endsWith("split-0.parquet"),
  );

test("a source that was shared out as it was parsed serves any other patient column or number of partitions", async () => {
  vi.stubEnv("WARREN_FILE_ROWS", "6");
  const folder = eventsProject(csv(rows), []);
  const whole = {};
  for (const key of ["patient", "visit"])
    whole[key] = await outcomeOf(await runProject(eventsProject(csv(rows), numberedBy(key, 1))));
  expect(whole.patient.rejects.map(({ line }) => line)).toEqual([19, 59]);

  const layouts = [["patient", 3], ["patient", 2], ["visit", 3], ["visit"]];
  for (const [edition, [key, partitions]] of layouts.entries()) {
    const next = eventsProject("", numberedBy(key, edition + 1), {}, settingsOf(key, partitions));
    for (const name of ["warren.yaml", "steps/events.yaml"])
      writeFiles(folder, { [name]: readFileSync(join(next, name), "utf8") });
    expect(await outcomeOf(await runProject(folder))).toEqual(whole[key]);
    expect(splitsIn(folder)).toHaveLength(Math.min(edition, 2));
  }
});

test("files that are shared out as they are parsed can be read together with others", async () => {
  vi.stubEnv("WARREN_FILE_ROWS", "6");
  const outcomeIn = async (last, partitions) => {
    const files = { "source/events-2.csv": csv(last) };
    const map = numberedBy("patient", 1, "events*.csv");
    return outcomeOf(
      await runProject(eventsProject(csv(rows), map, files, settingsOf("patient", partitions))),
    );
  };
  // One row is too few for tasks to parse.
  for (const last of [rows.slice(0, 20), rows.slice(0, 1)])
    expect(await outcomeIn(last, 3)).toEqual(await outcomeIn(last));
});
