import { appendFileSync, renameSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { startCascade } from "../../../../electron/orchestrator/run/start.ts";
import { cdmRows } from "../../../support/cli.js";
import { editFile, writeFiles } from "../../../support/folders.js";
import { eventsProject, inSnapshot, observations, runProject } from "../../../support/project.js";
import { published, stamps } from "../../../support/published.js";
import {
  addPatientAtTop,
  followUps,
  freshlyPublished,
  planOf,
  publishedChain,
  rerun,
  staleIn,
  statusOf,
  stepIn,
  stepsThatRan,
} from "../../../support/runs.js";

const POST = "post-automation";
const TRIO = ["billing", "diagnoses", "labs"];
const remove = (project, path) => rmSync(join(project, path), { recursive: true });

test("comments, layout, descriptions, file names and touches make nothing stale", async () => {
  const project = await publishedChain();
  editFile(project, "steps/person.yaml", "maps:", "# Everyone\ndescription: People\n\nmaps:");
  editFile(project, "steps/diagnoses.yaml", "code <> 'void'", "code   <> 'void' -- entered in error");
  editFile(project, "warren.yaml", "name: chain", "name: renamed # for the board");
  renameSync(join(project, "steps/labs.yaml"), join(project, "steps/laboratory.yaml"));
  for (const file of ["source/patients.csv", "data/csv_cdm/dev/person.csv"])
    utimesSync(join(project, file), 1, 1);
  expect(await staleIn(project)).toEqual({});
});

test("an edit is seen though it keeps the file's size and modification time", async () => {
  const project = await publishedChain();
  const path = join(project, "source/labs.csv");
  utimesSync(path, 1000, 1000);
  await expect.poll(() => Date.now() - statSync(path).ctimeMs).toBeGreaterThan(50);
  expect(await staleIn(project)).toEqual({});
  editFile(project, "source/labs.csv", "139.5", "135.9");
  utimesSync(path, 1000, 1000);
  expect(await staleIn(project)).toEqual({ labs: ["labs.csv changed"] });
  editFile(project, "source/labs.csv", "135.9", "139.5");
  expect(await staleIn(project)).toEqual({});
});

describe("status gives the reason, and rerun --stale does the least that makes everything current", () => {
  test.each([
    {
      after: "an edit to a mapping that no other step notices",
      edit: (project) => editFile(project, "steps/prescriptions.yaml", "value: drug", "value: lower(drug)"),
      stale: { prescriptions: ["its mapping changed"] },
      ran: ["prescriptions"],
    },
    {
      after: "a patient is added at the end",
      edit: (project) => editFile(project, "source/patients.csv", /$/, "new,1990-01-01,M\n"),
      stale: { person: ["patients.csv changed"] },
      ran: ["person", ...TRIO, "prescriptions", POST],
    },
    {
      after: "a change to people that keeps their ids",
      edit: (project) => editFile(project, "source/patients.csv", "15,F", "15,M"),
      stale: { person: ["patients.csv changed"] },
      ran: ["person", POST],
    },
    {
      after: "an output is edited",
      edit: (project) => editFile(project, "data/csv_cdm/dev/measurement.csv", "sodium", "SODIUM"),
      stale: { labs: ["its output measurement was edited"] },
      ran: TRIO,
    },
    {
      after: "a derived table and an empty one are deleted",
      edit: (project) => {
        for (const table of ["observation_period", "note"]) remove(project, `data/csv_cdm/dev/${table}.csv`);
      },
      stale: {
        "pre-automation": ["its output note was deleted"],
        [POST]: ["its output observation_period was deleted"],
      },
      ran: [POST],
    },
    {
      after: "an index map is deleted and a sequence edited",
      edit: (project) => {
        remove(project, "data/indexes/dev/person");
        appendFileSync(join(project, "data/indexes/dev/globalSeq/drug_exposure"), "0");
      },
      stale: {
        person: ["its output indexes/dev/person/person.1.parquet was deleted"],
        prescriptions: ["its output indexes/dev/globalSeq/drug_exposure was edited"],
      },
      ran: ["person", "prescriptions"],
    },
    {
      after: "a step's stored rows are deleted",
      edit: (project) => remove(project, "data/store/1/person"),
      stale: { person: ["its stored rows, under data/store, were deleted"] },
      ran: ["person"],
    },
    {
      after: "a step is removed",
      edit: (project) => remove(project, "steps/prescriptions.yaml"),
      stale: {
        "pre-automation": ["the step prescriptions no longer exists, and the CDM still holds its rows"],
        [POST]: ["drug_exposure changed"],
      },
      ran: [POST],
    },
    {
      after: "a step is renamed",
      edit: (project) => editFile(project, "steps/prescriptions.yaml", "id: prescriptions", "id: drugs"),
      stale: {
        "pre-automation": ["the step prescriptions no longer exists, and the CDM still holds its rows"],
        drugs: ["it has not run yet"],
        [POST]: ["drug_exposure changed"],
      },
      ran: ["drugs", POST],
    },
    {
      after: "the CDM version changes",
      edit: (project) => editFile(project, "warren.yaml", "5.4", "5.3"),
      stale: Object.fromEntries(
        ["person", ...TRIO, "prescriptions", POST].map((id) => [
          id,
          ["the CDM's version, ids or extensions changed"],
        ]),
      ),
      ran: ["person", ...TRIO, "prescriptions", POST],
    },
  ])("after $after", async ({ edit, stale, ran }) => {
    const project = await publishedChain();
    edit(project);
    expect(await staleIn(project)).toEqual(stale);
    expect(stepsThatRan(await rerun(project, null))).toEqual(ran);
    expect(await staleIn(project)).toEqual({});
    expect(published(project)).toEqual(await freshlyPublished(project));
  });
});

test("a missing source is named", async () => {
  const project = await publishedChain();
  remove(project, "source/labs.csv");
  expect(await staleIn(project)).toEqual({ labs: ["labs.csv is missing"] });
});

test("a changed code map is named", async () => {
  const codes = "source_code,source_vocabulary_id,target_concept_id\nx,local,11\n";
  const map = observations({ observation_concept_id: { concept: "code", code_map: "codes.csv" } });
  const { folder } = await runProject(eventsProject("code\nx\n", map, { "codes.csv": codes }));
  editFile(folder, "codes.csv", "11", "12");
  expect(await staleIn(folder)).toEqual({ events: ["the code map codes.csv changed"] });
  await rerun(folder, null);
  expect(cdmRows(folder, "observation")[0].observation_concept_id).toBe("12");
});

test("a step whose file is broken keeps its rows, and stops only the cascades that it could join or follow", async () => {
  const project = await publishedChain();
  writeFiles(project, { "steps/labs.yaml": "id: [" });
  const before = stamps(project);

  expect(await staleIn(project)).toEqual({ labs: ["its file has a problem"] });
  for (const target of ["billing", "person", null])
    expect((await planOf(project, target)).refusal.code).toBe("invalid_project");
  expect((await rerun(project, "prescriptions")).status).toBe("succeeded");
  expect(stamps(project)).toEqual(before);
});

test("any cascade drops a removed step's rows, and the later writers of its tables follow up", async () => {
  const project = await publishedChain();
  remove(project, "steps/billing.yaml");
  expect((await planOf(project, "prescriptions")).drops).toEqual(["billing"]);
  expect(followUps(await rerun(project, "prescriptions"))).toEqual(["diagnoses", "labs", POST]);
  expect(published(project)).toEqual(await freshlyPublished(project));
});

test("a follow-up takes the later writers of its table with it, and the earlier ones keep their rows", async () => {
  const writer = (id, columns) => ({ [`steps/${id}.yaml`]: { id, maps: [observations(columns)] } });
  const files = {
    ...writer("early"),
    ...writer("reader", { person_id: { lookup: "person", key: "patient" } }),
    ...writer("tail"),
  };
  const { folder } = await runProject(eventsProject("patient\nb\n", observations(), files));
  editFile(folder, "source/patients.csv", "\n", "\nnew,1990-01-01\n");
  expect(followUps(await rerun(folder, "person"))).toEqual(["reader", "tail", POST]);
  expect(cdmRows(folder, "observation").map((row) => row.person_id)).toEqual(["1", "1", "3", "1"]);
});

test("a cascade leaves a stale step outside it alone, and an output that was edited by hand", async () => {
  const project = await publishedChain();
  editFile(project, "source/labs.csv", "139.5", "140");
  editFile(project, "data/csv_cdm/dev/person.csv", "p3", "P3");
  const before = stamps(project);
  expect(stepsThatRan(await rerun(project, "prescriptions"))).toEqual(["prescriptions"]);
  expect(stamps(project)).toEqual(before);
  expect(Object.keys(await staleIn(project))).toEqual(["person", "labs"]);
  expect(stepIn(await statusOf(project), "labs").state).toBe("succeeded");
});

describe("a cascade is refused, with 'run the pipeline first',", () => {
  const expectRefused = (project, target) =>
    expect(rerun(project, target)).rejects.toThrow("run the pipeline first");

  test("when its upstream has been published without the index map that it reads", async () => {
    const visits = {
      from: "events.csv",
      to: "visit_occurrence",
      columns: { person_id: 1, visit_start_date: "2020-01-01", visit_end_date: "2020-01-01" },
    };
    const { folder } = await runProject(
      eventsProject("visit\nv1\n", observations(), { "steps/visits.yaml": { id: "visits", maps: [visits] } }),
    );
    editFile(folder, "steps/visits.yaml", "    columns:", "    store_index_map: visit\n    columns:");
    editFile(
      folder,
      "steps/events.yaml",
      "columns:",
      "columns:\n      visit_occurrence_id: { lookup: visit_occurrence, key: visit, missing: skip }",
    );

    await expectRefused(folder, "events");
    await rerun(folder, null);
    expect(cdmRows(folder, "observation")[0].visit_occurrence_id).toBe("1");
  });

  test("when a step that must follow up has an upstream that was never published", async () => {
    const files = {
      "steps/site.yaml": {
        id: "site",
        maps: [{ from: "events.csv", to: "care_site", columns: { care_site_name: "patient" } }],
      },
    };
    const map = observations({ person_id: { lookup: "person", key: "patient" } });
    const { folder } = await runProject(eventsProject("patient\nb\n", map, files));
    editFile(folder, "steps/person.yaml", "id: person", "id: people");
    await expectRefused(folder, "site");
  });

  test("when the steps outside it hold another CDM version", async () => {
    const project = await publishedChain();
    editFile(project, "warren.yaml", "5.4", "5.3");
    await expectRefused(project, "labs");
  });
});

test("a confirmed plan is not swapped for another", async () => {
  const project = await publishedChain();
  const { token } = await planOf(project, null);
  addPatientAtTop(project);
  await expect(inSnapshot(project, (snapshot) => startCascade(snapshot, null, token))).rejects.toThrow(
    "The project changed after this plan was shown",
  );
});
