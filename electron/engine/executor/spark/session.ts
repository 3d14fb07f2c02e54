import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { connect } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { SparkSettings } from "../../../../shared/model/project.ts";
import { masterUnreachable, sparkMissing } from "./problems.ts";

/** Warren uses no table of Spark's, and `${…}` in a command is not Spark's to replace. */
const FIXED_CONF = {
  "spark.sql.catalogImplementation": "in-memory",
  "spark.sql.variable.substitute": "false",
};

const CONNECT_MS = 5000;
const LOG_LINES = 200;
const END = "warren-statement-ended";

/** What a statement printed. Spark reports a failure only in `log`. */
export type Printed = { lines: string[]; log: string[] };

async function answers(address: string): Promise<boolean> {
  const { hostname, port } = new URL(`spark://${address}`);
  const socket = connect({ host: hostname.replace(/^\[|\]$/g, ""), port: Number(port) });
  try {
    await once(socket, "connect", { signal: AbortSignal.timeout(CONNECT_MS) });
    return true;
  } finally {
    socket.destroy();
  }
}

/** Spark itself would try a standalone master for a minute. */
async function requireMaster(master: string): Promise<void> {
  const addresses = /^spark:\/\/(.*)/.exec(master)?.[1]?.split(",");
  if (addresses)
    await Promise.any(addresses.map(answers)).catch(() => Promise.reject(masterUnreachable(master)));
}

const propertiesOf = (conf: Record<string, string>): string =>
  Object.entries(conf)
    .map(([key, value]) => `${key}=${value.replaceAll("\\", "\\\\").replace(/\r\n?|\n/g, "\\n")}\n`)
    .join("");

/** One `spark-sql` for a whole run, since each start costs seconds. It ends with its input, so it never outlives Warren. */
export class SparkSession {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #lines: AsyncIterator<string>;
  readonly #ended: Promise<unknown>;
  #log: string[] = [];

  private constructor(child: ChildProcessWithoutNullStreams) {
    this.#child = child;
    this.#ended = new Promise((resolve) => child.once("close", resolve));
    this.#lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    createInterface(child.stderr).on("line", (line) => {
      if (!/^\s+(at|\.\.\.) /.test(line)) this.#log = [...this.#log.slice(1 - LOG_LINES), line];
    });
    // If Spark has ended, the statement that was being sent reports that.
    child.stdin.on("error", () => {});
  }

  static async start({ master, conf }: SparkSettings, name: string, folder: string): Promise<SparkSession> {
    await requireMaster(master);
    // Other users can read a command line, so the settings go in a private file.
    const settings = join(folder, "spark.conf");
    const all = { "spark.app.name": name, ...conf, "spark.master": master, ...FIXED_CONF };
    await writeFile(settings, propertiesOf(all), { mode: 0o600 });
    const { SPARK_HOME } = process.env;
    const program = SPARK_HOME ? join(SPARK_HOME, "bin", "spark-sql") : "spark-sql";
    const child = spawn(program, ["--properties-file", settings, "--load-spark-defaults"], { cwd: folder });
    await once(child, "spawn").catch(() => Promise.reject(sparkMissing(program)));
    return new SparkSession(child);
  }

  /** Runs one statement to its end, or until Spark itself ends. */
  async run(statement: string): Promise<Printed> {
    // Spark echoes its input, so the mark is sent in two halves.
    this.#child.stdin.write(`${statement};\nSELECT concat('${END.slice(0, 7)}', '${END.slice(7)}');\n`);
    const lines: string[] = [];
    for (;;) {
      const { done, value } = await this.#lines.next();
      if (done) await this.#ended;
      if (done || value.endsWith(END)) return { lines, log: this.#log.splice(0) };
      lines.push(value);
    }
  }

  /** Spark takes the signal as a request to stop its executors and leave the cluster. */
  async close(): Promise<void> {
    this.#child.stdin.end();
    this.#child.kill();
    await this.#ended;
  }
}
