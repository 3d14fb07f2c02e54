import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { FEED_STEPS, stepFiles } from "../support/monthly-feed.js";
import { postgresBin, startPostgres } from "../support/postgres-server.js";
import { fresh, inSeconds, median, warren } from "./measure.js";

const PATIENTS = Number(process.env.BENCH_PATIENTS) || 30_000;
const [VISITS_EACH, LABS_EACH] = [20, 5];
const ALLOWANCE = 1.3;
const MONTHS = 3;

/** A whole extract. Each month, another 1% of the patients have every result corrected, and one more visit. */
function writeExtract(source, month) {
  mkdirSync(source, { recursive: true });
  const headers = { patients: "id,born", visits: "id,patient,day", labs: "id,patient,visit,day,result" };
  for (const [name, header] of Object.entries(headers))
    writeFileSync(join(source, `${name}.csv`), `${header}\n`);
  for (let patient = 0; patient < PATIENTS; patient++) {
    const changed = patient % 100 < month ? 1 : 0;
    const lines = { patients: [`p${patient},${1940 + (patient % 60)}`], visits: [], labs: [] };
    for (let visit = 0; visit < VISITS_EACH + changed; visit++) {
      const [id, day] = [`v${patient}-${visit}`, `${2000 + visit}-0${1 + (patient % 9)}-15`];
      lines.visits.push(`${id},p${patient},${day}`);
      for (let lab = 0; lab < LABS_EACH; lab++)
        lines.labs.push(`${id}-${lab},p${patient},${id},${day},${((patient * lab) % 997) + changed}.5`);
    }
    for (const [name, rows] of Object.entries(lines))
      appendFileSync(join(source, `${name}.csv`), `${rows.join("\n")}\n`);
  }
}

function makeProject(project, environment) {
  mkdirSync(join(project, "steps"), { recursive: true });
  const settings = { format: 1, name: "refresh", cdm: "5.4", environments: { dev: environment } };
  for (const [file, text] of Object.entries({
    "warren.yaml": JSON.stringify(settings),
    ...stepFiles(FEED_STEPS),
  }))
    writeFileSync(join(project, file), text);
  return project;
}

/** Monthly refreshes with stable ids, into CSV and into PostgreSQL with its default settings. */
export async function benchRefresh() {
  const work = "Refresh with 1% of patients changed";
  if (!postgresBin) return [{ work, measured: "skipped: PostgreSQL is not installed", target: "" }];
  const folder = fresh("refresh");
  const source = join(folder, "source");
  const csv = makeProject(join(folder, "csv"), { source });
  const pg = makeProject(join(folder, "pg"), { source, backend: "postgres", schema: "cdm" });
  const server = await startPostgres();
  try {
    const run = async (project) =>
      (await warren(["run", "--project", project], server.env("postgres"))).seconds;
    const months = [];
    for (let month = 0; month <= MONTHS; month++) {
      writeExtract(source, month);
      await server.query("postgres", "CHECKPOINT");
      months.push({ csv: await run(csv), pg: await run(pg) });
    }
    const [first, ...later] = months;
    const [csvRun, pgRun] = ["csv", "pg"].map((backend) => median(later.map((month) => month[backend])));
    const rows = (PATIENTS * VISITS_EACH * (1 + LABS_EACH)).toLocaleString("en");
    return [
      {
        work: `First run of ${rows} events with stable ids, into CSV`,
        measured: inSeconds(first.csv),
        target: "",
      },
      { work: `${work}, into CSV`, measured: inSeconds(csvRun), target: "" },
      {
        work: `${work}, into PostgreSQL`,
        measured: inSeconds(pgRun),
        target: `≤ ${inSeconds(ALLOWANCE * csvRun)} (${ALLOWANCE} × CSV)`,
      },
    ];
  } finally {
    await server.stop();
    rmSync(folder, { recursive: true, force: true });
  }
}
