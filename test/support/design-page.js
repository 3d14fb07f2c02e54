import { readFileSync } from "node:fs";
import { join } from "node:path";
import { openApp, showTab } from "./app.js";
import { CLINIC_PROJECT, listRow } from "./design.js";
import { tempFolder } from "./folders.js";

export function designPage(page) {
  const click = (name) => page.getByRole("button", { name, exact: typeof name === "string" }).click();
  return {
    page,
    click,
    see: (text) => page.getByText(text).first().waitFor(),
    field: (name) => listRow(page, "Fields", name),
    textbox: (name) => page.getByRole("textbox", { name, exact: true }),
    async choose(name) {
      await click("More actions");
      await page.getByRole("menuitem", { name }).click();
    },
  };
}

/** Design mode on the clinic project, with `files` added. */
export async function designing(files = {}) {
  const project = tempFolder({ ...CLINIC_PROJECT, ...files });
  const { page, server } = await openApp(project, { colorScheme: "dark" });
  await showTab(page, "Design");
  const onDisk = (file = "steps/person.yaml") => readFileSync(join(project, file), "utf8");
  return { ...designPage(page), project, server, onDisk };
}
