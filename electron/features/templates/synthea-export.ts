import { open } from "node:fs/promises";
import { join } from "node:path";
import { ProblemError } from "../../../shared/model/problem.ts";
import { listFolder } from "../../platform/files.ts";
import { requireFolder } from "./require-folder.ts";

/** Where Synthea puts its CSV files, seen from the folders that people pick instead. */
const USUAL_PLACES = ["csv", join("output", "csv")];

async function patientsFile(folder: string): Promise<string | null> {
  const name = (await listFolder(folder)).find((entry) => entry.toLowerCase() === "patients.csv");
  return name ? join(folder, name) : null;
}

async function namesBirthdate(file: string): Promise<boolean> {
  const handle = await open(file);
  const { buffer } = await handle.read().finally(() => handle.close());
  // Without its zero bytes, the word reads the same in every encoding that a source may have.
  return /birthdate/i.test(buffer.toString("latin1").replaceAll("\0", ""));
}

/** A first look, to catch a wrong folder. Validation checks every file and column. */
export async function requireSyntheaExport(source: string): Promise<void> {
  const refusal = (
    fault: string,
    remedy = "Choose the folder that holds Synthea's CSV files.",
  ): ProblemError =>
    new ProblemError({
      code: "not_a_synthea_export",
      message: `The source ${source} ${fault}, so nothing was created.`,
      remedy,
    });
  await requireFolder(source, refusal);
  const patients = await patientsFile(source);
  if (patients) {
    if (await namesBirthdate(patients)) return;
    throw refusal("is not a Synthea export: its patients.csv has no BIRTHDATE column");
  }
  if ((await listFolder(source)).some((entry) => /^patients-\d+\.csv$/i.test(entry))) {
    throw refusal(
      "is split into numbered files",
      "Join the parts of each file under one header, or export without exporter.csv.max_lines_per_file.",
    );
  }
  for (const place of USUAL_PLACES) {
    const inner = join(source, place);
    if (await patientsFile(inner)) throw refusal("has no patients.csv", `Did you mean ${inner}?`);
  }
  throw refusal(
    "has no patients.csv",
    "Choose the folder that holds Synthea's CSV files. It writes them when run with --exporter.csv.export=true.",
  );
}
