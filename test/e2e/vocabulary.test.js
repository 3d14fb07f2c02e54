import { expect, test } from "vitest";
import { afterRun, textOf } from "../support/after-run.js";
import { expectAccessible, openApp, showTab } from "../support/app.js";
import { cdmRows, warren } from "../support/cli.js";
import { eventsProject, observations } from "../support/project.js";
import { twoReleases } from "../support/releases.js";
import { SMALL_VOCABULARY, WITH_VOCABULARY } from "../support/small-vocabulary.js";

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

test("a new release is compared before any run, and a replacement is accepted", async () => {
  const project = twoReleases();
  const { page } = await openApp(project);
  await showTab(page, "Quality");
  await showTab(page, "New vocabulary");
  await page.getByRole("textbox", { name: "Vocabulary" }).fill("new");
  await page.getByRole("button", { name: "Compare" }).click();
  await page.getByText("3 Concept 3, in condition_occurrence").waitFor();
  await expectAccessible(page);
  const accept = page.getByRole("button", { name: "Accept the replacement for ours" });
  await accept.click();
  await accept.waitFor({ state: "detached" });
  expect(textOf(project, "map.csv")).toContain("APPROVED;6;Concept 6");
});

test("a fallback is added to a concept in Design mode, and previewed", async () => {
  const map = observations({ observation_concept_id: { concept: "code", vocabulary: "S" } });
  const project = eventsProject("code\npill\n", map, SMALL_VOCABULARY, WITH_VOCABULARY);
  const { page } = await openApp(project);
  await showTab(page, "Design");
  await page
    .getByRole("button", { name: /^events\b/ })
    .first()
    .click();
  await page.getByText("observation_concept_id", { exact: true }).first().click();
  await page.getByRole("button", { name: "Add a fallback" }).click();
  await page.getByRole("group", { name: "Failing that" }).getByLabel("Code system").fill("RxNorm");
  await page.getByRole("cell", { name: /^22\b/ }).waitFor();
  await expectAccessible(page);
});
