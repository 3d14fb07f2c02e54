// synthmas in one piece, in local partitions, and on Spark. BENCH_COPIES sets the size, in exports of 27 patients.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseDocument } from "yaml";
import { hasSpark, SparkCluster, sparkVariables } from "../support/spark-cluster.js";
import { folder, fresh, inSeconds, scaledExport, syntheaProject, warren } from "./measure.js";

const COPIES = Number(process.env.BENCH_COPIES) || 3700;
const PARTITIONS = Number(process.env.BENCH_PARTITIONS) || 8;

const CPU = { own: join(folder, "cpu-own"), tasks: join(folder, "cpu-tasks") };
const secondsIn = (path) =>
  readFileSync(path, "utf8")
    .split("\n")
    .reduce((sum, line) => sum + Number(line), 0);

/** A first run that publishes Parquet, with the CPU time of Warren's own process and of its copies on executors. */
async function firstRun(project, settings, env = {}) {
  const file = join(project, "warren.yaml");
  const document = parseDocument(readFileSync(file, "utf8"));
  for (const [key, value] of Object.entries({ backend: "parquet", ...settings }))
    document.setIn(["environments", "dev", key], value);
  writeFileSync(file, String(document));
  for (const path of Object.values(CPU)) writeFileSync(path, "");
  const run = await warren(["run", "--project", project], { ...env, BENCH_CPU: CPU.own });
  fresh("partitions");
  return { ...run, cpu: secondsIn(CPU.own), taskCpu: secondsIn(CPU.tasks) };
}

/** A project with nothing to map, whose run is all start-up. */
function emptyProject() {
  const project = fresh("partitions");
  mkdirSync(join(project, "steps"), { recursive: true });
  writeFileSync(join(project, "one.csv"), "name\nnorth\n");
  writeFileSync(
    join(project, "steps/one.yaml"),
    "id: one\nmaps: [{ from: one.csv, to: care_site, columns: { care_site_name: name } }]\n",
  );
  writeFileSync(
    join(project, "warren.yaml"),
    'format: 1\nname: empty\ncdm: "5.4"\nenvironments: { dev: { source: . } }\n',
  );
  return project;
}

async function onSpark(project, workers) {
  const home = fresh("spark");
  mkdirSync(home);
  const cluster = new SparkCluster(home);
  try {
    await cluster.start(workers);
    const conf = {
      ...cluster.settings.conf,
      "spark.executorEnv.NODE_OPTIONS": `--require ${JSON.stringify(join(import.meta.dirname, "peak.cjs"))}`,
      "spark.executorEnv.BENCH_PEAKS": join(home, "peaks"),
      "spark.executorEnv.BENCH_CPU": CPU.tasks,
    };
    const settings = { engine: "spark", partitions: PARTITIONS, spark: { ...cluster.settings, conf } };
    const startUp = await firstRun(emptyProject(), settings, sparkVariables(home));
    const run = await firstRun(await project(), settings, sparkVariables(home));
    return { ...run, working: run.seconds - startUp.seconds };
  } finally {
    await cluster.stop();
  }
}

export async function benchPartitions() {
  const source = await scaledExport(COPIES);
  const project = () => syntheaProject("partitions", source);
  const whole = await firstRun(await project(), {});
  const local = await firstRun(await project(), { partitions: PARTITIONS });
  const timeOf = ({ seconds }) => `${inSeconds(seconds)}, ${(seconds / whole.seconds).toFixed(2)}×`;
  const costOf = ({ cpu, gib }) => `${inSeconds(cpu)} of CPU, ${gib.toFixed(2)} GiB`;
  const rows = [
    [
      `First run of ${(COPIES * 27).toLocaleString("en")} patients, to Parquet`,
      `${timeOf(whole)}, ${costOf(whole)}`,
      "",
    ],
    [`With \`partitions: ${PARTITIONS}\``, `${timeOf(local)}, ${costOf(local)}`, "1.3×, 1 GiB"],
  ];
  if (hasSpark) {
    const [two, one] = [await onSpark(project, 2), await onSpark(project, 1)];
    const share = ((100 * two.cpu) / (two.cpu + two.taskCpu)).toFixed(1);
    rows.push(
      ["On Spark, with two workers", timeOf(two), "2×"],
      [
        "Two workers against one, start-up aside",
        `${(one.working / two.working).toFixed(2)} times as fast`,
        "1.7",
      ],
      [
        "CPU time that is not spread out, JVMs aside",
        `${share}%: ${inSeconds(two.cpu)}, against ${inSeconds(two.taskCpu)} in tasks`,
        "5%",
      ],
    );
  } else rows.push(["On Spark", "skipped: SPARK_HOME is not set", ""]);
  return rows.map(([work, measured, target]) => ({ work, measured, target }));
}
