import { ProblemError } from "../../../../shared/model/problem.ts";
import { type Refusal, VERSION } from "./protocol.ts";

const problem = (code: string, message: string, remedy: string): ProblemError =>
  new ProblemError({ code, message, remedy });

export const sparkMissing = (program: string): ProblemError =>
  problem(
    "spark_missing",
    `The environment has 'engine: spark', but Spark was not found: there is no program ${program}.`,
    "Install Spark 4 and set SPARK_HOME, or remove 'engine' to run on this machine.",
  );

export const masterUnreachable = (master: string): ProblemError =>
  problem(
    "spark_unreachable",
    `The Spark master ${master} does not answer.`,
    "Start it, or correct 'master' in warren.yaml.",
  );

export function executorRefused(refusal: Refusal): ProblemError {
  const executor = `The Spark executor on ${refusal.host}`;
  if ("version" in refusal) {
    const message = `${executor} has Warren ${refusal.version}, and this is ${VERSION}.`;
    return problem("spark_version", message, "Install the same version on every executor.");
  }
  return problem(
    "spark_folder",
    `${executor} cannot use the folder ${refusal.path} (${refusal.code}).`,
    "Mount the project's data and source folders at the same paths on every executor, and run them as the user who owns the data.",
  );
}

/** `log` is what Spark last wrote to stderr. */
export function sparkFailed(log: string[], command: string): ProblemError {
  if (log.some((line) => /java: No such file|JAVA_HOME is not set|UnsupportedClassVersionError/.test(line)))
    return problem(
      "spark_missing",
      "Spark could not start, as it found no Java that it can use.",
      "Install Java 17 or 21, and set JAVA_HOME to its folder.",
    );
  if (log.some((line) => /exited with status 12[67]\b|Cannot find module/.test(line)))
    return problem(
      "spark_no_warren",
      `A Spark executor could not start Warren as: ${command}`,
      "Install Warren on every executor, and set WARREN_SPARK_COMMAND to the command that starts it there.",
    );
  const cause =
    log.findLast((line) => /Job aborted/.test(line)) ??
    log.find((line) => /Exception|ERROR|Error/.test(line));
  const reason = (cause ?? log.at(-1) ?? "it gave no reason").replace(
    /^Exception in thread "main" [\w.$]+: /,
    "",
  );
  return problem(
    "spark_failed",
    `Spark failed: ${reason.trim().slice(0, 500)}`,
    "Check 'spark' in warren.yaml and the cluster's own logs, and run again.",
  );
}
