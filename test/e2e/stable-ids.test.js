import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { expectAccessible, openApp, waitForRun } from "../support/app.js";
import { cdmRows } from "../support/cli.js";
import { editFile, tempFolder } from "../support/folders.js";
import { FEED_STEPS, stepFiles } from "../support/monthly-feed.js";
import { projectOf, runProject } from "../support/project.js";

test("the app backs up the register, imports a site's own ids, and says when person_ids move", async () => {
  const project = projectOf({
    ...stepFiles({ person: FEED_STEPS.person }),
    "source/patients.csv": "id,born\na,1980\n",
  });
  await runProject(project);
  const outside = tempFolder({ "person.csv": "key,id\na,700\n" });
  const { page } = await openApp(project);
  const press = (name) => page.getByRole("button", { name, exact: true }).click();

  await press("Ids…");
  await page.getByRole("textbox", { name: "Folder" }).fill(join(outside, "backup"));
  await press("Back up");
  await page.getByText("Backed up 2 ids").first().waitFor();
  expect(existsSync(join(outside, "backup/register.json"))).toBe(true);

  await press("Ids…");
  await page.getByLabel("Task").selectOption("keys");
  await page.getByRole("textbox", { name: "File" }).fill(join(outside, "person.csv"));
  await press("Import");
  await page.getByText("Line 2 of person.csv disagrees with the register").waitFor();
  await expectAccessible(page);
  await press("Import it anyway");
  await page.getByText("The register now holds").first().waitFor();
  await page.getByRole("button", { name: "Run pipeline" }).click();
  await waitForRun(page, 2);
  expect(cdmRows(project, "person")[0].person_id).toBe("700");

  // Without stable_id, the next patient in the file takes the first id.
  editFile(project, "steps/person.yaml", / *stable_id.*\n/, "");
  await runProject(project);
  editFile(project, "source/patients.csv", "\n", "\nb,1990\n");
  await runProject(project);
  await page.getByText("gives 1 of the 1 published person_ids to other patients").waitFor();
});
