import { createHmac } from "node:crypto";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { cdmFiles, cdmRows, warren } from "../../../support/cli.js";
import { designApi } from "../../../support/design.js";
import { AT, killAt } from "../../../support/faults.js";
import { editFile, filesHolding, tempFolder, writeFiles } from "../../../support/folders.js";
import {
  eventsProject,
  observations,
  problemsIn,
  projectOf,
  rejectsOf,
  runProject,
} from "../../../support/project.js";
import { published } from "../../../support/published.js";
import { freshlyPublished, rerun, restore, staleIn } from "../../../support/runs.js";
import { SMALL_VOCABULARY } from "../../../support/small-vocabulary.js";

const SECRET = "correct horse battery staple";
const POLICY = { secret_env: "WARREN_SECRET", pseudonymize: true, shift_dates: 180, exclude: "optouts.csv" };
beforeEach(() => void vi.stubEnv("WARREN_SECRET", SECRET));

const hmac = (purpose, text) =>
  createHmac("sha256", createHmac("sha256", SECRET).update(purpose).digest()).update(text).digest("hex");

/** A person's true date as the policy should publish it, worked out without the engine. */
function moved(key, date) {
  const draw = Number.parseInt(hmac("shift", key).slice(0, 12), 16) % 360;
  const days = (Math.floor(draw / 2) + 1) * (draw % 2 ? -1 : 1);
  return new Date(Date.parse(date) + days * 86_400_000).toJSON().slice(0, 10);
}

const step = (id, ...maps) => ({ [`steps/${id}.yaml`]: { id, maps } });
const person = { lookup: "person", key: "patient" };
const lookupVisit = { lookup: "visit_occurrence", key: "visit" };

/** Patient 007 opts out. Patient 9 shares a home with 8, and "zz" is nobody. */
const CLINIC = {
  "optouts.csv": "patient,reason\n007,asked\n9,asked\ngone,asked\n",
  "source/homes.csv":
    "home,street,zip\nh1,1 Elm St,11111\nh2,2 Oak St,22222\nh3,3 Ash St,33333\nh4,4 Fir St,44444\n",
  "source/patients.csv":
    "id,born,home\nab,1980-12-31,h1\n007,1975-11-30,h2\n8,2001-01-01,h3\n9,not a date,h3\n",
  "source/visits.csv": `visit,patient,start,stop,charge
v1,ab,2020-03-01 10:30:00,2020-03-05,10
v2,007,2020-04-01 00:00:00,2020-04-02,20
v3,8,2020-06-20 00:00:00,2099-12-31,30
v4,gone,2020-05-01 00:00:00,2020-05-01,40
v5,zz,2020-05-01 00:00:00,2020-05-01,50
v6,9,unreadable,2020-05-01,60
`,
  ...step("location", {
    from: "homes.csv",
    to: "location",
    store_index_map: "home",
    columns: { address_1: "street", zip: "zip", latitude: "1.5" },
  }),
  ...step("person", {
    from: "patients.csv",
    to: "person",
    store_index_map: "id",
    columns: {
      year_of_birth: "year(born::date)",
      month_of_birth: "month(born::date)",
      day_of_birth: "day(born::date)",
      person_source_value: "id",
      location_id: { lookup: "location", key: "home" },
    },
  }),
  ...step("visits", {
    from: "visits.csv",
    to: "visit_occurrence",
    store_index_map: "visit",
    tolerate: 1,
    columns: {
      person_id: person,
      visit_start_date: "start",
      visit_start_datetime: "start",
      visit_end_date: "stop",
      visit_source_value: "visit",
    },
  }),
  ...step("costs", {
    from: "visits.csv",
    to: "cost",
    tolerate: 1,
    columns: { cost_event_id: lookupVisit, cost_domain_id: { value: "Visit" }, total_cost: "charge" },
  }),
};

const clinic = (files = {}, privacy = {}, settings = {}) =>
  projectOf(
    { ...CLINIC, ...files },
    {
      ...settings,
      environment: {
        ...settings.environment,
        extract_date: "2020-06-25",
        privacy: { ...POLICY, ...privacy },
      },
    },
  );

