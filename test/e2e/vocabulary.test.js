import { expect, test } from "vitest";
import { expectAccessible, openApp, showTab } from "../support/app.js";
import { cdmRows, warren } from "../support/cli.js";
import { eventsProject, observations } from "../support/project.js";
import { SMALL_VOCABULARY, WITH_VOCABULARY } from "../support/small-vocabulary.js";
import { afterRun, textOf } from "../support/trust.js";

test("unmapped codes get local concepts, each with an id of its own", async () => {
  const concept = { concept: "code", description: "text", vocabulary: "S" };
  const csv = "code,text\nx,Ward score\ny,=Other\none,One\n";
  const project = await afterRun(
    eventsProject(csv, observations({ observation_concept_id: concept }), SMALL_VOCABULARY, WITH_VOCABULARY),
  );
  const { page } = await openApp(project);
  await showTab(page, "Quality");
  await showTab(page, "Unmapped codes");
  for (const code of ["x", "y"]) {
    const button = page.getByRole("button", { name: `Make a local concept for ${code}` });
    await button.click();
    await expectAccessible(page);
    await page.getByRole("button", { name: "Create" }).click();
    await button.waitFor({ state: "detached" });
    await page.getByText(`${code} now maps to the local concept`).waitFor();
  }
  expect(textOf(project, "local-concepts/local-concepts.csv").split("\n").slice(1)).toEqual([
    "2000000001,Ward score,Observation,Local,Undefined,S,2000000001",
    "2000000002,'=Other,Observation,Local,Undefined,S,2000000002",
    "",
  ]);
  await warren(project, "rerun", "--stale", "--yes");
  const written = cdmRows(project, "observation").map((row) => row.observation_concept_id);
  expect(written).toEqual(["2000000001", "2000000002", "10"]);
});
