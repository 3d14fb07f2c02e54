import { afterEach, expect, test, vi } from "vitest";
import { PartitionedRows } from "../../../../electron/engine/executor/partitioned/partitioned-rows.ts";
import { editFile, writeFiles } from "../../../support/folders.js";
import { outcomeOf } from "../../../support/partitions.js";
import { eventsProject, observations, runProject } from "../../../support/project.js";
import { seeded } from "../../../support/seeded.js";
import { SMALL_VOCABULARY } from "../../../support/small-vocabulary.js";

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

const HEADER =
  "source_code,source_concept_id,source_vocabulary_id,source_code_description,target_concept_id,target_vocabulary_id,valid_start_date,valid_end_date,invalid_reason";

/** Each month, keys come, go, return, repeat and change their patient and code, and codes gain and lose concepts. */
function month(random) {
  const csv = (count, keyOf) =>
    `id,patient,code\n${Array.from({ length: count }, () => `${keyOf()},${random.pick("abc")},${random.pick("xyz")}\n`).join("")}`;
  const targets = [..."xy"].flatMap((code) =>
    [10, 11, 20, 21, 22]
      .filter(() => random.chance(0.5))
      .map((id) => `${code},0,L,,${id},S,1970-01-01,2099-12-31,\n`),
  );
  return {
    "source/events.csv": csv(40, () => `00${random.below(70)}`),
    "source/more.csv": csv(20, () => `00${50 + random.below(40)}`),
    "codes.csv": `${HEADER}\n${targets.join("")}`,
  };
}

function project(partitions) {
  const stable = { stable_id: "id", tolerate: 99 };
  const routed = {
    from: "events.csv",
    to: "by_domain",
    unmapped: "observation",
    tables: ["condition_occurrence", "drug_exposure", "observation"],
    store_index_map: "id",
    columns: {
      person: 1,
      concept: { concept: "code", code_map: "codes.csv" },
      start: "2020-01-01",
      source_value: "id",
    },
    ...stable,
  };
  const earlier = { lookup: "observation", key: "'00' || (id::int - 50)", missing: "empty" };
  const second = observations(
    { observation_source_value: "id", observation_event_id: earlier },
    { from: "more.csv", ...stable },
  );
  return eventsProject("", [routed, second], SMALL_VOCABULARY, {
    environment: { vocabulary: "vocabulary", partitions },
    sources: { "{events,more}.csv": { patient: "patient" } },
  });
}

test("tasks give the stable ids that one process does, month after month, and refuse respelled keys alike", async () => {
  vi.stubEnv("WARREN_FILE_ROWS", "12");
  const inTasks = vi.spyOn(PartitionedRows.prototype, "rejectRepeatedDigests");
  const random = seeded(process.env.SEED ?? 5);
  const [whole, parted] = [project(undefined), project(3)];
  const runBoth = async (files) => {
    const [expected, found] = await Promise.all(
      [whole, parted].map(async (folder) => {
        writeFiles(folder, files);
        return outcomeOf(await runProject(folder));
      }),
    );
    expect(found).toEqual(expected);
    return found;
  };
  const reasons = [];
  let files;
  for (const partitions of [3, 2, 1]) {
    editFile(parted, "warren.yaml", /partitions: \d/, `partitions: ${partitions} `);
    files = month(random);
    const { problem, rejects } = await runBoth(files);
    expect(problem).toBeNull();
    reasons.push(...rejects.map(({ reason }) => reason));
  }
  expect(inTasks).toHaveBeenCalledTimes(6);
  expect(reasons.join()).toMatch(/an earlier row.*an earlier map/);

  // Another spelling is a new key while the first is still there.
  const events = files["source/events.csv"];
  const both = events + events.replace(/^id.*\n/, "").replace(/^00/gm, "");
  expect((await runBoth({ "source/events.csv": both })).problem).toBeNull();
  const { problem } = await runBoth({ "source/events.csv": events.replace(/^\d+/gm, "$&.0") });
  expect(problem.code).toBe("key_form");
});
