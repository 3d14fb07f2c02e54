import type { Command } from "commander";
import { planText } from "../../../../shared/model/plan.ts";
import { explainStep } from "../../../services/use-cases.ts";
import { type ProjectOptions, print, projectCommand, withSnapshot } from "../command.ts";
import { paint, printable } from "../format.ts";

const lines = (text: string): string => text.split("\n").map(printable).join("\n");

function explain(step: string, options: ProjectOptions): Promise<void> {
  return withSnapshot(options, async (snapshot) => {
    const plans = await explainStep(snapshot, step);
    print(options, plans, () =>
      plans
        .flatMap((plan) => [paint("bold", printable(plan.title)), lines(planText(plan)), lines(plan.sql)])
        .join("\n\n"),
    );
  });
}

export function register(program: Command): void {
  projectCommand(program, "explain", "print a step's query plans and their SQL, without reading any rows")
    .argument("<step>", "the step's id")
    .action(explain);
}
