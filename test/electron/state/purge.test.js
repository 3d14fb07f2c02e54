import { readdirSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { expect, test } from "vitest";
import { chainProject, warren } from "../../support/cli.js";
import { killAt, startWithFaults } from "../../support/faults.js";
import { editFile, filesHolding } from "../../support/folders.js";
import { runProject } from "../../support/project.js";
import { rerun } from "../../support/runs.js";

/** Parquet is compressed, so its rows are searched as well as its bytes. */
async function holding(project, text) {
  const data = join(project, "data");
  const found = new Set(filesHolding(data, text));
  const db = await (await DuckDBInstance.create()).connect();
  for (const name of readdirSync(data, { recursive: true }).filter((one) => one.endsWith(".parquet"))) {
    const rows = await db.runAndReadAll("FROM read_parquet($1) AS t WHERE contains(t::VARCHAR, $2)", [
      join(data, name),
      text,
    ]);
    if (rows.currentRowCount > 0) found.add(name);
  }
  return [...found];
}

test("two publishes after a patient is removed, nothing under data/ holds their values", async () => {
  const project = chainProject();
  editFile(project, "source/patients.csv", /$/, "QXZ77,1950-01-01,F\n");
  editFile(project, "source/labs.csv", /$/, "QXZ77,2020-01-01,hiv,QXZ-positive,\n");
  expect((await runProject(project)).problem.message).toContain("QXZ-positive");
  editFile(project, "source/labs.csv", "QXZ-positive", "1");
  await runProject(project);
  await warren(project, "check");
  // This leaves a half-made cache entry and a scratch folder behind.
  editFile(project, "source/labs.csv", "hiv,1", "hiv,2");
  await killAt(project, ["run"], "^writeFile .*/cache/rows/.*entry.json");
  await warren(project, "abort");

  editFile(project, "source/patients.csv", /QXZ.*\n/, "");
  editFile(project, "source/labs.csv", /QXZ.*\n/, "");
  await rerun(project, null);
  expect(await holding(project, "QXZ")).not.toEqual([]);
  await rerun(project, "prescriptions");
  expect(await holding(project, "QXZ")).toEqual([]);
  expect(readdirSync(join(project, "data/cache/scratch"))).toEqual([]);
  const failed = (await warren(project, "history")).json.at(-1);
  expect(failed.problem.message).toMatch(/^labs.csv line 4, column result: problem rows/);
});

test("the parsed rows of unchanged files stay in the cache meanwhile", async () => {
  const project = chainProject();
  await runProject(project);
  for (const drug of ["a", "b", "c"]) {
    editFile(project, "source/prescriptions.csv", /\w+\n$/, `${drug}\n`);
    await rerun(project, "prescriptions");
  }
  const parsesLabs = { at: "^query .*read_csv.*labs.csv", action: "EIO" };
  expect((await startWithFaults(project, ["run"], parsesLabs).done).code).toBe(0);
  editFile(project, "source/labs.csv", "139.5", "140");
  expect((await startWithFaults(project, ["run"], { ...parsesLabs, action: "tell" }).done).stderr).toContain(
    "[fault]",
  );
});
