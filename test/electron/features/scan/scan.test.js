import { join } from "node:path";
import { expect, test } from "vitest";
import { textOf } from "../../../support/after-run.js";
import { warren } from "../../../support/cli.js";
import { hasSharedData, sharedData } from "../../../support/folders.js";
import { projectOf } from "../../../support/project.js";

const ids = Array.from({ length: 24 }, (_, n) => `K${7000 + n}`);
const csv = (header, rows) => `${[header, ...rows.flat()].join("\n")}\n`;
const times = (count, row) => Array(count).fill(row);

/** Everyone has 12 rows of a common code, and one person has 30 of a rare one. */
const events = [
  ...ids.map((id) => times(12, `${id},2020-05-06,common,1.5`)),
  times(30, "K7001,2020-05-07,rare-code,"),
];

test("profiles mapped and unmapped files, and lists no identifier, date or value that few people have", async () => {
  const folder = projectOf({
    "source/patients.csv": csv(
      "id,born,last_name,sex",
      ids.map((id, n) => `${id},1940-01-01,Quimby,${n < 20 ? "F" : "Unstated"}`),
    ),
    "source/events.csv": csv("who,day,code,result", events),
    "source/unmapped.csv": csv("potilas,day,code,result", events),
    "source/codes.csv": csv("code,label", ["common,Common", "rare-code,Rare"]),
    "source/headless.csv": "Xavier,1931-02-03\nYolanda,1932-02-03\n",
    "source/letter.txt": "Dear Zebediah\nThe results are in\n",
    ...Object.fromEntries(ids.map((id) => [`source/notes/${id}.csv`, "kind\n<b>note</b>\n"])),
    "steps/events.yaml": {
      id: "events",
      maps: [
        {
          from: "events.csv",
          to: "observation",
          columns: { person_id: { lookup: "person", key: "who" }, observation_date: "day" },
        },
      ],
    },
  });
  const { code, json } = await warren(folder, "scan", "--out", join(folder, "scan.html"));
  expect(code).toBe(0);
  const sources = Object.fromEntries(json.sources.map((source) => [source.name, source]));
  expect(Object.keys(sources)).toEqual([
    "codes.csv",
    "events.csv",
    "notes/K*.csv",
    "patients.csv",
    "unmapped.csv",
  ]);
  for (const name of ["events.csv", "unmapped.csv"]) {
    expect(sources[name]).toMatchObject({
      rows: 318,
      columns: [
        { identifier: true, distinct: 24, longest: 5, values: [] },
        { name: "day", type: "date", values: [] },
        { name: "code", type: "text", distinct: 2, values: [{ value: "common", count: 288 }] },
        { name: "result", type: "number", filled: 288 },
      ],
    });
  }
  expect(sources["patients.csv"].columns.at(-1).values).toEqual([{ value: "F", count: 20 }]);
  expect(json.warnings.map(({ message }) => message.split(" ")[0])).toEqual(["headless.csv", "letter.txt"]);
  const html = textOf(folder, "scan.html");
  expect(html).toContain("&lt;b&gt;note&lt;/b&gt; (24)");
  expect(html + JSON.stringify(json)).not.toMatch(
    /K70|Quimby|Unstated|rare-code|2020-05|19[34]\d-|Xavier|Zebediah/i,
  );
});

test.skipIf(!hasSharedData)(
  "lists codes but no patient's or encounter's id from a Synthea export that no step reads",
  async () => {
    const folder = projectOf({}, { environment: { source: sharedData("synthea-3.0-27/source") } });
    const { stdout } = await warren(folder, "scan");
    expect(stdout).toContain('"8302-2"');
    expect(stdout).not.toMatch(/[\da-f]{8}-[\da-f]{4}-|\d{4}-\d\d-\d\d/);
  },
);

test("counts people, not visits, in a file that leads to them only through other files", async () => {
  const visits = ids.flatMap((id, n) => times(n === 0 ? 15 : 1, id)).map((id, n) => [`V${100 + n}`, id]);
  const drugOf = (id) => (id === ids[0] ? "rare-drug" : "common-drug");
  const folder = projectOf({
    "source/patients.csv": csv(
      "id,born",
      ids.map((id) => `${id},1940-01-01`),
    ),
    "source/visits.csv": csv("nr,patient", visits.map(String)),
    "source/stays.csv": csv(
      "stay,adm,day",
      visits.map(([visit]) => `S${visit},${visit},2020-01-01`),
    ),
    "source/drugs.csv": csv(
      "adm,drug",
      visits.map(([visit, id]) => `${visit},${drugOf(id)}`),
    ),
    "steps/drugs.yaml": {
      id: "drugs",
      maps: [
        {
          from: "drugs.csv",
          to: "observation",
          with: { visit: { lookup: "visit_occurrence", key: "adm" } },
          columns: { person_id: "visit.person_id" },
        },
      ],
    },
    "source/doses.csv": csv(
      "stay,drug",
      visits.flatMap(([visit, id]) => times(2, `S${visit},${drugOf(id)}`)),
    ),
  });
  const { json } = await warren(folder, "scan");
  const listed = (name) => json.sources.find((source) => source.name === name).columns[1].values;
  expect(listed("drugs.csv")).toEqual([{ value: "common-drug", count: 23 }]);
  expect(listed("doses.csv")).toEqual([{ value: "common-drug", count: 46 }]);
});

