import { expect } from "vitest";
import { chainProject, warren } from "./cli.js";
import { editFile, writeFiles } from "./folders.js";

export async function publishedChain() {
  const project = chainProject();
  expect((await warren(project, "run")).code).toBe(0);
  return project;
}

/** Gives chain's `labs` step many rows, each costly, so that a test can act while it runs. */
export function slowDownLabs(project, rows) {
  writeFiles(project, {
    "source/labs.csv": `patient,day,test,result,remark\n${"7,2020-02-14,sodium,139.5,\n".repeat(rows)}`,
  });
  editFile(
    project,
    "steps/labs.yaml",
    "value_as_number: result",
    "value_as_number: levenshtein(repeat(test, 40), repeat(day || _row, 20))",
  );
}