async function succeeded(folder) {
  const run = await runProject(folder);
  expect(run.problem).toBeNull();
  return run;
}

test("one run pseudonymizes, shifts and excludes, and still shows a real orphan", async () => {
  const { rows, step, folder, warnings } = await succeeded(clinic());
  expect(warnings).toEqual([]);
  const birth = (key, date) => moved(key, date).split("-").map(Number).map(String);
  expect(rows("person", "person_source_value", "year_of_birth", "month_of_birth", "day_of_birth")).toEqual([
    [hmac("pseudonym", "person_source_value:ab").slice(0, 32), ...birth("ab", "1980-12-31")],
    [hmac("pseudonym", "person_source_value:8").slice(0, 32), ...birth("8", "2001-01-01")],
  ]);
  expect(rows("visit_occurrence", "visit_start_datetime", "visit_end_date")).toEqual([
    [`${moved("ab", "2020-03-01")} 10:30:00`, moved("ab", "2020-03-05")],
    [`${moved("8", "2020-06-20")} 00:00:00`, "2099-12-31"],
  ]);
  expect(rows("location", "address_1", "zip", "latitude")).toEqual(
    ["11111", "33333", "44444"].map((zip) => ["", zip, ""]),
  );
  expect(rows("person", "location_id")).toEqual(["1", "2"]);
  expect(rows("cost", "cost_event_id", "total_cost").map((row) => row.map(Number))).toEqual([
    [1, 10],
    [2, 30],
  ]);

  expect(step("location").rows).toMatchObject({ read: 4, written: 3, excluded: 1 });
  expect(step("person").rows).toMatchObject({ read: 4, written: 2, rejected: 0, excluded: 2 });
  for (const id of ["visits", "costs"])
    expect(step(id).rows).toMatchObject({
      read: 6,
      written: 2,
      filtered: 0,
      rejected: 1,
      excluded: 3,
      missed: 0,
    });
  expect((await rejectsOf(folder, "visits")).map(({ value }) => value)).toEqual(["zz"]);
  expect(filesHolding(folder, SECRET)).toEqual([]);
});

test("periods end at the extract's true date, and notes, extensions and text fail safe", async () => {
  const event = { person_id: person, visit_occurrence_id: lookupVisit };
  const from = "labs.csv";
  const folder = clinic(
    {
      "source/labs.csv": `patient,visit,day,time,code,other
ab,v1,2020-03-02,10:15,seen 2020-03-02 3/2/2020,007
8,v3,2020-06-21,2020-06-21,0002-7510-01,ab
007,v2,2020-04-01,,x,ab
`,
      ...step(
        "labs",
        {
          from,
          to: "measurement",
          columns: {
            ...event,
            measurement_date: "day",
            measurement_time: "time",
            measurement_source_value: "code",
            value_source_value: "code",
            remark: "code",
            listed: "time",
            signed: "day",
            mrn: "_row + 100",
            donor_id: { lookup: "person", key: "other" },
          },
        },
        {
          from,
          to: "drug_exposure",
          columns: { ...event, drug_exposure_start_date: "day", drug_exposure_end_date: "day::date + 90" },
        },
        {
          from,
          to: "note",
          store_index_map: "visit",
          columns: { ...event, note_date: "day", note_text: "code" },
        },
        {
          from,
          to: "note_nlp",
          columns: { note_id: { lookup: "note", key: "visit" }, lexical_variant: "code", nlp_date: "day" },
        },
        {
          from,
          to: "cost",
          columns: { cost_event_id: lookupVisit, cost_domain_id: { value: "Visit" }, billed: "day" },
        },
      ),
    },
    { keep: ["measurement.listed"] },
    {
      extensions: {
        measurement: {
          remark: "text",
          listed: "text",
          signed: "date",
          mrn: "integer",
          donor_id: { type: "integer", references: "person" },
        },
        cost: { billed: "date" },
      },
    },
  );
  const { rows } = await succeeded(folder);
  const days = [moved("ab", "2020-03-02"), moved("8", "2020-06-21")];
  expect(
    rows(
      "measurement",
      "measurement_time",
      "measurement_source_value",
      "value_source_value",
      "remark",
      "listed",
      "signed",
      "mrn",
      "donor_id",
    ),
  ).toEqual([
    ["10:15", "seen [date] [date]", "", "", "10:15", days[0], "", ""],
    ["", "0002-7510-01", "", "", "[date]", days[1], "", "1"],
  ]);
  expect(rows("note", "note_text")).toEqual(["[removed]", "[removed]"]);
  expect(rows("note_nlp", "nlp_date")).toEqual(days);
  expect(new Set(rows("cost", "billed"))).toEqual(new Set([""]));
  expect(rows("observation_period", "observation_period_start_date", "observation_period_end_date")).toEqual([
    [moved("ab", "2020-03-01"), moved("ab", "2020-05-31")],
    [moved("8", "2020-06-20"), moved("8", "2020-06-25")],
  ]);
});

