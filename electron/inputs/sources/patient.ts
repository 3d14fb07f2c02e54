import type { Project, Source } from "../../../shared/model/project.ts";
import { didYouMean } from "../../platform/near-match.ts";
import { faultAt } from "../../platform/problems.ts";
import { applyingTo } from "./settings.ts";
import type { SourceFile } from "./source-file.ts";

type Declared = Project["patientColumns"][number];

/** The `patient` that applies to every file of a source. Without one, the source is reference data. */
export function declaredPatient({ patientColumns }: Project, files: SourceFile[]): Declared | undefined {
  const [first, ...others] = files.map(({ name }) => applyingTo(patientColumns, name).at(-1));
  return others.every((other) => other?.column === first?.column) ? first : undefined;
}

export function requirePatientColumn({ column, at }: Declared, source: Source, header: string[]): void {
  if (header.includes(column)) return;
  const message = `${source.name} has no column '${column}' to name its patient.${didYouMean(column, header)}`;
  throw faultAt(at, "unknown_column", message);
}
