import { stringify } from "yaml";
import { takeSnapshot } from "../../electron/orchestrator/cascade/snapshot.ts";
import { startFullRun } from "../../electron/orchestrator/run/start.ts";
import { withEngine } from "../../electron/orchestrator/with-engine.ts";
import { validateProject } from "../../electron/services/use-cases/validate.ts";
import { Workspace } from "../../electron/state/workspace.ts";
import { cdmRows } from "./cli.js";
import { tempFolder } from "./folders.js";

export const PEOPLE = {
  "source/patients.csv": "id,born\na,1980-03-15\nb,1975-11-30\nc,2001-07-04\n",
  "steps/person.yaml": `id: person
maps:
  - from: patients.csv
    to: person
    store_index_map: id
    columns: { year_of_birth: year(born::date), birth_datetime: born, person_source_value: id }
`,
};

/** A project of `files`, where an object stands for its YAML, beside three people: a, b and c. */
export function projectOf(files, { environment = {}, ...settings } = {}) {
  const environments = { dev: { source: "source", ...environment } };
  const all = {
    "warren.yaml": { format: 1, name: "test", cdm: "5.4", environments, ...settings },
    ...PEOPLE,
    ...files,
  };
  const text = (value) =>
    typeof value === "string" || Buffer.isBuffer(value) ? value : stringify(value, { lineWidth: 0 });
  return tempFolder(Object.fromEntries(Object.entries(all).map(([name, value]) => [name, text(value)])));
}

export async function inSnapshot(folder, work) {
  const workspace = await Workspace.open(folder);
  try {
    return await work(await takeSnapshot(workspace));
  } finally {
    await workspace.close();
  }
}

export const problemsIn = (folder) => inSnapshot(folder, validateProject);

/** A full run, in this process. */
export function runProject(folder) {
  return inSnapshot(folder, async (snapshot) => {
    const run = await (await startFullRun(snapshot)).done;
    const step = (id) => run.steps.find((candidate) => candidate.id === id);
    const rows = (table, ...fields) =>
      cdmRows(folder, table).map((row) =>
        fields.length === 1 ? row[fields[0]] : fields.map((field) => row[field]),
      );
    return { ...run, folder, step, rows };
  }).catch((error) => {
    throw error.problem?.causes
      ? new Error(error.problem.causes.map(({ message }) => message).join("\n"))
      : error;
  });
}

export function rejectsOf(folder, stepId) {
  return inSnapshot(folder, (snapshot) =>
    withEngine(snapshot, ({ store, context }) => {
      const { rejects } = snapshot.manifest.outputs.find(({ shape }) => shape.id === stepId);
      return context.db.all(
        `SELECT _file AS file, line, "column", value, reason FROM ${store.rejects(rejects)}`,
      );
    }),
  );
}

/** A map of events.csv to observation, with the required fields filled. */
export const observations = (columns = {}, rest = {}) => ({
  from: "events.csv",
  to: "observation",
  columns: { person_id: 1, observation_date: "2020-01-01", ...columns },
  ...rest,
});

/** A project with events.csv and one step, `events`, of these maps. */
export const eventsProject = (csv, maps, files = {}, settings = {}) =>
  projectOf(
    { "source/events.csv": csv, "steps/events.yaml": { id: "events", maps: [maps].flat() }, ...files },
    settings,
  );