test.each([
  ["are short, under a mapped column's name", "who", (n) => n + 1, (n) => n + 1],
  ["are short, under any name", "kenen", (n) => n + 1, (n) => n + 1],
  ["are a letter and a digit", "kenen", (n) => `P${n}`, (n) => `P${n}`],
  ["have lost their zeros", "kenen", (n) => `00${7000 + n}`, (n) => 7000 + n],
  ["end in .0", "kenen", (n) => 7000 + n, (n) => `${7000 + n}.0`],
  ["are in another case", "kenen", (n) => `K${7000 + n}`, (n) => `k${7000 + n}`],
])("knows people in an unmapped file whose ids %s", async (_, column, idOf, written) => {
  const map = {
    from: "events.csv",
    to: "observation",
    columns: { person_id: { lookup: "person", key: "who" } },
  };
  const folder = projectOf({
    "source/patients.csv": csv(
      "id,born",
      ids.map((_, n) => `${idOf(n)},1940-01-01`),
    ),
    "source/events.csv": csv("who,code", times(2, `${idOf(0)},a`)),
    "source/notes.csv": csv(
      `${column},note`,
      [0, 1, 2].map((n) => times(12, `${written(n)},private ${n}`)),
    ),
    "steps/events.yaml": { id: "events", maps: [map] },
  });
  const { json } = await warren(folder, "scan");
  const { columns } = json.sources.find(({ name }) => name === "notes.csv");
  expect(columns.map(({ values }) => values)).toEqual([[], []]);
});

test("counts a person once, however a file writes their key", async () => {
  const spellings = ["ab", "AB", "0ab"].flatMap((start) => [1, 2, 3, 4].map((n) => `${start}${n},private`));
  const { json } = await warren(projectOf({ "source/notes.csv": csv("patient,note", spellings) }), "scan");
  expect(json.sources.find(({ name }) => name === "notes.csv").columns[1].values).toEqual([]);
});

const rowsOf = (keys) =>
  keys.flatMap((key, n) =>
    times(12, key).map((_, hour) => `${key},${hour + 1},${n === 0 ? "private" : "usual"}`),
  );
const numbers = (count, first) => Array.from({ length: count }, (_, n) => first + n);

test.each([
  ["hours are among the ids too", "id,born", numbers(40, 1), "kenen", [7, 21, 33]],
  ["the patients are a small cohort", "id,born", numbers(12, 7340000), "kenen", numbers(60, 7340000)],
  ["the patients' file has no date", "id,sex", numbers(40, 701), "kenen", numbers(40, 701)],
  ["only the column's name tells", "id,born", numbers(2, 701), "usubjid", numbers(40, 801)],
])("lists no id and no one person's value where %s", async (_, header, patients, column, keys) => {
  const folder = projectOf({
    "source/patients.csv": csv(
      header,
      patients.map((id) => `${id},x`),
    ),
    "source/notes.csv": csv(`${column},hour,note`, rowsOf(keys)),
  });
  const { json } = await warren(folder, "scan");
  const [key, , note] = json.sources.find(({ name }) => name === "notes.csv").columns;
  expect(key.values).toEqual([]);
  expect(note.values.map(({ value }) => value)).toEqual(keys.length > 10 ? ["usual"] : []);
});

test("lists flags beside a sure key, and takes a prothrombin time for no patient", async () => {
  const folder = projectOf({
    "source/visits.csv": csv(
      "nr,row,patient",
      ids.map((id, n) => `V${n},${n + 1},${id}`),
    ),
    "source/labs.csv": csv(
      "adm,urgent,pt",
      ids.map((_, n) => `V${n},${1 + (n % 2)},12.5`),
    ),
  });
  const { json } = await warren(folder, "scan");
  const { columns } = json.sources.find(({ name }) => name === "labs.csv");
  expect(columns.map(({ values }) => values.length)).toEqual([0, 2, 1]);
});
