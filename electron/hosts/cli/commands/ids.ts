import { resolve } from "node:path";
import type { Command } from "commander";
import { plural } from "../../../../shared/format.ts";
import type { RegisterSummary } from "../../../../shared/model/ids.ts";
import { expandHome, exportIds, importIds, resetIds } from "../../../services/use-cases.ts";
import { confirm, type ProjectOptions, print, projectCommand, say, withSnapshot } from "../command.ts";
import { printable } from "../format.ts";

const summaryText = (headline: string, { tables }: RegisterSummary): string =>
  [
    printable(headline),
    ...tables.map(({ table, ids, lastId }) => `  ${table}: ${plural(ids, "id")}, up to ${lastId}`),
  ].join("\n");

export function register(program: Command): void {
  const ids = program.command("ids").description("back up, move or seed the register of stable ids");
  projectCommand(ids, "export", "copy the register to a folder, or bring an earlier copy up to date")
    .requiredOption("--out <dir>", "the folder", expandHome)
    .action((options: ProjectOptions & { out: string }) =>
      withSnapshot(options, async (snapshot) => {
        const result = await exportIds(snapshot, resolve(options.out));
        print(options, result, () => summaryText(`Backed up the register to ${result.path}.`, result));
      }),
    );
  projectCommand(
    ids,
    "import <path>",
    "take ids from a backup, from a CSV of key and id, or from a folder of such files",
  )
    .option("--table <name>", "the table that a CSV is for, if it is not named after it")
    .option("--replace", "let the import win where it disagrees with the register")
    .action((path: string, options: ProjectOptions & { table?: string; replace?: boolean }) =>
      withSnapshot(options, async (snapshot) => {
        const result = await importIds(snapshot, resolve(expandHome(path)), options);
        const headline = result.changed
          ? "Imported. The next run uses these ids."
          : "The register has all these ids already.";
        print(options, result, () => summaryText(headline, result));
      }),
    );
  projectCommand(ids, "reset", "start an empty register, so that the next run gives every row a new id")
    .option("-y, --yes", "do not ask first")
    .action((options: ProjectOptions & { yes?: boolean }) =>
      withSnapshot(options, async (snapshot) => {
        say("Every stable id will change, and saved cohorts and lists of ids will no longer apply.");
        if (!options.yes) await confirm("Start an empty register?");
        print(
          options,
          await resetIds(snapshot),
          () => "The register is empty. No CDM row changes until the next run.",
        );
      }),
    );
}
