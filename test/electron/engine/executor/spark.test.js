import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, inject, test, vi } from "vitest";
import { executorRefused, sparkFailed } from "../../../../electron/engine/executor/spark/problems.ts";
import { decode, encode, REFUSED, VERSION } from "../../../../electron/engine/executor/spark/protocol.ts";
import { createMimicProject, createSyntheaProject } from "../../../../electron/features/templates/create.ts";
import { cdmRows, startWarren } from "../../../support/cli.js";
import {
  editFile,
  filesHolding,
  hasSharedData,
  sharedData,
  tempFolder,
  writeFiles,
} from "../../../support/folders.js";
import { parquetFolder, parquetTables } from "../../../support/parquet-cdm.js";
import { awkwardProject } from "../../../support/partitions.js";
import { csvTables } from "../../../support/postgres.js";
import { problemsIn, projectOf, runProject } from "../../../support/project.js";
import { hasSpark, SparkCluster, sparkSql, sparkVariables } from "../../../support/spark-cluster.js";
import { EXPORT_32, succeed, VOCABULARY } from "../../../support/synthmas.js";

if (!hasSpark && process.env.CI) throw new Error("SPARK_HOME is not set, and CI needs Spark.");
if (!hasSpark) process.stderr.write("SKIPPED: the tests on a Spark cluster. Set SPARK_HOME to run them.\n");

const PATIENTLY = { timeout: 300_000, interval: 100 };

const home = tempFolder();
const start = (project, args, env) =>
  startWarren([...args, "--project", project, "--json"], { env: { ...sparkVariables(home), ...env } });
const problemOf = async (project, env) => (await start(project, ["run"], env).done).json.problem;

test("a missing Spark is named, and so are mistakes in its settings", async () => {
  const onSpark = (spark) => projectOf({}, { environment: { engine: "spark", spark } });
  expect(await problemOf(onSpark({ master: "local[1]" }), { SPARK_HOME: home })).toMatchObject({
    code: "spark_missing",
  });
  const refusal = (spark) => problemsIn(onSpark(spark)).catch(({ message }) => message);
  expect(await refusal(undefined)).toContain("needs 'spark'");
  expect(await refusal({ master: "spark://me:hunter2@host:7077" })).toMatch(/^(?!.*hunter2).*no login/);
  expect(await refusal({ master: "head:7077" })).toContain("such as spark://host:7077");
  for (const conf of [
    { "spark.authenticate.secret": "hunter2" },
    { "spark.hadoop.fs.azure.account.key.lake": "hunter2" },
    { "spark.executorEnv.HTTPS_PROXY": "http://me:hunter2@proxy:3128" },
  ])
    expect(await refusal({ master: "yarn", conf })).toMatch(/^(?!.*hunter2).*spark-defaults.conf/);
  const log = [
    "spark-class: line 71: /opt/jdk/bin/java: No such file or directory",
    "CMD: bad array subscript",
  ];
  expect(sparkFailed(log, "warren").problem.remedy).toContain("JAVA_HOME");
});

test("an executor says that it has another version, or cannot see the folder", () => {
  const folder = join(home, "not mounted");
  const input = ["0.0.1", VERSION].map((version) => `${encode({ version, folder })} 0\n`).join("");
  const printed = execFileSync(process.execPath, [join(inject("dist"), "cli/main.js"), "spark-task"], {
    input,
  });
  const problems = `${printed}`
    .trim()
    .split("\n")
    .map((line) => executorRefused(decode(line.replace(REFUSED, ""))).problem);
  expect(problems).toMatchObject([
    { code: "spark_version" },
    { code: "spark_folder", message: expect.stringContaining(folder) },
  ]);
});

