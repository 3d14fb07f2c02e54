import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { expectAccessible, openApp } from "../support/app.js";
import { editFile, tempFolder } from "../support/folders.js";
import { clinic, readYaml, writeSpec } from "../support/riah.js";

test("a spec becomes a project from the welcome screen, and importing it again shows the changes before it merges", async () => {
  const [specs, design, project] = [tempFolder(), clinic(), join(tempFolder(), "clinic")];
  const arrows = design.maps["diagnoses > condition_occurrence"];
  arrows.push("why > stop_reason: the first word");
  const { page } = await openApp(null);
  const dialog = page.getByRole("dialog");
  const submit = () => dialog.getByRole("button", { name: "Import", exact: true }).click();

  await page.getByRole("button", { name: /Import from Rabbit-in-a-Hat/ }).click();
  await dialog.getByLabel("Spec", { exact: true }).fill(join(specs, "absent.json.gz"));
  await dialog.getByLabel("Project folder").fill(project);
  await submit();
  await dialog.getByText(/there is no file at/).waitFor();
  await dialog.getByLabel("Spec", { exact: true }).fill(writeSpec(specs, design));
  await submit();
  await dialog.getByRole("table", { name: "Imported files" }).waitFor();
  expect(await dialog.locator(".stat dd").allTextContents()).toEqual(["3", "13", "1", "0"]);
  await dialog.getByRole("button", { name: "Work through the to-dos" }).click();
  const again = page.getByRole("button", { name: /Import spec again/ });
  await again.waitFor();

  const file = "steps/condition-occurrence.yaml";
  arrows.splice(-1, 1, "why > stop_reason: the <b>last</b> word");
  writeSpec(specs, design);
  editFile(project, file, /\{ todo.*/, "split_part(why, ' ', 1)");
  editFile(project, file, /\n/g, "\r\n");
  rmSync(join(project, "steps/visit-occurrence.yaml"));
  const text = () => readFileSync(join(project, file), "utf8");
  await page.getByRole("button", { name: "Import changed spec" }).click();
  await submit();
  const conflict = dialog.getByRole("table", { name: "Conflicts" }).getByRole("cell");
  await conflict.first().waitFor();
  expect(await conflict.allTextContents()).toEqual([
    `${file}: diagnoses.csv, stop_reason`,
    "split_part(why, ' ', 1)",
    "to do: From why: the <b>last</b> word",
  ]);
  const changesTo = (name) => dialog.getByRole("region", { name: `Changes to ${name}` });
  expect(await changesTo(file).textContent()).toMatch(/\+ +Conflict in stop_reason/);
  await dialog.getByLabel("Bring back steps/visit-occurrence.yaml").check();
  await changesTo("steps/visit-occurrence.yaml").waitFor();
  await expectAccessible(page);
  expect(text()).not.toContain("Conflict");
  expect(existsSync(join(project, "steps/visit-occurrence.yaml"))).toBe(false);

  editFile(project, file, "id: ", "# Saved meanwhile.\r\nid: ");
  const merge = () => dialog.getByRole("button", { name: "Merge" }).click();
  await merge();
  await dialog.getByText(/changed after the changes were shown/).waitFor();
  await merge();
  await dialog.getByRole("heading", { name: "The spec is imported" }).waitFor();
  expect(text()).toMatch(/^# Saved meanwhile.*Conflict in stop_reason/s);
  expect(text()).not.toMatch(/(?<!\r)\n|\r(?!\n)/);
  expect(readYaml(project, "steps/visit-occurrence.yaml").id).toBe("visit-occurrence");
  expect(readYaml(project, file).maps[0].columns.stop_reason).toBe("split_part(why, ' ', 1)");
});