test("a date in a source value is masked in every usual form, and in a code's form where it is the row's own", async () => {
  const masked = {
    "ACC-20200213-01": "ACC-[date]-01",
    13022020: "[date]",
    20200213103000: "[date]103000",
    "2019-Feb-02": "[date]",
    "2019_02_02": "[date]",
    "2nd of February 2019": "[date]",
    "Sat Feb  2 10:30:00 2019": "Sat [date]",
    "14 Februar 2019": "[date]",
    "14 Januar 20": "[date]",
    "14. März 20": "[date]",
    "1er février 2019": "[date]",
    "3 de agosto de 2019": "[date]",
    "14 okt 2019": "[date]",
    "14-DIC-19": "[date]",
    "culture set 2 2019-02-02": "culture set 2 [date]",
    "bed 4 out 02.02.2019": "bed 4 out [date]",
    "2 mar 2019-02-02": "[date]",
    "Feb 14, 2019/1/2": "[date]",
    "2 mag 10 mg": "2 mag 10 mg",
    "Marzo 3, 2019": "[date]",
    "GLU 13.02.20": "GLU [date]",
    "2020 02 13": "[date]",
    20101007: "20101007",
    "2 Decadron 10 mg": "2 Decadron 10 mg",
    "0f0f0f0f-2dec-2123-8000-0f0f0f0f0f0f": "0f0f0f0f-2dec-2123-8000-0f0f0f0f0f0f",
  };
  const map = observations({
    observation_date: "2020-02-13",
    observation_source_value: "code",
    person_id: { lookup: "person", key: "'a'" },
  });
  const environment = { privacy: { secret_env: "WARREN_SECRET", shift_dates: 180 } };
  const csv = `code\n"${Object.keys(masked).join('"\n"')}"\n`;
  const { rows } = await succeeded(eventsProject(csv, map, {}, { environment }));
  expect(rows("observation", "observation_source_value")).toEqual(Object.values(masked));
});

test("a step that reads the CDM shifts its dates once, and by_domain and stable ids change nothing", async () => {
  const { rows } = await succeeded(
    clinic(
      {
        ...SMALL_VOCABULARY,
        ...step("discharges", {
          from: "cdm:visit_occurrence",
          to: "observation",
          where: "visit_end_date = date '2020-03-05'",
          columns: {
            person_id: "person_id",
            visit_occurrence_id: "visit_occurrence_id",
            observation_date: "visit_end_date",
          },
        }),
        ...step("routed", {
          from: "visits.csv",
          to: "by_domain",
          unmapped: "procedure_occurrence",
          tables: "procedure_occurrence",
          stable_id: "visit",
          store_index_map: "visit",
          tolerate: 1,
          columns: { person, visit: lookupVisit, concept: 0, start: "start" },
        }),
      },
      {},
      { environment: { vocabulary: "vocabulary" } },
    ),
  );
  expect(rows("observation", "observation_date")).toEqual([moved("ab", "2020-03-05")]);
  expect(rows("procedure_occurrence", "procedure_date")).toEqual([
    moved("ab", "2020-03-01"),
    moved("8", "2020-06-20"),
  ]);
});

