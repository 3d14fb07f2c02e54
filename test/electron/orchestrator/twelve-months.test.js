import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { exportIds, importIds } from "../../../electron/features/ids/backup.ts";
import { cdmFiles, cdmRows, warren } from "../../support/cli.js";
import { AT, killAt } from "../../support/faults.js";
import { tempFolder, writeFiles } from "../../support/folders.js";
import { FEED_STEPS, stepFiles } from "../../support/monthly-feed.js";
import { inSnapshot, projectOf, runProject } from "../../support/project.js";
import { copyOf, rerun, restore, staleIn } from "../../support/runs.js";
import { seeded } from "../../support/seeded.js";
import { SMALL_VOCABULARY } from "../../support/small-vocabulary.js";

const SEED = process.env.SEED ?? "1";

/** `two` makes a condition and an observation, and `valued` and `none` an observation. Both steps write measurement. */
const STEPS = {
  ...FEED_STEPS,
  coded: {
    from: "coded.csv",
    to: "by_domain",
    unmapped: "measurement",
    stable_id: "id",
    columns: {
      person: { lookup: "person", key: "patient" },
      start: "day",
      concept: { concept: "code", vocabulary: "S" },
      source_value: "id",
    },
  },
};

/** The fields that show which key a published row has. */
const KEYS = {
  person: ["person_source_value"],
  visit_occurrence: ["visit_source_value"],
  measurement: ["measurement_source_value"],
  observation: ["observation_source_value"],
  condition_occurrence: ["condition_source_value"],
  observation_period: ["person_id"],
  condition_era: ["person_id", "condition_concept_id", "condition_era_start_date"],
};

/** A site's records, which change at random. */
class Site {
  rows = { patients: [], visits: [], labs: [], coded: [] };
  optOuts = [];
  #made = 0;

  constructor(random) {
    this.random = random;
  }

  #day = () => `202${this.random.below(4)}-0${1 + this.random.below(9)}-15`;
  #code = () => this.random.pick(["one", "two", "valued", "none"]);

  #insert(file, row) {
    const made = { id: `${file[0]}${++this.#made}`, ...row };
    this.rows[file].splice(this.random.below(this.rows[file].length + 1), 0, made);
    return made.id;
  }

  #visit(patient) {
    const day = this.#day();
    const visit = this.#insert("visits", { patient, day });
    this.#insert("labs", { patient, visit, day, result: this.random.below(99) });
    for (const _ of [1, 2]) this.#insert("coded", { patient, day: this.#day(), code: this.#code() });
  }

  admit(count) {
    for (let n = 0; n < count; n++)
      this.#visit(this.#insert("patients", { born: 1950 + this.random.below(50) }));
  }

  passMonth() {
    const { rows, random } = this;
    this.admit(2);
    this.#visit(random.pick(rows.patients).id);
    random.pick(rows.labs).result = random.below(99);
    Object.assign(random.pick(rows.coded), { code: this.#code() });
    Object.assign(random.pick(rows.coded), { day: this.#day() });
    const deleted = [
      random.pick(rows.visits).id,
      random.pick(rows.coded).id,
      random.chance(0.5) && random.pick(rows.patients).id,
    ];
    for (const [file, all] of Object.entries(rows))
      rows[file] = all.filter(
        ({ id, patient, visit }) => ![id, patient, visit].some((key) => deleted.includes(key)),
      );
  }

  files() {
    const csv = (rows) => `${[Object.keys(rows[0]), ...rows.map(Object.values)].join("\n")}\n`;
    return Object.fromEntries(
      Object.entries(this.rows).map(([file, rows]) => [`source/${file}.csv`, csv(rows)]),
    );
  }
}

const succeed = async (run) => expect((await run).problem).toBe(null);

const killedAt = (at, then) => async (project) => {
  await killAt(project, ["run"], at);
  await warren(project, then);
};

/** What goes wrong in a month, before the run that counts. A `stray` patient is only in the delivery that goes wrong. */
const MISHAPS = [
  {},
  {
    stray: true,
    async happen(project, site) {
      writeFiles(project, { "source/labs.csv": `${site.files()["source/labs.csv"]}bad,nobody,,never,1\n` });
      expect((await runProject(project)).status).toBe("failed");
    },
  },
  { happen: killedAt(AT.stepEnd("labs"), "resume") },
  { stray: true, happen: killedAt(AT.commit, "abort") },
  { happen: killedAt("^rename .*/staging/\\d+/ids/dev/register.json ", "status") },
  { stray: true, happen: killedAt(AT.land, "status") },
  {
    stray: true,
    async happen(project, _, observe) {
      await succeed(runProject(project));
      observe();
      await succeed(restore(project));
    },
  },
];

test(`no id changes its key in twelve months, and each month equals a fresh run with the same register (seed ${SEED})`, async () => {
  const random = seeded(SEED);
  const site = new Site(random);
  site.admit(8);
  const project = projectOf(
    { ...SMALL_VOCABULARY, ...stepFiles(STEPS), ...site.files(), "optouts.csv": "id\n" },
    { environment: { vocabulary: "vocabulary", privacy: { exclude: "optouts.csv" } } },
  );
  const backup = join(tempFolder(), "ids");
  const [idOfKey, keyOfId] = [new Map(), new Map()];
  function observe() {
    for (const [table, fields] of Object.entries(KEYS)) {
      for (const row of cdmRows(project, table)) {
        const [id, key] = [`${table} ${row[`${table}_id`]}`, `${table} ${fields.map((field) => row[field])}`];
        expect([idOfKey.get(key) ?? id, keyOfId.get(id) ?? key]).toEqual([id, key]);
        idOfKey.set(key, id);
        keyOfId.set(id, key);
      }
    }
  }
  await succeed(runProject(project));
  observe();

  const offset = random.below(MISHAPS.length);
  for (let month = 1; month <= 12; month++) {
    site.passMonth();
    const { stray, happen } = MISHAPS[(month + offset) % MISHAPS.length];
    const files = site.files();
    const patients = files["source/patients.csv"];
    writeFiles(project, {
      ...files,
      "source/patients.csv": stray ? patients.replace("\n", `\nstray${month},1999\n`) : patients,
    });
    await happen?.(project, site, observe);
    observe();

    if (month % 4 === 0) site.optOuts.push(random.pick(site.rows.patients).id);
    writeFiles(project, { ...files, "optouts.csv": `${["id", ...site.optOuts].join("\n")}\n` });
    await inSnapshot(project, (snapshot) => exportIds(snapshot, backup));
    const isStale = Object.keys(await staleIn(project)).length > 0;
    await succeed(isStale && random.chance(0.5) ? rerun(project, null) : runProject(project));
    observe();
    expect(await staleIn(project)).toEqual({});
    const people = cdmRows(project, "person").map((row) => row.person_source_value);
    expect(people).toEqual(site.rows.patients.map(({ id }) => id).filter((id) => !site.optOuts.includes(id)));

    const fresh = copyOf(project, (path) => basename(path) !== "data");
    await inSnapshot(fresh, (snapshot) => importIds(snapshot, backup));
    await succeed(runProject(fresh));
    expect(cdmFiles(project), `month ${month}`).toEqual(cdmFiles(fresh));
  }
  for (const table of Object.keys(KEYS)) expect(cdmRows(project, table), table).not.toEqual([]);
}, 300_000);
