import { expect, test } from "vitest";
import { listRow, shoot } from "../support/design.js";
import { designing } from "../support/design-page.js";
import { editFile } from "../support/folders.js";

test("Design mode offers a field as soon as warren.yaml declares it", async () => {
  const { page, project, click, see } = await designing();
  await click("person");
  await listRow(page, "Fields", "year_of_birth").waitFor();
  const declaration = "extensions: { person: { language: { type: text, description: Spoken at home. } } }";
  editFile(project, "warren.yaml", "environments:", `${declaration}\nenvironments:`);
  await listRow(page, "Fields", "language").click();
  await see("Spoken at home.");
  expect(await listRow(page, "Fields", "language").getAttribute("aria-selected")).toBe("true");
  await shoot(page, "extension");
});
