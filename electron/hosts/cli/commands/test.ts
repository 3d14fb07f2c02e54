import type { Command } from "commander";
import { plural } from "../../../../shared/format.ts";
import type { TestResult } from "../../../../shared/model/mapping-test.ts";
import { ProblemError } from "../../../../shared/model/problem.ts";
import { testMappings } from "../../../services/use-cases.ts";
import { EXIT, type ProjectOptions, print, projectCommand } from "../command.ts";
import { paint, printable } from "../format.ts";

function resultLines({ name, status, file, line, failures }: TestResult): string[] {
  if (status === "passed") return [`${paint("green", "✓")} ${printable(name)}`];
  return [
    `${paint("red", "✗")} ${printable(name)} ${paint("dim", printable(`${file}:${line}`))}`,
    ...failures.flatMap(({ at, message, details }) => [
      printable(`    ${at ? `Line ${at.line}: ` : ""}${message}`),
      ...details.map((detail) => printable(`      ${detail}`)),
    ]),
  ];
}

async function test(names: string[], options: ProjectOptions & { step?: string }): Promise<void> {
  const tests = await testMappings(options.project, { environment: options.env, step: options.step, names });
  if (tests.length === 0 && names.length > 0) {
    const message = `No test's name or file has '${names.join("' or '")}' in it.`;
    throw new ProblemError({ code: "unknown_test", message, remedy: "'warren test' runs them all." });
  }
  const failed = tests.filter(({ status }) => status === "failed").length;
  const summary =
    tests.length === 0
      ? `There are no tests${options.step ? " of this step" : ""} in tests/*.yaml.`
      : `${plural(tests.length, "test")}: ${tests.length - failed} passed, ${failed} failed.`;
  print(options, { tests }, () => [...tests.flatMap(resultLines), summary].join("\n"));
  if (failed > 0) process.exitCode = EXIT.failed;
}

export function register(program: Command): void {
  projectCommand(program, "test", "run the mappings on the rows that tests/*.yaml give; no CDM is touched")
    .argument("[names...]", "only tests whose name or file has one of these in it")
    .option("--step <id>", "only tests that run this step")
    .action(test);
}
