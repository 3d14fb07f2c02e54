import { existsSync, globSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { warren } from "../../../support/cli.js";
import { AT, killAt } from "../../../support/faults.js";
import { editFile, writeFiles } from "../../../support/folders.js";
import {
  eventsProject,
  observations,
  PEOPLE,
  problemsIn,
  rejectsOf,
  runProject,
} from "../../../support/project.js";
import { addPatientAtTop, publishedChain, rerun, restore, staleIn } from "../../../support/runs.js";
import { SMALL_VOCABULARY, WITH_VOCABULARY } from "../../../support/small-vocabulary.js";

const STABLE_PEOPLE = {
  "steps/person.yaml": PEOPLE["steps/person.yaml"].replace("    store_", "    stable_id: id\n    store_"),
};

async function runWith(project, files) {
  writeFiles(project, files);
  const run = await runProject(project);
  expect(run.problem).toBe(null);
  expect(await staleIn(project)).toEqual({});
  return run;
}

test("a key keeps its id, new keys take the next, and no id is used again after a delete, a failure or a restore", async () => {
  const project = eventsProject("id\n", observations({}, { stable_id: "id" }), STABLE_PEOPLE);
  const people = (...ids) => ({
    "source/patients.csv": `id,born\n${ids.map((id) => `${id},1980-01-01\n`).join("")}`,
  });
  const idsAfter = async (...ids) =>
    (await runWith(project, people(...ids))).rows("person", "person_source_value", "person_id").join(" ");
  expect(await idsAfter("a", "b", "c")).toBe("a,1 b,2 c,3");
  expect(await idsAfter("y", "b", "x", "a")).toBe("y,4 b,2 x,5 a,1");

  writeFiles(project, { ...people("failed", "a"), "source/events.csv": "id\n1\n1\n" });
  expect((await runProject(project)).status).toBe("failed");
  writeFiles(project, { "source/events.csv": "id\n" });
  await restore(project);
  const run = await runWith(project, people("z", "c", "x"));
  expect(run.rows("person", "person_id")).toEqual(["6", "3", "5"]);
  expect(run.rows("observation_period", "person_id", "observation_period_id").join(" ")).toBe("3,3 5,5 6,6");
  expect(run.warnings.map(({ code }) => code)).not.toContain("person_ids_moved");
  expect(readFileSync(join(project, "data/ids/dev/register.json"), "utf8")).toContain('"person": "6"');
});

test("new ids move from the store to the register, and a resumed run that has lost them publishes nothing", async () => {
  const project = eventsProject("id\n1\n", observations({}, { stable_id: "id" }));
  const inStore = () => globSync("data/store/**/*.ids.parquet", { cwd: project });
  await killAt(project, ["run"], AT.commit);
  rmSync(join(project, inStore()[0]));
  expect((await warren(project, "resume")).stderr).toMatch(/new ids of observation .* have been lost/);
  expect(existsSync(join(project, "data/ids/dev/register.json"))).toBe(false);

  expect((await runWith(project, {})).rows("observation", "observation_id")).toEqual(["1"]);
  expect(inStore()).toEqual([]);
});

test("each of a key's rows keeps its id when another target appears or goes, and a corrected code keeps the id", async () => {
  const codeMap = (...targets) => ({
    "codes.csv": `source_code,source_concept_id,source_vocabulary_id,source_code_description,target_concept_id,target_vocabulary_id,valid_start_date,valid_end_date,invalid_reason\n${targets.map((id) => `x,0,L,x,${id},S,1970-01-01,2099-12-31,\n`).join("")}`,
  });
  const map = observations(
    { observation_concept_id: { concept: "code", code_map: "codes.csv" } },
    { stable_id: "id" },
  );
  const project = eventsProject("id,code\n1,x\n", map, SMALL_VOCABULARY, WITH_VOCABULARY);
  const idsAfter = async (...targets) =>
    (await runWith(project, codeMap(...targets)))
      .rows("observation", "observation_concept_id", "observation_id")
      .join(" ");
  expect(await idsAfter(20)).toBe("20,1");
  expect(await idsAfter(10)).toBe("10,1");
  await restore(project);
  expect(await idsAfter(20)).toBe("20,1");
  expect(await idsAfter(10, 20)).toBe("10,2 20,1");
  expect(await idsAfter(10, 21)).toBe("10,2 21,1");
  expect(await idsAfter(10)).toBe("10,2");
  expect(await idsAfter(10, 21, 22)).toBe("10,2 21,1 22,3");
  expect(await idsAfter(11, 22)).toBe("11,1 22,3");
});

test("by_domain, an unpivot and a second writer share a table's ids, and a cascade changes none", async () => {
  const columns = {
    person: 1,
    start: "2020-01-01",
    concept: { concept: "code", vocabulary: "S" },
    source_value: "id",
  };
  const wide = observations(
    { observation_source_value: "id || name" },
    { stable_id: ["'wide'", "id"], unpivot: { columns: ["p", "q"], name: "name", value: "cell" } },
  );
  const project = eventsProject(
    "id,code,p,q\n1,two,,x\n2,one,x,\n",
    { from: "events.csv", to: "by_domain", unmapped: "observation", stable_id: "id", columns },
    { ...SMALL_VOCABULARY, ...STABLE_PEOPLE, "steps/wide.yaml": { id: "wide", maps: [wide] } },
    WITH_VOCABULARY,
  );
  const ids = (run, table, prefix) => run.rows(table, `${prefix}_source_value`, `${table}_id`).join(" ");
  expect(ids(await runWith(project, {}), "observation", "observation")).toBe("1,1 1q,2 2p,3");
  const run = await runWith(project, { "source/events.csv": "id,code,p,q\n0,two,,\n1,two,x,x\n2,one,,x\n" });
  expect((await rerun(project, "wide")).status).toBe("succeeded");
  expect(ids(run, "observation", "observation")).toBe("0,4 1,1 1p,5 1q,2 2q,6");
  expect(ids(run, "condition_occurrence", "condition")).toBe("0,3 1,1 2,2");
});

test("an empty or repeated key is a problem row, and parts of a key never run together", async () => {
  const tolerant = (stable_id, where) => observations({}, { stable_id, where, tolerate: 9 });
  const project = eventsProject("a,b,c\nx|y,z,1\nx,y|z,1\n,,1\nx,,1\nx,y|z,1\n", [
    tolerant(["'k'", "a", "b"]),
    tolerant(["'k'", "a", "b"], "b = 'z'"),
  ]);
  expect((await runProject(project)).rows("observation", "observation_id")).toEqual(["1", "2", "3"]);
  expect(
    (await rejectsOf(project, "events")).map(({ line, reason }) => `${line} ${reason.split(";")[0]}`),
  ).toEqual([
    "4 is empty, and stable_id needs a key",
    "6 is the stable_id of an earlier row",
    "2 is a stable_id that an earlier map of this table has used",
  ]);
});

test("a table's writers must all have stable ids or none, and a map that fills its own id can have none", async () => {
  const codes = async (maps) => (await problemsIn(eventsProject("id\n1\n", maps))).map(({ code }) => code);
  expect(await codes([observations({}, { stable_id: "id" }), observations()])).toContain("needs_stable_id");
  expect(await codes(observations({ observation_id: "id" }, { stable_id: "id" }))).toContain(
    "invalid_format",
  );
});

test("a run without stable ids says that person_ids went to other patients, and is silent when none did", async () => {
  const project = await publishedChain();
  const moved = async () =>
    (await runProject(project)).warnings.find(({ code }) => code === "person_ids_moved")?.message;
  addPatientAtTop(project);
  expect(await moved()).toMatch(/gives (\d+) of the \1 published person_ids to other patients/);
  editFile(project, "source/patients.csv", "new,1990", "new,1991");
  expect(await moved()).toBeUndefined();
});

test("keys that lost their leading zeros get no new ids, unless they are said to be exact", async () => {
  const map = (rest) => observations({}, { stable_id: ["'event'", "id"], ...rest });
  const project = eventsProject("id\n007\n008\n120\n", map());
  await runWith(project, {});
  for (const ids of ["7\n8\n120\n121", "7.0\n8.0\n120.0"]) {
    writeFiles(project, { "source/events.csv": `id\n${ids}\n` });
    expect((await runProject(project)).problem).toMatchObject({ code: "key_form" });
  }
  const idsAfter = async (files) => (await runWith(project, files)).rows("observation", "observation_id");
  expect(await idsAfter({ "source/events.csv": "id\n007\n7\n008\n" })).toEqual(["1", "4", "2"]);
  const exact = JSON.stringify({ id: "events", maps: [map({ exact_keys: true })] });
  expect(await idsAfter({ "source/events.csv": "id\n8\n", "steps/events.yaml": exact })).toEqual(["5"]);
});

test("keys in another case or date format get no new ids", async () => {
  const map = observations({}, { stable_id: ["id", "day"] });
  const project = eventsProject("id,day\nab,2020-01-04\ncd,2020-02-03\n", map);
  await runWith(project, {});
  for (const rows of [
    "ab,04/01/2020\ncd,03/02/2020",
    "ab,1/4/2020 0:00\ncd,2/3/2020 0:00",
    "AB,2020-01-04\nCD,2020-02-03",
  ]) {
    writeFiles(project, { "source/events.csv": `id,day\n${rows}\n` });
    expect((await runProject(project)).problem).toMatchObject({ code: "key_form" });
  }
  const { rows } = await runWith(project, { "source/events.csv": "id,day\nab,05/01/2020\n" });
  expect(rows("observation", "observation_id")).toEqual(["3"]);
  const later = await runWith(project, { "source/events.csv": "id,day\nab,01/05/2020\n" });
  expect(later.rows("observation", "observation_id")).toEqual(["4"]);
});

test("a key keeps its id when one of its parts changes between a constant and a column", async () => {
  const step = (...keys) =>
    JSON.stringify({ id: "events", maps: keys.map((key) => observations({}, { stable_id: key })) });
  const project = eventsProject("id,kind\n1,a\n", observations());
  const idsWith = async (...keys) =>
    (await runWith(project, { "steps/events.yaml": step(...keys) })).rows("observation", "observation_id");
  expect(await idsWith(["'b'", "id"], ["'a'", "id"], ["id"])).toEqual(["1", "2", "3"]);
  expect(await idsWith(["kind", "id"], ["'b'", "'1'"])).toEqual(["2", "1"]);
  writeFiles(project, { "steps/events.yaml": step(["'a'", "id"], ["kind", "id"]) });
  expect((await runProject(project)).problem.message).toMatch(/an earlier map of this table has used/);
});

test("an edit to stable_id that gives person_ids to other patients says so, and one to the index key does not", async () => {
  const files = { ...STABLE_PEOPLE, "source/patients.csv": "id,no,born\n1,2,1980-01-01\n2,1,1980-01-01\n" };
  const project = eventsProject("id\n", observations(), files);
  const warnsAfter = async (from, to) => {
    editFile(project, "steps/person.yaml", from, to);
    return (await runProject(project)).warnings.some(({ code }) => code === "person_ids_moved");
  };
  await runProject(project);
  expect(await warnsAfter("store_index_map: id", "store_index_map: no")).toBe(false);
  expect(await warnsAfter("stable_id: id", "stable_id: no")).toBe(true);
});
