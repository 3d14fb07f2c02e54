import { renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { editFile } from "../../../support/folders.js";
import {
  eventsProject,
  observations,
  problemsIn,
  projectOf,
  rejectsOf,
  runProject,
} from "../../../support/project.js";
import { staleIn } from "../../../support/runs.js";
import { workbookOf } from "../../../support/workbook.js";

const FILES = {
  "source/labs_de.csv": "day;result\n05.03.2020;1.200\n",
  "source/labs_uk.csv": "day,result\n03/04/20,NA\n",
  "source/labs_us.csv": "day,result\n03/04/2020,1.200\n",
};

const labsProject = (from, settings, files = {}) =>
  projectOf(
    {
      ...FILES,
      ...files,
      "steps/labs.yaml": {
        id: "labs",
        maps: [observations({ observation_date: "day", value_as_number: "result" }, from)],
      },
    },
    settings,
  );

const messagesIn = async (folder) =>
  (await problemsIn(folder)).filter(({ warning }) => !warning).map(({ message }) => message);

test("each file of a glob is read by its own settings, and only they make its steps stale", async () => {
  const folder = labsProject(
    { from: "labs_*.csv" },
    {
      environment: { date_order: "dmy" },
      sources: {
        "Labs_US.csv": { date_order: "mdy" },
        "labs_u*.csv": { date_order: "dmy", two_digit_years_from: 1921 },
        "labs_de.csv": { columns: { Result: { decimal: "comma" } } },
      },
    },
  );
  expect((await runProject(folder)).rows("observation", "observation_date", "value_as_number")).toEqual([
    ["2020-03-05", "1200.0"],
    ["2020-04-03", ""],
    ["2020-03-04", "1.2"],
  ]);
  editFile(folder, "warren.yaml", "1921", "1900");
  expect(await staleIn(folder)).toEqual({ labs: ["the settings for reading labs_*.csv changed"] });
});

test("a name or column under sources that is about nothing is an error", async () => {
  const sources = {
    "labs_usa.csv": { decimal: "comma" },
    "labs_de.csv": { columns: { reslt: { decimal: "comma" } } },
    "a.xlsx#Lab": { decimal: "comma" },
    "unread.csv": { columns: { a: { decimal: "comma" } } },
  };
  expect(
    await messagesIn(
      labsProject(
        { from: "labs_*.csv" },
        { sources },
        { "source/unread.csv": "a\n", "source/a.xlsx": workbookOf({ Labs: [["a"]] }) },
      ),
    ),
  ).toEqual([
    expect.stringMatching(/^warren\.yaml:\d+: 'labs_usa\.csv' under 'sources' matches no file.*labs_us\.csv/),
    expect.stringMatching(/labs_de\.csv has no column 'reslt'.*'result'/),
    expect.stringContaining("'a.xlsx#Lab' under 'sources' matches no file"),
  ]);
});

test("an absent file in a list, or an empty one under a glob, is an error unless the source is optional", async () => {
  const empty = { "source/labs_fr.csv": "" };
  const list = ["labs_us.csv", "labs_ca.csv"];
  expect(await messagesIn(labsProject({ from: list }))).toEqual([
    expect.stringContaining("There is no labs_ca.csv in"),
  ]);
  expect(await messagesIn(labsProject({ from: "labs_*.csv" }, {}, empty))).toEqual([
    expect.stringContaining("labs_fr.csv is empty"),
  ]);
  const optional = { from: [...list, "labs_fr.csv"], optional: true };
  expect(await messagesIn(labsProject(optional, {}, empty))).toEqual([]);
});

test("a moved source folder is one error that says so", async () => {
  const folder = labsProject({ from: "labs_*.csv", optional: true }, { sources: { "labs_us.csv": {} } });
  renameSync(join(folder, "source"), join(folder, "moved"));
  expect(await messagesIn(folder)).toEqual([`The source folder ${join(folder, "source")} does not exist.`]);
});

test("an unreadable value is named for what it is", async () => {
  const columns = { observation_date: "day", value_as_number: "n::double * 2" };
  const csv = "day,n\n43875,1\n14FEB20:13:45:00,1\n2020-01-01,n/a\n2020-01-01,43875x\n";
  const { folder } = await runProject(eventsProject(csv, observations(columns, { tolerate: 4 })));
  expect((await rejectsOf(folder, "events")).map(({ reason }) => reason)).toEqual([
    expect.stringContaining("Excel day number"),
    expect.stringContaining("`two_digit_years_from`"),
    expect.stringContaining("`nulls`"),
    expect.not.stringContaining("("),
  ]);
});

test("a file's format is not inferred from a file with another separator", async () => {
  const map = observations({ value_as_number: "v", observation_date: "day" }, { from: "labs_*.csv" });
  const run = (commas, semicolons) =>
    runProject(
      eventsProject("", map, {
        "source/labs_1.csv": `day,v\n${commas}\n`,
        "source/labs_2.csv": `day;v\n${semicolons}\n`,
      }),
    );
  const read = await run("2020-01-01,1.250", "2020-01-01;1,5");
  expect(read.rows("observation", "value_as_number")).toEqual(["1.25", "1.5"]);
  const refusal = async (...rows) => (await run(...rows)).problem.message;
  expect(await refusal("2020-01-01,1.5", "2020-01-01;1,250")).toMatch(/labs_2.csv.*'1,250' is ambiguous/);
  expect(await refusal("04/13/2020,1", "03/04/2020;1")).toMatch(/labs_2.csv.*'03\/04\/2020' is ambiguous/);
});

test.each([undefined, 2])(
  "unique and group_by tell dates apart by each file's order (partitions: %s)",
  async (partitions) => {
    const files = {
      "source/labs_1.csv": "who,day,v\na,03/04/2020,1\na,13/04/2020,1\n",
      "source/labs_2.csv": "who,day,v\na,03/04/2020,10\na,04/13/2020,10\n",
      "views/sums.yaml": {
        id: "sums",
        from: "labs_*.csv",
        group_by: ["who", "day"],
        columns: { day: "day", v: "sum(v::int)" },
      },
    };
    const columns = { observation_date: "day", value_as_number: "v" };
    const maps = [
      observations(columns, { from: "labs_*.csv", unique: { key: ["who", "day"] } }),
      observations(columns, { from: "sums" }),
    ];
    const settings = { environment: { partitions }, sources: { "labs_*.csv": { patient: "who" } } };
    const { rows } = await runProject(eventsProject("", maps, files, settings));
    expect(rows("observation", "observation_date", "value_as_number").join(" ")).toBe(
      "2020-04-03,1.0 2020-04-13,1.0 2020-03-04,10.0 2020-04-03,1.0 2020-04-13,11.0 2020-03-04,10.0",
    );
  },
);

test("a window tells dates apart by each file's order, and times by their offsets", async () => {
  const files = {
    "source/labs_1.csv": "day\n03/04/2020\n13/04/2020\n2024-11-03 01:50:00 -04:00\n2024-11-03 05:50:00\n",
    "source/labs_2.csv": "day\n03/04/2020\n04/13/2020\n2024-11-03 01:50:00 -05:00\n",
  };
  const map = observations({ value_as_string: "count(*) over (partition by day)" }, { from: "labs_*.csv" });
  const { rows } = await runProject(eventsProject("", map, files));
  expect(rows("observation", "value_as_string").join("")).toBe("1211121");
});
