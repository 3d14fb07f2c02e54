import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createSyntheaProject } from "../../../../electron/features/templates/create.ts";
import { cdmFiles, cdmRows, chainProject, parseCsv, warren } from "../../../support/cli.js";
import { editFile, hasSharedData, repository, tempFolder, writeFiles } from "../../../support/folders.js";
import { EXPORT_30, EXPORT_32, succeed, VOCABULARY } from "../../../support/synthmas.js";
import { allTogether, resave, ways } from "../../../support/untidy.js";

/** Every way is in one of these. The unit tests try each alone. */
const MIXES = [
  allTogether,
  ["American dates", "thousands separators", "tabs", "title lines", "empty rows", "CRLF"],
  ["month names", "exponents", "padded pipes", "a separator ending each line", "gzip"],
  ["compact dates", "decimal commas", "a sep= line", "quotes around everything"],
].map((mix) => [mix]);

const resaved = (folder, mix) =>
  Object.fromEntries(
    readdirSync(folder).map((name) => [name, resave(readFileSync(join(folder, name), "utf8"), mix)]),
  );

async function run(project) {
  await succeed(project, "run");
  return cdmFiles(project);
}

function chainWith(files) {
  const project = chainProject();
  writeFiles(join(project, "source"), files);
  return project;
}

test("the mixes cover every way", () => {
  expect(new Set(MIXES.flat(2))).toEqual(new Set(Object.keys(ways)));
});

describe("the chain project", () => {
  let clean;

  test.each(MIXES)("gives the same CDM when saved with %j", async (mix) => {
    clean ??= await run(chainProject());
    expect(await run(chainWith(resaved(join(repository, "test/fixtures/chain/source"), mix)))).toEqual(clean);
  });

  test("is refused an ambiguous date until the setting that the message names is there", async () => {
    const project = chainWith({ "labs.csv": "patient,day,test,result,remark\n7,03/04/2020,sodium,139.5,\n" });
    const { code, stderr } = await warren(project, "run");
    expect(code).toBe(1);
    expect(stderr).toMatch(/labs\.csv, column 'day': '03\/04\/2020' is ambiguous.*date_order/s);

    editFile(project, "warren.yaml", /$/, "\nsources:\n  labs.csv: { date_order: dmy }\n");
    await run(project);
    expect(cdmRows(project, "measurement")).toMatchObject([{ measurement_date: "2020-04-03" }]);
  });

  test.each([
    ["a stray separator", "7,2020-02-14,sodium,139,5,", /labs\.csv line 5: has 6 fields/],
    ["an unreadable value", "7,2020-02-14,sodium,high,", /labs\.csv line 5, column .*'high'/],
  ])("fails on %s, naming its physical line", async (_, row, message) => {
    const labs = `Labs\npatient,day,test,result,remark\n7,2020-02-14,urea,5.5,"two\nlines"\n${row}\n`;
    const { code, stderr } = await warren(chainWith({ "labs.csv": labs }), "run");
    expect(code).toBe(1);
    expect(stderr).toMatch(message);
  });
});

describe.skipIf(!hasSharedData).each([
  ["3.0", EXPORT_30, [MIXES[0], MIXES[2]]],
  ["3.2", EXPORT_32, [MIXES[1], MIXES[3]]],
])("the Synthea %s export", (_, source, mixes) => {
  let clean;

  async function cdmOf(mix) {
    const folder = tempFolder({ "patients.csv": readFileSync(join(source, "patients.csv")) });
    const project = await createSyntheaProject({
      folder: tempFolder(),
      source: folder,
      vocabulary: VOCABULARY,
    });
    writeFiles(folder, resaved(source, mix));
    // Some of its columns have so few dates that none shows which is the day.
    if (source === EXPORT_32 && mix.includes("American dates")) {
      expect((await warren(project, "run")).stderr).toContain("column 'deathdate': '9/7/2022' is ambiguous");
      editFile(project, "warren.yaml", "  dev:\n", "  dev:\n    date_order: mdy\n");
    }
    const files = await run(project);
    // A result is also kept as it was written.
    const rows = (text) => parseCsv(text).map(({ value_source_value, ...row }) => row);
    return {
      ...files,
      "measurement.csv": rows(files["measurement.csv"]),
      "observation.csv": rows(files["observation.csv"]),
    };
  }

  test.each(mixes)("gives the same CDM when saved with %j", async (mix) => {
    clean ??= await cdmOf([]);
    const untidy = await cdmOf(mix);
    for (const name of Object.keys(clean)) expect(untidy[name], name).toEqual(clean[name]);
  });
});
