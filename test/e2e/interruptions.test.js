import { expect, test } from "vitest";
import { openApp, stepNode, waitForRun } from "../support/app.js";
import { publishedChain, slowDownLabs } from "../support/app-projects.js";
import { cdmFiles, cdmRows, startWarren, warren } from "../support/cli.js";

const stateOf = (page, id) => stepNode(page, id).getAttribute("data-state");

test("a cascade started from a terminal appears live, and Abort leaves the CDM as it was", async () => {
  const project = await publishedChain();
  const before = cdmFiles(project);
  slowDownLabs(project, 400_000);
  const { page } = await openApp(project);
  await waitForRun(page, 1);

  const cli = startWarren(["rerun", "diagnoses", "--yes", "--project", project]);
  await stepNode(page, "labs", "running").waitFor();
  await stepNode(page, "billing", "running").getByText("Done, awaiting publish").waitFor();
  expect(await stateOf(page, "person")).toBe("succeeded");
  expect(await stateOf(page, "prescriptions")).toBe("succeeded");
  const run = page.getByRole("button", { name: "▶ Run pipeline" });
  expect(await run.getAttribute("aria-description")).toContain("Run 2 is in progress");

  await run.click({ force: true });
  const asked = page.waitForEvent("dialog");
  await page.close({ runBeforeUnload: true });
  expect((await asked).type()).toBe("beforeunload");
  await (await asked).dismiss();

  await page.getByRole("button", { name: "Abort" }).click();
  await waitForRun(page, 2, "aborted");
  expect((await cli.done).code).toBe(1);
  expect(await stepNode(page, "labs", "aborted").innerText()).toContain("CDM holds run 1");
  expect(cdmFiles(project)).toEqual(before);
});

test("a cascade killed with its window is resumed when the project is opened again", async () => {
  const project = await publishedChain();
  slowDownLabs(project, 16_000);
  const first = await openApp(project);
  await stepNode(first.page, "labs").click({ button: "right" });
  await first.page.getByRole("menuitem", { name: "↻ Rerun (cascade)" }).click();
  await first.page.getByRole("button", { name: "Re-run", exact: true }).click();
  await stepNode(first.page, "billing").getByText("Done, awaiting publish").waitFor();
  first.server.child.kill("SIGKILL");
  await first.server.done;
  await first.page.getByText("This page has lost its connection to Warren.").waitFor();
  const orphan = (await warren(project, "status")).json.latestRun;
  expect(orphan).toMatchObject({ id: 2, status: "running", orphaned: true });

  const { page } = await openApp(project);
  await waitForRun(page, 2);
  const [resumed] = (await warren(project, "history")).json;
  const step = (run, id) => run.steps.find((one) => one.id === id);
  expect(step(resumed, "billing").finishedAt).toBe(step(orphan, "billing").finishedAt);
  expect(step(resumed, "prescriptions")).toMatchObject({
    status: "skipped",
    failureReason: "rerun_skip_outside_cascade",
  });
  expect(cdmRows(project, "measurement")).toHaveLength(16_000);
});

test("a run whose terminal was killed is shown as interrupted, and can be given up", async () => {
  const project = await publishedChain();
  slowDownLabs(project, 400_000);
  const { page } = await openApp(project);
  await waitForRun(page, 1);
  const cli = startWarren(["run", "--project", project]);
  await stepNode(page, "labs", "running").waitFor();
  cli.child.kill("SIGKILL");

  await page.getByText("Run 2 was interrupted").waitFor();
  expect(await page.getByRole("button", { name: "Resume" }).isEnabled()).toBe(true);
  await page.getByRole("button", { name: "Give it up" }).click();
  await waitForRun(page, 2, "aborted");
});
