import type { Command } from "commander";
import type { RiahConflict, RiahImport, RiahPreview } from "../../../../shared/model/riah.ts";
import { expandHome, importSpec, previewImport } from "../../../services/use-cases.ts";
import { confirm, type ProjectOptions, print, projectCommand, say, sayProblem } from "../command.ts";
import { count, printable, table } from "../format.ts";

type Options = ProjectOptions & {
  source?: string;
  vocabulary?: string;
  dryRun?: boolean;
  restore?: string[];
  yes?: boolean;
};

function conflictText({ file, place, yours, spec }: RiahConflict): string {
  const version = (text: string | null): string =>
    (text ?? "(removed)").replaceAll("\n", `\n${" ".repeat(16)}`);
  return `Conflict in ${file}: ${place}\n  yours (kept): ${version(yours)}\n  the spec's:   ${version(spec)}`;
}

function summary({
  tableMaps,
  arrows,
  todos,
  files,
  conflicts,
  createdProject,
  folder,
  cdm,
}: RiahImport): string {
  const deleted = files.filter(({ change }) => change === "deleted").map(({ id }) => id);
  const sections = [
    createdProject && `Created a CDM ${cdm} project in ${folder}.`,
    table(files.map((one) => [one.change, one.file, one.todos > 0 ? `${count(one.todos)} to do` : ""])),
    deleted.length > 0 &&
      `The spec still has what you deleted. To bring it back, add: --restore ${deleted.join(" ")}`,
    ...conflicts.map(conflictText),
    `Table maps: ${count(tableMaps)}. Arrows: ${count(arrows)}. Open to-dos: ${count(todos)}.` +
      (todos > 0
        ? "\nA step with a to-do does not run. 'warren validate' lists them, as does Design mode."
        : ""),
  ];
  return printable(sections.filter(Boolean).join("\n\n"));
}

function previewText(preview: RiahPreview | null): string {
  if (!preview) return "There is no project here yet, so the import would create one.";
  const diffs = preview.diffs.map(({ file, lines }) => printable([`--- ${file}`, ...lines].join("\n")));
  return diffs.join("\n\n") || "No step or view would change.";
}

async function importRiah(spec: string | undefined, options: Options): Promise<void> {
  const { project: folder, source, vocabulary, restore, dryRun } = options;
  const request = { folder, spec, source, vocabulary, restore };
  const preview = await previewImport(request);
  const fullText = (): string =>
    [previewText(preview), preview && summary(preview)].filter(Boolean).join("\n\n");
  if (preview?.diffs.length && !dryRun) {
    // A script has nobody to ask. It merges, and its log shows the changes.
    const asks = !options.yes && process.stdin.isTTY && process.stderr.isTTY;
    say(`${asks ? fullText() : previewText(preview)}\n`);
    if (asks) await confirm("Merge?");
  }
  const result = dryRun ? preview : await importSpec({ ...request, token: preview?.token });
  for (const message of result?.warnings ?? [])
    sayProblem({ code: "riah", message, remedy: "", warning: true });
  print(options, result, () =>
    dryRun || !result ? `${fullText()}\n\nNothing was written.` : summary(result),
  );
}

export function register(program: Command): void {
  projectCommand(program, "import-riah", "draft steps from a Rabbit-in-a-Hat spec, or merge its changes")
    .argument("[file]", "the spec, .json.gz or .json (default: the one imported last)", expandHome)
    .option(
      "--source <dir>",
      "for a new project: the folder of source files (default: source/ in it)",
      expandHome,
    )
    .option("--vocabulary <path>", "for a new project: an Athena download, folder or zip", expandHome)
    .option("--dry-run", "show what would change, and write nothing")
    .option("--restore <ids...>", "draft these steps or views again, after they were deleted")
    .option("-y, --yes", "merge without asking")
    .action(importRiah);
}