test("an excluded person's row that by_domain finds no table for is not kept among the rejects", async () => {
  const routed = step("routed", {
    from: "visits.csv",
    to: "by_domain",
    unmapped: "observation",
    where: "patient = '007'",
    columns: { person, concept: "charge::integer + 7000", start: "start" },
  });
  const run = await succeeded(
    clinic({ ...SMALL_VOCABULARY, ...routed }, {}, { environment: { vocabulary: "vocabulary" } }),
  );
  expect(run.step("routed").maps[0]).toMatchObject({ excluded: 1, rejected: 0 });
});

test("the offset follows the person's key when ids move, and a re-run equals a full run", async () => {
  const { folder } = await succeeded(clinic());
  editFile(folder, "source/patients.csv", "\n", "\nnew,1990-01-01,h2\n");
  expect((await staleIn(folder)).location).toEqual(["patients.csv changed"]);
  expect((await rerun(folder, null)).status).toBe("succeeded");
  expect(cdmRows(folder, "visit_occurrence")[0]).toMatchObject({
    person_id: "2",
    visit_end_date: moved("ab", "2020-03-05"),
  });
  expect(cdmRows(folder, "location")).toHaveLength(4);
  expect(await published(folder)).toEqual(await freshlyPublished(folder));
});

test("a new opt-out makes every step stale, and no re-run of one step, export or restore can undo it", async () => {
  const { folder } = await succeeded(clinic());
  editFile(folder, "optouts.csv", "gone", "ab,asked\ngone");
  for (const id of ["location", "person", "visits", "costs", "post-automation"])
    expect((await staleIn(folder))[id]).toContain("the list of excluded people changed");
  await expect(rerun(folder, "costs")).rejects.toThrow(/exclude list has changed/);
  const exported = await warren(folder, "export", "--format", "parquet", "--out", tempFolder());
  expect(exported.json.error.code).toBe("export_breaks_policy");
  expect((await rerun(folder, null)).status).toBe("succeeded");
  await expect(restore(folder)).rejects.toMatchObject({ problem: { code: "restore_breaks_policy" } });
  expect(cdmRows(folder, "person")).toHaveLength(1);
  await succeeded(folder);
  expect((await restore(folder)).status).toBe("succeeded");
  editFile(folder, "optouts.csv", "ab,asked\n", "");
  expect((await succeeded(folder)).warnings.map(({ code }) => code)).toContain("excluded_people_return");
  writeFiles(folder, { "optouts.csv": "" });
  await expect(runProject(folder)).rejects.toThrow(/optouts.csv is empty/);
});

test("the exclude list is read by its entry under `sources`, and again when that changes", async () => {
  const sources = { "optouts.csv": { delimiter: "," } };
  const { folder } = await succeeded(
    clinic({ "optouts.csv": "patient\n007\n9\ngone\nab|asked\n" }, {}, { sources }),
  );
  expect(cdmRows(folder, "person")).toHaveLength(2);
  editFile(folder, "warren.yaml", '","', '"|"');
  expect((await staleIn(folder)).person).toEqual(["the list of excluded people changed"]);
});

test("partitions give the same CDM, and a killed run is not resumed under another secret or list", async () => {
  const { folder } = await succeeded(clinic());
  const sources = { "patients.csv": { patient: "id" }, "visits.csv": { patient: "patient" } };
  const split = await succeeded(clinic({}, {}, { sources, environment: { partitions: 3 } }));
  expect(cdmFiles(split.folder)).toEqual(cdmFiles(folder));

  // Nothing is published yet, so only the killed run's own steps know the first secret.
  const killed = clinic();
  const resumed = async (change) => {
    await killAt(killed, ["run"], AT.stepStart("visits"));
    change();
    const { json } = await warren(killed, "resume");
    return `${json.status}: ${json.problem?.message}`;
  };
  expect(await resumed(() => vi.stubEnv("WARREN_SECRET", `${SECRET}!`))).toMatch(
    /^failed: .*The secret is not/,
  );
  expect(await resumed(() => editFile(killed, "optouts.csv", "gone", "ab"))).toMatch(
    /^failed: optouts.csv changed/,
  );
});

