import { resolve } from "node:path";
import { type Command, Option } from "commander";
import {
  type CheckResult,
  isBlocking,
  MOST_SAMPLES,
  needsAttention,
} from "../../../../shared/model/check.ts";
import { ProblemError } from "../../../../shared/model/problem.ts";
import {
  didYouMean,
  expandHome,
  readSamples,
  runChecks,
  writeDqdResults,
} from "../../../services/use-cases.ts";
import { checkText } from "../check-text.ts";
import {
  EXIT,
  type ProjectOptions,
  print,
  projectCommand,
  say,
  wholeNumber,
  withSnapshot,
} from "../command.ts";

type Options = ProjectOptions & {
  all?: boolean;
  table?: string;
  samples?: number;
  format?: "dqd";
  out?: string;
};

function ofTable(checks: CheckResult[], table: string): CheckResult[] {
  const found = checks.filter((check) => check.table === table.toLowerCase());
  if (found.length > 0) return found;
  throw new ProblemError({
    code: "unknown_table",
    message: `The CDM has no table '${table}'.${didYouMean(table, new Set(checks.map((check) => check.table)))}`,
    remedy: "Name one of its tables, or leave --table out.",
  });
}

export function register(program: Command): void {
  projectCommand(program, "check", "check the quality of the published CDM")
    .option("--all", "also list the checks that passed or do not apply")
    .option("--table <name>", "only this table's checks")
    .option(
      "--samples <rows>",
      "show the first violating rows of each listed check (patient data)",
      wholeNumber(1, MOST_SAMPLES),
    )
    .addOption(
      new Option("--format <format>", "also write the results in DataQualityDashboard's format")
        .choices(["dqd"])
        .conflicts("table"),
    )
    .option("--out <file>", "the .json file for --format dqd", expandHome)
    .action((options: Options) =>
      withSnapshot(options, async (snapshot) => {
        if (Boolean(options.format) !== Boolean(options.out))
          throw new ProblemError({
            code: "usage",
            message: "Give --format dqd and --out together.",
            remedy: "",
          });
        const file = options.out && resolve(options.out);
        const report = await (file ? writeDqdResults(snapshot, file) : runChecks(snapshot));
        if (file) say(`Wrote ${file}`);
        const results = options.table ? ofTable(report.checks, options.table) : report.checks;
        const isListed = (check: CheckResult): boolean => options.all || needsAttention(check);

        const ids = results.filter((check) => check.hasSamples && isListed(check)).map(({ id }) => id);
        const samples =
          options.samples && ids.length > 0 ? await readSamples(snapshot, ids, options.samples) : [];
        const checks = results.map((check) => ({
          ...check,
          samples: samples[ids.indexOf(check.id)] ?? null,
        }));

        print(options, { checks }, () => checkText(checks, checks.filter(isListed)));
        if (checks.some(isBlocking)) process.exitCode = EXIT.failed;
      }),
    );
}
