// The MIMIC-IV template on copies of the demo's patients, beside synthmas.
import { copyFileSync, createReadStream, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createGunzip } from "node:zlib";
import { DuckDBInstance } from "@duckdb/node-api";
import { literal } from "../../electron/platform/sql.ts";
import {
  fresh,
  inProject,
  input,
  inSeconds,
  median,
  ROUNDS,
  scaledExport,
  shared,
  syntheaProject,
  warren,
} from "./measure.js";

export const DEMO = shared("data/mimic-iv-demo");
const DEMO_LAB_ROWS = 107_727;
const LAB_ROWS = Number(process.env.BENCH_LAB_ROWS) || 20_000_000;

/** The ids of a patient's own records, all below 100 million. Providers and items are shared by the copies. */
const OWN_ID =
  /^((subject|hadm|stay|transfer|labevent|specimen|microevent|micro_specimen|pharmacy)_id|(link)?orderid)$/;

/** Writes the demo's files with each patient `copies` times, under fresh ids. They are gzipped, as MIMIC's are. */
export async function scaleMimic(out, copies) {
  const instance = await DuckDBInstance.create();
  const db = await instance.connect();
  for (const module of ["hosp", "icu"]) {
    mkdirSync(join(out, module), { recursive: true });
    for (const name of readdirSync(join(DEMO, "source", module))) {
      const [from, to] = [join(DEMO, "source", module, name), join(out, module, name)];
      await db.run(`CREATE OR REPLACE TABLE demo AS FROM read_csv(${literal(from)}, all_varchar = true)`);
      const ids = (await db.run("FROM demo LIMIT 0")).columnNames().filter((column) => OWN_ID.test(column));
      if (ids.length === 0) {
        copyFileSync(from, to);
        continue;
      }
      const copy = (nth) =>
        `SELECT * REPLACE (${ids.map((id) => `${id}::BIGINT + ${nth * 1e8} AS ${id}`)}) FROM demo`;
      const all = Array.from({ length: copies }, (_, nth) => copy(nth)).join(" UNION ALL ");
      await db.run(`COPY (${all}) TO ${literal(to)} (FORMAT csv, COMPRESSION gzip)`);
    }
  }
  db.closeSync();
  instance.closeSync();
}

export async function mimicProject(source) {
  const project = fresh("mimic");
  const inputs = ["--vocabulary", join(DEMO, "vocabulary"), "--code-maps", join(DEMO, "code-maps")];
  await warren(["init", project, "--template", "mimic-iv", "--source", source, ...inputs]);
  return project;
}

/** The rows and unpacked bytes of the source files that a project's mappings name. No row of either has several lines. */
async function sizeRead(project, source) {
  const mappings = readdirSync(project, { recursive: true })
    .filter((name) => /^(steps|views|macros).+yaml$/.test(name))
    .map((name) => readFileSync(join(project, name), "utf8"));
  const names = new Set(mappings.flatMap((text) => text.match(/(?<=from: )[\w/]+\.csv(\.gz)?/g) ?? []));
  const size = { rows: -names.size, bytes: 0 };
  for (const name of names) {
    const file = createReadStream(join(source, name));
    for await (const chunk of name.endsWith(".gz") ? file.pipe(createGunzip()) : file) {
      size.bytes += chunk.length;
      for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) size.rows++;
    }
  }
  return size;
}

function resultOf({ name, size, runs, target }) {
  const [seconds, gib] = ["seconds", "gib"].map((figure) => median(runs.map((run) => run[figure])));
  const rows = Math.round(size.rows / seconds).toLocaleString("en");
  const range = [Math.min, Math.max].map((end) => inSeconds(end(...runs.map((run) => run.seconds))));
  return {
    work: `First full run of ${name}: ${(size.rows / 1e6).toFixed(1)} million source rows`,
    measured: `${inSeconds(seconds)} (${range.join(" to ")}), ${rows} rows and ${Math.round(size.bytes / seconds / 1e6)} MB a second, ${gib.toFixed(2)} GiB`,
    target,
  };
}

export async function benchMimic() {
  const copies = Math.ceil(LAB_ROWS / DEMO_LAB_ROWS);
  const templates = [
    {
      name: "synthmas",
      source: await scaledExport(370),
      makeProject: (source) => syntheaProject("mimic", source),
      target: "",
    },
    {
      name: `mimic-iv, ${copies} copies of the demo`,
      source: await input(`mimic-x${copies}`, (out) => scaleMimic(out, copies)),
      makeProject: mimicProject,
      target: "synthmas's rows a second",
    },
  ];
  for (const one of templates)
    Object.assign(one, { size: await sizeRead(await one.makeProject(one.source), one.source), runs: [] });
  // They take turns, so that a machine whose speed drifts favours neither. A run after a large one is slow, so it is not counted.
  const [small, large] = templates;
  const firstRun = async ({ makeProject, source }) => inProject(await makeProject(source), "run");
  for (let round = 0; round < ROUNDS; round++) {
    await firstRun(small);
    small.runs.push(await firstRun(small));
    large.runs.push(await firstRun(large));
  }
  fresh("mimic");
  return templates.map(resultOf);
}
