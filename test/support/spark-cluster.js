// A real standalone Spark cluster on loopback, for the tests and the benchmark.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

const { SPARK_HOME } = process.env;

export const hasSpark = Boolean(SPARK_HOME);

/** Binds every port to loopback, keeps Spark's files in `folder`, and starts each JVM as cheaply as it can. */
export const sparkVariables = (folder) => ({
  SPARK_LOCAL_IP: "127.0.0.1",
  SPARK_LOCAL_DIRS: folder,
  SPARK_DAEMON_MEMORY: "256m",
  JAVA_TOOL_OPTIONS: `-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -Duser.home=${folder} -Dspark.master.rest.enabled=false`,
});

const CONF = {
  "spark.ui.enabled": "false",
  "spark.executor.memory": "512m",
  "spark.driver.host": "127.0.0.1",
};

export class SparkCluster {
  /** The `spark` key of an environment. */
  settings;
  workers = [];
  #masterLog;
  #folder;
  #children = [];

  constructor(folder) {
    this.#folder = folder;
  }

  async start(workers) {
    const { found, log } = await this.#daemon("master.Master", [], /Starting Spark master at (spark:\S+)/);
    this.#masterLog = log;
    this.settings = { master: found[1], conf: CONF };
    await Promise.all(Array.from({ length: workers }, () => this.addWorker()));
  }

  /** How many applications are on the cluster now. */
  get applications() {
    const count = (pattern) => this.#masterLog.filter((line) => pattern.test(line)).length;
    return count(/Registered app /) - count(/Removing app /);
  }

  /** A worker with one core. */
  async addWorker() {
    const folder = join(this.#folder, `worker-${this.#children.length}`);
    const options = ["--cores", "1", "--memory", "512m", "--work-dir", folder, this.settings.master];
    const { child } = await this.#daemon("worker.Worker", options, /Successfully registered with master/);
    this.workers.push({ folder, kill: () => killGroup(child) });
  }

  stop() {
    return Promise.all(this.#children.splice(0).map(killGroup));
  }

  async #daemon(name, options, ready) {
    const args = [
      `org.apache.spark.deploy.${name}`,
      "--host",
      "127.0.0.1",
      "--port",
      "0",
      "--webui-port",
      "0",
      ...options,
    ];
    const child = spawn(join(SPARK_HOME, "bin/spark-class"), args, {
      env: { ...process.env, ...sparkVariables(this.#folder) },
      stdio: ["ignore", "ignore", "pipe"],
      detached: true,
    });
    this.#children.push(child);
    const log = [];
    return new Promise((resolve, reject) => {
      createInterface(child.stderr).on("line", (line) => {
        log.push(line);
        if (ready.test(line)) resolve({ child, found: ready.exec(line), log });
      });
      child
        .on("error", reject)
        .on("exit", () => reject(new Error(`Spark's ${name} ended:\n${log.join("\n")}`)));
    });
  }
}

/** Kills a daemon with its executors and their tasks, as the loss of its machine would. */
async function killGroup(child) {
  if (child.exitCode !== null || child.signalCode !== null) return;
  process.kill(-child.pid, "SIGKILL");
  await once(child, "exit");
}

/** The lines that Spark's own SQL prints for some statements. */
export async function sparkSql(folder, statements) {
  const conf = ["spark.sql.catalogImplementation=in-memory", "spark.ui.enabled=false"].flatMap((one) => [
    "--conf",
    one,
  ]);
  const { stdout } = await promisify(execFile)(
    join(SPARK_HOME, "bin/spark-sql"),
    ["--master", "local[1]", ...conf, "-e", statements.join(";")],
    { cwd: folder, env: { ...process.env, ...sparkVariables(folder) } },
  );
  return stdout.trim().split("\n");
}