describe.skipIf(!hasSpark || !hasSharedData)(
  "on a standalone master with two workers",
  { timeout: 600_000 },
  () => {
    const cluster = new SparkCluster(home);
    beforeAll(() => cluster.start(2));
    afterAll(() => cluster.stop());

    const onCluster = () => ({ engine: "spark", spark: cluster.settings, partitions: 2 });

    /** Adds the environment `spark`, which is `dev` on the cluster, publishing Parquet. */
    function addEnvironment(project) {
      const keys = Object.entries({ ...onCluster(), backend: "parquet" }).map(
        ([key, value]) => `    ${key}: ${JSON.stringify(value)}\n`,
      );
      editFile(project, "warren.yaml", /^ {2}dev:\n((?: {4}.*\n)+)/m, `$&  spark:\n$1${keys.join("")}`);
    }

    /** Runs a command in both environments, and `meanwhile` while it runs on the cluster. */
    async function expectSameOnBoth(project, args, fileRows, meanwhile) {
      const here = await succeed(project, ...args);
      const running = start(project, [...args, "--env", "spark"], { WARREN_FILE_ROWS: String(fileRows) });
      await Promise.race([meanwhile?.(), running.done]);
      const { code, stderr, json: there } = await running.done;
      expect(code, stderr).toBe(0);
      expect(there.steps.map(({ ledgers }) => ledgers)).toEqual(here.steps.map(({ ledgers }) => ledgers));
      expect(await parquetTables(project, "spark")).toEqual(csvTables(project));
    }

    let synthmas;

    test("synthmas has a local run's rows and ids, though a worker is killed, and after a cascade", async () => {
      const source = tempFolder();
      cpSync(EXPORT_32, source, { recursive: true });
      synthmas = await createSyntheaProject({ folder: tempFolder(), source, vocabulary: VOCABULARY });
      addEnvironment(synthmas);
      const victim = cluster.workers[0];
      const logsWith = (text) => filesHolding(victim.folder, text).length;
      await expectSameOnBoth(synthmas, ["run"], 800, async () => {
        await vi.waitUntil(() => logsWith("in stage 12.0") + logsWith("in stage 14.0") > 0, PATIENTLY);
        await victim.kill();
        await cluster.addWorker();
      });
      expect(readdirSync(parquetFolder(synthmas, "measurement", "spark")).length).toBeGreaterThan(1);

      const [header, , ...rest] = readFileSync(join(source, "allergies.csv"), "utf8").split("\n");
      writeFiles(source, { "allergies.csv": [header, ...rest].join("\n") });
      await expectSameOnBoth(synthmas, ["rerun", "synthmas-allergies", "--yes"], 800);
    });

    test("Spark reads the published Parquet and an export, with the right types and counts", async () => {
      const exported = join(tempFolder(), "export");
      await succeed(synthmas, "export", "--format", "parquet", "--out", exported);
      const tables = csvTables(synthmas);
      const read = (pathOf) => [
        `SELECT count(*), count(DISTINCT measurement_id), typeof(min(measurement_id)), typeof(min(measurement_date)), typeof(min(measurement_datetime)),
        typeof(min(value_as_number)), typeof(min(unit_source_value)) FROM parquet.\`${pathOf("measurement")}\``,
        `SELECT count(*), typeof(min(note_date)) FROM parquet.\`${pathOf("note")}\``,
      ];
      const rows = tables.measurement.length;
      const expected = [`${rows}\t${rows}\tint\tdate\ttimestamp_ntz\tdouble\tstring`, "0\tdate"];
      const statements = [
        ...read((table) => parquetFolder(synthmas, table, "spark")),
        ...read((table) => join(exported, `${table}.parquet`)),
      ];
      expect(await sparkSql(home, statements)).toEqual([...expected, ...expected]);
    });

    test("mimic-iv has a local run's rows and ids", async () => {
      const [source, vocabulary, codeMaps] = ["source", "vocabulary", "code-maps"].map((name) =>
        sharedData("mimic-iv-demo", name),
      );
      const project = await createMimicProject({ folder: tempFolder(), source, vocabulary, codeMaps });
      addEnvironment(project);
      await expectSameOnBoth(project, ["run"], 50_000);
    });

    test("an abort, and the death of Warren, each end the application, and the run then resumes", async () => {
      const project = projectOf(
        {},
        { environment: onCluster(), sources: { "patients.csv": { patient: "id" } } },
      );
      const running = () => cluster.applications;
      const begin = async () => {
        const run = start(project, ["run"]);
        await vi.waitUntil(running, PATIENTLY);
        return run;
      };
      const aborted = await begin();
      await succeed(project, "abort");
      expect((await aborted.done).json.status).toBe("aborted");
      await vi.waitUntil(() => !running(), PATIENTLY);
      (await begin()).child.kill("SIGKILL");
      await vi.waitUntil(() => !running(), PATIENTLY);
      expect((await start(project, ["resume"]).done).json.status).toBe("succeeded");
      expect(cdmRows(project, "person").map((row) => row.person_source_value)).toEqual(["a", "b", "c"]);
    });

    test("a problem row names its file and line, and its value reaches no log of Spark's", async () => {
      const { problem } = await runProject(awkwardProject({}, { tolerate: 2 }));
      expect(await problemOf(awkwardProject(onCluster(), { tolerate: 2 }))).toEqual(problem);
      expect(JSON.stringify(problem)).toContain("stranger");
      expect(cluster.workers.flatMap(({ folder }) => filesHolding(folder, "stranger"))).toEqual([]);
    });

    test("executors without Warren are named, and so is a master that has stopped", async () => {
      const project = projectOf({}, { environment: onCluster() });
      expect(await problemOf(project, { WARREN_SPARK_COMMAND: join(home, "no-warren") })).toMatchObject({
        code: "spark_no_warren",
      });
      await cluster.stop();
      expect(await problemOf(project)).toMatchObject({ code: "spark_unreachable" });
    });
  },
);
