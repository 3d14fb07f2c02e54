import { resolve } from "node:path";
import type { Command } from "commander";
import { SMALLEST_CELL } from "../../../../shared/model/report.ts";
import { columnCells, describeSource, SCAN_HEADERS, type Scan } from "../../../../shared/model/scan.ts";
import { expandHome, scanSources, writeSpecification } from "../../../services/use-cases.ts";
import {
  type ProjectOptions,
  print,
  projectCommand,
  sayProblem,
  wholeNumber,
  withSnapshot,
} from "../command.ts";
import { paint, printable, table } from "../format.ts";

const VALUES_ON_A_LINE = 3;
const VALUE_WIDTH = 24;

function scanText({ sources }: Scan): string {
  const blocks = sources.map((source) => {
    const rows = source.columns.map((column) =>
      columnCells(column, source, VALUES_ON_A_LINE, VALUE_WIDTH).map((cell) =>
        printable(cell).replace(/\s+/g, " "),
      ),
    );
    return `${paint("bold", printable(source.name))}: ${describeSource(source)}\n${table([SCAN_HEADERS, ...rows])}`;
  });
  return blocks.join("\n\n") || "There is no source to scan.";
}

export function register(program: Command): void {
  projectCommand(program, "scan", "profile every source, leaving out rare values and identifiers")
    .option(
      "--out <file>",
      "write it to an .html or .md file, with up to 100 values of each column",
      expandHome,
    )
    .option(
      "--min-cell <count>",
      "leave out values that fewer rows or people have",
      wholeNumber(5, 1000),
      SMALLEST_CELL,
    )
    .action((options: ProjectOptions & { out?: string; minCell: number }) =>
      withSnapshot(options, async (snapshot) => {
        const file = options.out && resolve(options.out);
        const scan = await scanSources(snapshot, options.minCell, file);
        for (const warning of scan.warnings) sayProblem(warning);
        print(options, scan, () => (file ? `Wrote ${printable(file)}` : scanText(scan)));
      }),
    );

  projectCommand(
    program,
    "document",
    "write the ETL specification: every table and field, with its source and rule",
  )
    .requiredOption("--out <file>", "the .html or .md file to write", expandHome)
    .action((options: ProjectOptions & { out: string }) =>
      withSnapshot(options, async (snapshot) => {
        const file = resolve(options.out);
        const warnings = await writeSpecification(snapshot, file);
        for (const warning of warnings) sayProblem(warning);
        print(options, { file, warnings }, () => `Wrote ${printable(file)}`);
      }),
    );
}