test("the data set's own dates keep only their month, unless they are kept", async () => {
  const texts = ["cdm_source_name", "cdm_source_abbreviation", "cdm_holder", "vocabulary_version"];
  const columns = {
    ...Object.fromEntries(texts.map((name) => [name, { value: "x" }])),
    source_release_date: "stop",
    cdm_release_date: "stop",
  };
  const about = step("about", { from: "visits.csv", to: "cdm_source", where: "visit = 'v1'", columns });
  const { rows } = await succeeded(clinic(about, { keep: "cdm_release_date" }));
  expect(rows("cdm_source", "source_release_date", "cdm_release_date")).toEqual([
    ["2020-03-01", "2020-03-05"],
  ]);
});

test("a row that an SQL view's input rejects could be an excluded person's, so its value is not kept", async () => {
  const inputs = { stays: { from: "visits.csv", columns: { start: "start::date" } } };
  const columns = { person_id: person, observation_date: "start" };
  const { folder } = await succeeded(
    clinic({
      "views/starts.yaml": { id: "starts", inputs, sql: "select patient, start from stays" },
      ...step("seen", { from: "starts", to: "observation", tolerate: 2, columns }),
    }),
  );
  expect((await rejectsOf(folder, "seen")).map(({ value }) => value)).toEqual(["zz", null]);
});

test("a fixed date would show everyone's offset, and is warned of unless it is a placeholder", async () => {
  const ends = ["date '2030-12-31'", "coalesce(stop::date, date '2030-12-31')", "date '2099-12-31'", "stop"];
  const maps = ends.map((end) => ({
    from: "visits.csv",
    to: "payer_plan_period",
    columns: { person_id: person, payer_plan_period_start_date: "start", payer_plan_period_end_date: end },
  }));
  const problems = await problemsIn(clinic(step("plans", ...maps)));
  expect(problems.map(({ code }) => code)).toEqual(["fixed_date", "fixed_date"]);
});

test("an id that is a row's number is refused where only a lookup could find an excluded person's row", async () => {
  const columns = { cost_event_id: "_row", cost_domain_id: { value: "Visit" } };
  await expect(
    runProject(clinic(step("costs", { from: "visits.csv", to: "cost", columns }))),
  ).rejects.toThrow(/cost_event_id takes an id with no lookup/);
});

test("Design mode previews true values without excluded people, and needs no secret", async () => {
  const { folder } = await succeeded(clinic());
  vi.stubEnv("WARREN_SECRET", "");
  const ask = designApi(folder);
  const preview = async (file) =>
    (await ask("previewDraft", { file, position: 0, drafts: {}, sampleRows: 1000 })).output;
  const { counts, caveats } = await preview("steps/visits.yaml");
  expect(counts).toMatchObject({ written: 2, rejected: 1, excluded: 3 });
  expect(caveats.join()).toContain("The privacy policy pseudonymizes visit_source_value.");
  expect(JSON.stringify((await preview("steps/location.yaml")).rows)).toMatch(/^(?!.*Oak).*Elm/);
});

test("a missing or changed secret is refused until secret_version is raised", async () => {
  const { folder, rows } = await succeeded(clinic());
  const before = rows("person", "person_source_value");
  vi.stubEnv("WARREN_SECRET", "");
  await expect(runProject(folder)).rejects.toThrow(/WARREN_SECRET is not set/);
  expect(await staleIn(folder)).toEqual({});
  vi.stubEnv("WARREN_SECRET", "another");
  await expect(rerun(folder, "costs")).rejects.toMatchObject({ problem: { code: "secret_changed" } });
  expect((await problemsIn(folder)).map(({ code }) => code)).toEqual(["secret_changed", "secret_short"]);
  editFile(folder, "warren.yaml", "      pseudonymize", "      secret_version: 2\n      pseudonymize");
  await expect(rerun(folder, "costs")).rejects.toThrow(/privacy policy/);
  await succeeded(folder);
  expect(rows("person", "person_source_value")).not.toContain(before[0]);
});

