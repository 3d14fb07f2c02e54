import { join } from "node:path";
import { expect, test } from "vitest";
import { expectAccessible, openApp } from "../support/app.js";
import { editFile, tempFolder } from "../support/folders.js";
import { clinic, readYaml, writeSpec } from "../support/riah.js";

test("a spec becomes a project from the welcome screen, and importing it again shows the conflict", async () => {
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
  await page.getByRole("button", { name: "Import changed spec" }).click();
  await submit();
  const conflict = dialog.getByRole("table", { name: "Conflicts" }).getByRole("cell");
  await conflict.first().waitFor();
  expect(await conflict.allTextContents()).toEqual([
    `${file}: diagnoses.csv, stop_reason`,
    "split_part(why, ' ', 1)",
    "to do: From why: the <b>last</b> word",
  ]);
  await expectAccessible(page);
  expect(readYaml(project, file).maps[0].columns.stop_reason).toBe("split_part(why, ' ', 1)");
});
