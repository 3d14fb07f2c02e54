// A small project with all that could come out differently in partitions, and all that a run of it gives.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { withEngine } from "../../electron/orchestrator/with-engine.ts";
import { cdmFiles } from "./cli.js";
import { inSnapshot, projectOf } from "./project.js";
import { seeded } from "./seeded.js";

const csv = (header, count, row) =>
  `${[header, ...Array.from({ length: count }, (_, n) => row(n).join())].join("\n")}\n`;

/** Patients' rows are interleaved, and ids, keys and deaths repeat across patients. */
function sourceFiles() {
  const random = seeded(17);
  const patient = () => (random.chance(0.04) ? random.pick(["", "stranger"]) : `p${random.below(12)}`);
  // Only the last row shows that days come first, so no partition could tell by itself.
  const day = (n, last) =>
    n === last
      ? "25/12/2020"
      : random.chance(0.04)
        ? "soon"
        : `0${1 + random.below(9)}/0${1 + random.below(9)}/2020`;
  const value = () => (random.chance(0.2) ? "" : random.chance(0.04) ? "high" : random.below(200));
  const labs = (count) =>
    csv("patient,visit,day,unit,sodium,glucose", count, (n) => [
      patient(),
      `v${random.below(50)}`,
      day(n, count - 1),
      random.pick("ab"),
      value(),
      value(),
    ]);
  return {
    "source/patients.csv": csv("id,born", 12, (n) => [`p${n}`, `19${50 + n}-01-01`]),
    "source/visits.csv": csv("id,number,patient,day,ward,unused", 60, (n) => [
      `v${random.below(45)}`,
      random.below(100),
      patient(),
      day(n, 59),
      random.pick("xyz"),
      "long enough to be parsed in pieces",
    ]),
    "source/labs-1.csv": labs(30),
    "source/labs-2.csv": `${labs(25)}a ragged line\n`,
    "source/weights.csv": csv("patient,taken,kg", 30, () => [
      patient(),
      `2020-0${1 + random.below(9)}-01`,
      50 + random.below(50),
    ]),
    "source/units.csv": "unit,name\na,mmol\nb,mg\n",
  };
}

const person_id = { lookup: "person", key: "patient" };

function mappings(tolerate) {
  const visit = (prefix) => ({ person_id, [`${prefix}_start_date`]: "day", [`${prefix}_end_date`]: "day" });
  const observation = (from, value) => ({
    from,
    to: "observation",
    tolerate,
    columns: { person_id, observation_date: "day", value_as_number: value },
  });
  return {
    "views/results.yaml": {
      id: "results",
      union: [
        {
          from: "labs-*.csv",
          unpivot: { columns: ["sodium", "glucose"], name: "test", value: "result" },
          columns: {
            patient: "patient",
            visit: "visit",
            day: "day::date",
            unit: "unit",
            amount: "result::double",
          },
        },
        {
          from: "visits.csv",
          where: "ward = 'x'",
          columns: { patient: "patient", visit: "id", day: "day::date", amount: "number::double" },
        },
      ],
    },
    "views/ranked.yaml": {
      id: "ranked",
      from: "results",
      columns: { patient: "patient", day: "day", nth: "row_number() over (partition by visit)" },
    },
    "views/per_patient.yaml": {
      id: "per_patient",
      from: "results",
      group_by: "patient",
      columns: { patient: "patient", day: "min(day)", total: "sum(amount)" },
    },
    "steps/visits.yaml": {
      id: "visits",
      maps: [
        {
          from: "visits.csv",
          to: "visit_occurrence",
          tolerate,
          unique: { key: ["patient", "ward"], keep: "last" },
          store_index_map: "id",
          index_carries: ["person_id"],
          columns: visit("visit"),
        },
        {
          from: "visits.csv",
          to: "visit_detail",
          tolerate,
          columns: { ...visit("visit_detail"), visit_detail_id: "number", visit_occurrence_id: 1 },
        },
        {
          from: "visits.csv",
          to: "death",
          tolerate,
          where: "ward = 'z'",
          columns: { person_id, death_date: "day" },
        },
      ],
    },
    "steps/labs.yaml": {
      id: "labs",
      maps: [
        {
          from: "results",
          to: "measurement",
          tolerate,
          store_index_map: "_key",
          with: {
            named: { from: "units.csv", on: { unit: "unit" } },
            stay: { from: "visits.csv", on: { id: "visit" }, keep: "last" },
            weight: {
              from: "weights.csv",
              on: { patient: "patient" },
              where: "weight.taken::date <= day",
              keep: "last",
              order_by: "taken::date",
            },
          },
          columns: {
            person_id,
            visit_occurrence_id: { lookup: "visit_occurrence", key: "visit", missing: "empty" },
            measurement_date: "day",
            value_as_number: "amount",
            range_low: "weight.kg",
            range_high: "lag(amount) over (partition by patient order by day)",
            unit_source_value: "named.name",
            value_source_value: "stay.ward",
          },
        },
        observation("ranked", "nth"),
        observation("per_patient", "total"),
      ],
    },
  };
}

export function awkwardProject(environment, { tolerate = 1000 } = {}) {
  const sources = {
    "patients.csv": { patient: "id" },
    ...Object.fromEntries(
      ["visits.csv", "labs-*.csv", "weights.csv"].map((name) => [name, { patient: "patient" }]),
    ),
  };
  return projectOf({ ...sourceFiles(), ...mappings(tolerate) }, { environment, sources });
}

/** All that a run in the first environment made, in a form that does not depend on how it is laid out in files. */
export function outcomeOf({ folder, problem, steps }) {
  return inSnapshot(folder, (snapshot) =>
    withEngine(snapshot, async ({ store, context: { db } }) => {
      const outputs = snapshot.manifest?.outputs ?? [];
      const of = (kind) => outputs.flatMap((output) => output[kind]);
      const byTable = async (kind, select) => {
        const tables = [...Map.groupBy(of(kind), ({ table }) => table)];
        return Object.fromEntries(
          await Promise.all(
            tables.map(async ([table, files]) => [table, await db.all(select(table, files))]),
          ),
        );
      };
      const rejects = store.rejects(of("rejects"));
      return {
        problem,
        tables: existsSync(join(folder, "data/csv_cdm")) ? cdmFiles(folder) : null,
        origins: await byTable(
          "parts",
          (table, parts) => `SELECT _file, _row FROM ${store.rowsOf(table, parts)}`,
        ),
        indexes: await byTable("indexes", (_, files) => `FROM ${store.index(files)} ORDER BY key`),
        sequences: outputs.map(({ sequences }) => sequences),
        ledgers: problem ? null : steps.map(({ ledgers }) => ledgers),
        rejects: rejects ? await db.all(`SELECT _file AS file, * EXCLUDE (_file) FROM ${rejects}`) : [],
      };
    }),
  );
}