describe("the exclude file", () => {
  const people = (list, privacy) =>
    projectOf(
      {
        "source/patients.csv":
          "id,born,mrn\n007,1980-01-01,M00001\n8,1980-01-01,M00002\nAb9,1980-01-01,M00003\n",
        "optouts.csv": list,
      },
      { environment: { privacy: { exclude: "optouts.csv", ...privacy } } },
    );

  test.each([
    ["no header", "007\n8\n", ["Ab9"]],
    ["no header, and a key that looks like one", "007\nAb9\n", ["8"]],
    ["no header, and a second column", "Ab9,2020-01-01\n8,2020-01-02\n", ["007"]],
    [
      "a title, semicolons, padding and a BOM",
      '\ufeffOpt-outs\r\n\r\nid;why\r\n" 8 ";moved\r\n8;again\r\n',
      ["007", "Ab9"],
    ],
    ["a second column that happens to hold a key", "id,reason\n007,8\n", ["8", "Ab9"]],
    ["only a header", "id\n", ["007", "8", "Ab9"]],
  ])("may have %s", async (_, list, left) => {
    const { rows, warnings } = await succeeded(people(list));
    expect([rows("person", "person_source_value"), warnings]).toEqual([left, []]);
  });

  test("is refused where an opt-out could be missed, and warned of where it matches nobody", async () => {
    for (const list of ["id\n7\n", "id\nAB9\n", "8.0\n", "id\nAb9\u200b\n"])
      expect((await runProject(people(list))).problem.code).toBe("exclude_key_form");
    for (const list of ["name,id\nAnn,007\n", '"",id\n1,007\n2,8\n', "2020-01-01,Ab9\n", "mrn\nM00002\n"])
      expect((await runProject(people(list))).problem?.code, list).toBe("exclude_wrong_keys");
    expect((await succeeded(people("id\ngone\n"))).warnings).toMatchObject([{ code: "nobody_excluded" }]);
    await expect(runProject(people("id,why\n8,a\n,b\n"))).rejects.toThrow(/line 3 has no key/);
    await expect(runProject(people("id\n", { exclude: "other.csv" }))).rejects.toThrow(/does not exist/);
    const { warnings } = await succeeded(people("id\n7\n", { exact_keys: true }));
    expect(warnings.map(({ code }) => code)).toEqual(["nobody_excluded"]);
  });
});

test("source ids in id fields are refused unless kept, and are then still shifted and excluded", async () => {
  const files = {
    "optouts.csv": "id\n71\n",
    "source/patients.csv": "id,born,alias\n70,1980,x\n71,1981,y\n72,1982,z\n73,1982,z\n",
    "source/events.csv": "patient,day\n70,2020-01-01\n71,2020-01-01\n99,2020-01-01\n",
    ...step("person", {
      from: "patients.csv",
      to: "person",
      unique: { key: "alias", keep: "first" },
      store_index_map: "id",
      columns: { person_id: "id", year_of_birth: "born" },
    }),
    ...step("a-events", {
      from: "events.csv",
      to: "observation",
      tolerate: 1,
      columns: { person_id: "patient", observation_date: "day" },
    }),
  };
  const folder = projectOf(files, { environment: { privacy: POLICY } });
  expect(
    (await problemsIn(folder)).map(({ message }) => /\S+ takes an id/.exec(message)?.[0]).sort(),
  ).toEqual(["observation.person_id takes an id", "person.person_id takes an id"]);
  editFile(folder, "warren.yaml", "      pseudonymize", "      keep: person_id\n      pseudonymize");
  // 73 is a second record of the person 72.
  writeFiles(folder, { "optouts.csv": "id\n71\n73\n" });
  const { rows, step: ran } = await succeeded(folder);
  expect(rows("person", "person_id", "year_of_birth")).toEqual([["70", "1980"]]);
  expect(rows("observation", "person_id", "observation_date")).toEqual([["70", moved("70", "2020-01-01")]]);
  expect(ran("a-events").rows).toMatchObject({ written: 1, excluded: 1, rejected: 1 });

  editFile(folder, "steps/person.yaml", /^ *store_index_map.*\n/m, "");
  await expect(runProject(folder)).rejects.toThrow(/this map stores none/);
});
