import { resolve } from "node:path";
import { type Command, Option } from "commander";
import { plural } from "../../../../shared/format.ts";
import { MOST_EXAMPLES } from "../../../../shared/model/diff.ts";
import { SMALLEST_CELL } from "../../../../shared/model/report.ts";
import {
  expandHome,
  readDiff,
  readUnmapped,
  writeReport,
  writeUnmapped,
} from "../../../services/use-cases.ts";
import { type ProjectOptions, print, projectCommand, say, wholeNumber, withSnapshot } from "../command.ts";
import { diffText, outdatedText, unmappedText } from "../published-text.ts";

function registerDiff(program: Command): void {
  projectCommand(program, "diff", "show what the last publish changed")
    .option(
      "--examples <rows>",
      "examples of each kind of change (patient data)",
      wholeNumber(0, MOST_EXAMPLES),
      2,
    )
    .action((options: ProjectOptions & { examples: number }) =>
      withSnapshot(options, async (snapshot) => {
        const diff = await readDiff(snapshot);
        for (const table of diff.tables) {
          const kinds = Map.groupBy(table.examples, ({ kind }) => kind).values();
          table.examples = [...kinds].flatMap((examples) => examples.slice(0, options.examples));
        }
        print(options, diff, () => diffText(diff));
      }),
    );
}

function registerUnmapped(program: Command): void {
  projectCommand(program, "unmapped", "list the codes that have no concept, commonest first")
    .option("--limit <codes>", "how many to list", wholeNumber(1, 100_000), 50)
    .option("--out <file>", "also write them all to a CSV file that Usagi imports", expandHome)
    .action((options: ProjectOptions & { limit: number; out?: string }) =>
      withSnapshot(options, async (snapshot) => {
        if (options.out) {
          const path = resolve(options.out);
          say(`Wrote ${plural(await writeUnmapped(snapshot, path), "code")} to ${path}`);
        }
        const unmapped = await readUnmapped(snapshot, { limit: options.limit });
        for (const step of unmapped.outdated) say(outdatedText(step));
        print(options, unmapped, () => unmappedText(unmapped));
      }),
    );
}

function registerReport(program: Command): void {
  projectCommand(program, "report", "write one HTML file: mappings, ledger, checks and charts")
    .option("--out <file>", "the file to write", expandHome, "report.html")
    .option(
      "--min-cell <count>",
      "hide smaller counts, and values that fewer people share",
      wholeNumber(5, 1000),
      SMALLEST_CELL,
    )
    .addOption(
      new Option("--unmasked", "exact counts and all values: not for sending on").conflicts("minCell"),
    )
    .action((options: ProjectOptions & { out: string; minCell: number; unmasked?: boolean }) =>
      withSnapshot(options, async (snapshot) => {
        const [file, masked] = [resolve(options.out), !options.unmasked];
        await writeReport(snapshot, file, masked ? options.minCell : null);
        print(
          options,
          { file, masked },
          () => `Wrote ${file}${masked ? "" : ". It is unmasked: do not send it on."}`,
        );
      }),
    );
}

export function register(program: Command): void {
  registerDiff(program);
  registerUnmapped(program);
  registerReport(program);
}
