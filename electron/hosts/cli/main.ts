import "../../platform/thread-pool.ts";
import { Command, CommanderError } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { toProblem } from "../../services/use-cases.ts";
import { EXIT, exitStatusOf, print, sayProblem } from "./command.ts";
import { register as cascade } from "./commands/cascade.ts";
import { register as check } from "./commands/check.ts";
import { register as documents } from "./commands/documents.ts";
import { register as explain } from "./commands/explain.ts";
import { register as exporting } from "./commands/export.ts";
import { register as ids } from "./commands/ids.ts";
import { register as importRiah } from "./commands/import-riah.ts";
import { register as newProject } from "./commands/new-project.ts";
import { register as publishedCdm } from "./commands/published-cdm.ts";
import { register as run } from "./commands/run.ts";
import { register as serve } from "./commands/serve.ts";
import { register as sparkTask } from "./commands/spark-task.ts";
import { register as status } from "./commands/status.ts";
import { register as test } from "./commands/test.ts";
import { register as vocabularyImpact } from "./commands/vocabulary-impact.ts";

const HELP = `
Start here:
  warren demo my-demo               make a project with generated data
  warren run --project my-demo      build its CDM
  warren serve --project my-demo    open it in a browser

Exit status: 0 done; 1 the run, a test or a fatal check failed, or was aborted;
2 bad usage or an invalid project; 3 another run is in flight or orphaned.`;

const program = new Command("warren")
  .description("Turns health data into an OMOP CDM, offline, and re-runs only what a change requires.")
  .version(manifest.version)
  .exitOverride()
  .addHelpText("after", HELP);
for (const register of [
  newProject,
  importRiah,
  run,
  cascade,
  status,
  explain,
  test,
  check,
  publishedCdm,
  vocabularyImpact,
  documents,
  exporting,
  ids,
  serve,
  sparkTask,
])
  register(program);

// A reader such as `head` may stop listening; that is no reason to stop a run.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError && error.exitCode === 0)) {
    const problem =
      error instanceof CommanderError
        ? { code: "usage", message: error.message, remedy: "" }
        : toProblem(error);
    if (problem.code !== "usage" || !(error instanceof CommanderError)) sayProblem(problem);
    print({ json: process.argv.includes("--json") }, { error: problem }, () => "");
    process.exitCode = error instanceof CommanderError ? EXIT.invalid : exitStatusOf(problem);
  }
}
