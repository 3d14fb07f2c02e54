import type { Command } from "commander";
import type { RiahConflict, RiahImport } from "../../../../shared/model/riah.ts";
import { expandHome, importSpec } from "../../../services/use-cases.ts";
import { type ProjectOptions, print, projectCommand, sayProblem } from "../command.ts";
import { count, printable, table } from "../format.ts";

type Options = ProjectOptions & { source?: string; vocabulary?: string };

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
  const sections = [
    createdProject && `Created a CDM ${cdm} project in ${folder}.`,
    table(files.map((one) => [one.change, one.file, one.todos > 0 ? `${count(one.todos)} to do` : ""])),
    ...conflicts.map(conflictText),
    `Table maps: ${count(tableMaps)}. Arrows: ${count(arrows)}. Open to-dos: ${count(todos)}.` +
      (todos > 0
        ? "\nA step with a to-do does not run. 'warren validate' lists them, as does Design mode."
        : ""),
  ];
  return printable(sections.filter(Boolean).join("\n\n"));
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
    .action(async (spec: string | undefined, options: Options) => {
      const { project: folder, source, vocabulary } = options;
      const result = await importSpec({ folder, spec, source, vocabulary });
      for (const message of result.warnings) sayProblem({ code: "riah", message, remedy: "", warning: true });
      print(options, result, () => summary(result));
    });
}
