import { type Command, Option } from "commander";
import { ProblemError } from "../../../../shared/model/problem.ts";
import {
  createDemoProject,
  createMimicProject,
  createSyntheaProject,
  expandHome,
} from "../../../services/use-cases.ts";
import { print, wholeNumber } from "../command.ts";
import { printable } from "../format.ts";

type Output = { json?: boolean };

function announce(options: Output, folder: string, typed: string, what: string): void {
  const project = printable(/^[\w./:-]+$/.test(typed) ? typed : `"${typed}"`);
  print(options, { folder }, () =>
    [
      `Created ${what} in ${printable(folder)}. Next:`,
      `  warren run --project ${project}      builds its CDM`,
      `  warren serve --project ${project}    opens it in a browser`,
    ].join("\n"),
  );
}

type InitOptions = Output & { template: string; source: string; vocabulary: string; codeMaps?: string };

async function init(dir: string, options: InitOptions): Promise<void> {
  const { template, source, vocabulary, codeMaps } = options;
  if ((template === "mimic-iv") !== (codeMaps !== undefined)) {
    throw new ProblemError({
      code: "bad_usage",
      message: `The ${template} template ${codeMaps === undefined ? "needs" : "takes no"} --code-maps, so nothing was created.`,
      remedy: "For MIMIC-IV, give --template mimic-iv, and OHDSI's custom_mapping_csv folder as --code-maps.",
    });
  }
  const request = { folder: dir, source, vocabulary };
  if (codeMaps === undefined)
    announce(options, await createSyntheaProject(request), dir, "a Synthea project");
  else announce(options, await createMimicProject({ ...request, codeMaps }), dir, "a MIMIC-IV project");
}

async function demo(dir: string, options: Output & { patients?: number; seed?: number }): Promise<void> {
  // A large demo takes a while, and Ctrl-C should not leave half of it on the disk.
  const interrupt = new AbortController();
  const cancelled = { code: "declined", message: "Cancelled.", remedy: "Nothing was created." };
  process.once("SIGINT", () => interrupt.abort(new ProblemError(cancelled)));
  const { patients, seed } = options;
  const folder = await createDemoProject({ folder: dir, patients, seed, signal: interrupt.signal });
  announce(options, folder, dir, "a demo (made-up data, not for research)");
}

export function register(program: Command): void {
  program
    .command("init")
    .argument("<dir>", "the folder to make", expandHome)
    .description("make a project for a Synthea export or for MIMIC-IV")
    .addOption(
      new Option("--template <name>", "the steps to start from")
        .choices(["synthmas", "mimic-iv"])
        .default("synthmas"),
    )
    .requiredOption(
      "--source <dir>",
      "the folder of Synthea's CSV files, or of MIMIC's hosp/ and icu/",
      expandHome,
    )
    .requiredOption("--vocabulary <path>", "an Athena download, folder or zip", expandHome)
    .option("--code-maps <dir>", "for mimic-iv: OHDSI's custom_mapping_csv folder", expandHome)
    .option("--json", "print one JSON value on stdout")
    .action(init);

  program
    .command("demo")
    .argument("<dir>", "the folder to make", expandHome)
    .description("make a project with generated patients and a small made-up vocabulary")
    .option("--patients <n>", "how many patients (default: 500)", wholeNumber())
    .option("--seed <k>", "the same seed gives the same files (default: 1)", wholeNumber())
    .option("--json", "print one JSON value on stdout")
    .action(demo);
}
