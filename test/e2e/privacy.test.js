import { expect, test } from "vitest";
import { openApp, showTab, stepNode, waitForRun } from "../support/app.js";
import { shoot } from "../support/design.js";
import { writeFiles } from "../support/folders.js";
import { projectOf } from "../support/project.js";

test("the app runs under a policy, shows who was excluded, and notices a new opt-out", async () => {
  const privacy = {
    secret_env: "WARREN_SECRET",
    pseudonymize: true,
    shift_dates: 180,
    exclude: "optouts.csv",
  };
  const project = projectOf({ "optouts.csv": "id\nb\n" }, { environment: { privacy } });
  const { page } = await openApp(project, { env: { WARREN_SECRET: "correct horse battery staple" } });
  await page.getByRole("button", { name: "Run pipeline" }).first().click();
  await waitForRun(page, 1);
  await stepNode(page, "person").click();
  const ledger = page.getByRole("table", { name: "Row ledger" });
  await ledger.getByText("Excluded").waitFor();
  expect((await ledger.locator("tbody td").allInnerTexts()).slice(-5)).toEqual(["3", "2", "0", "0", "1"]);
  await shoot(page, "privacy-ledger");

  writeFiles(project, { "optouts.csv": "id\nb\nc\n" });
  await page.getByText("the list of excluded people changed").first().waitFor();
  await showTab(page, "Output");
  await page
    .getByText(/^[0-9a-f]{32}$/)
    .first()
    .waitFor();
});
