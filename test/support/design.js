import { join } from "node:path";
import { onTestFinished } from "vitest";
import { createApi } from "../../electron/services/api.ts";
import { tempFolder } from "./folders.js";
import { conceptFile, relationshipFile } from "./vocabulary.js";

/** Two exports and a small vocabulary. The clinical concept ids are made up. */
export const CLINIC = {
  "source/patients.csv": `Patient No,Sex,Born,Town
P-101,F,14.02.1980,Turku
P-102,M,03.11.1975,Espoo
P-103,F,27.06.1992,Turku
P-104,U,09.01.2001,
P-105,M,30.09.1958,Oulu
`,
  "source/diagnoses.csv": `patient,day,code,status
P-101,2020-03-01,E11.9,final
P-102,2020-04-15,I10,final
P-102,2020-04-15,J45.9,void
P-103,2021-01-20,J45.9,final
P-105,2021-07-07,I10,final
P-105,soon,E11.9,final
`,
  "vocabulary/CONCEPT.csv": conceptFile([
    [8507, "Male", "Gender", "Gender", "S", "M"],
    [8532, "Female", "Gender", "Gender", "S", "F"],
    [32817, "EHR", "Type Concept", "Type Concept", "S", "T1"],
    [32840, "EHR problem list", "Type Concept", "Type Concept", "S", "T2"],
    [101, "Type 2 diabetes", "Condition", "SNOMED", "S", "1001"],
    [102, "High blood pressure", "Condition", "SNOMED", "S", "1002"],
    [103, "Asthma", "Condition", "SNOMED", "S", "1003"],
    [201, "Diabetes, type 2", "Condition", "ICD10CM", "", "E11.9"],
    [202, "Hypertension", "Condition", "ICD10CM", "", "I10"],
    [203, "Asthma, any", "Condition", "ICD10CM", "", "J45.9"],
  ]),
  "vocabulary/CONCEPT_RELATIONSHIP.csv": relationshipFile(
    [101, 102, 103].flatMap((id) => [
      [id, id],
      [id + 100, id],
    ]),
  ),
};

export const CLINIC_PROJECT = {
  ...CLINIC,
  "warren.yaml":
    'format: 1\nname: clinic\ncdm: "5.4"\nenvironments:\n  dev: { source: source, vocabulary: vocabulary }\n',
  "steps/person.yaml": `# Everyone who has had a visit.
id: person
maps:
  - from: patients.csv
    to: person
    store_index_map: '"patient no"'
    columns:
      gender_concept_id: { map: sex, values: { M: 8507, F: 8532 }, default: 0 }
      year_of_birth: year(born::date) # day first
`,
};

export const listRow = (page, list, name) =>
  page.getByRole("listbox", { name: list }).locator(`[data-name="${name}"]`);

export async function dragArrow(page, column, field) {
  const [from, to] = [listRow(page, "Source columns", column), listRow(page, "Fields", field)];
  await to.scrollIntoViewIfNeeded();
  await from.hover();
  await page.mouse.down();
  const box = await to.boundingBox();
  await page.mouse.move(box.x + 60, box.y + box.height / 2, { steps: 3 });
  await page.locator(".design-drag rect").waitFor();
  await page.mouse.up();
}

/** With WARREN_SHOTS naming a folder, saves what the page shows there, in both themes. */
export async function shoot(page, name) {
  if (!process.env.WARREN_SHOTS) return;
  await page.locator(".design [aria-busy=true]").waitFor({ state: "detached" });
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({
      path: join(process.env.WARREN_SHOTS, `design-${name}-${colorScheme}.png`),
      style: ".toasts { display: none }",
    });
  }
}

/** The window's dispatcher on a project, until the test ends. `ask` gives a method's value, and throws its problem. */
export function designApi(folder) {
  const api = createApi(
    { kind: "browser", settingsFolder: tempFolder(), documentsFolder: folder },
    { folder },
  );
  onTestFinished(() => api.close());
  async function ask(method, input) {
    const result = await api.dispatch(method, input);
    if (!result.ok) throw Object.assign(new Error(result.problem.message), result.problem);
    return result.value;
  }
  return ask;
}
