// Random projects as plain data, and random edits to them. random-files.js writes one out, and random-oracle.js says what it should give.

/** Pairs of keys to which DuckDB's hash() gives one value. */
export const COLLIDING_KEYS = [
  ["SITE0002-0001000", "SITE0005-0001007"],
  ["MRN01003-ENC0001", "MRN01008-ENC0006"],
];
/** The last two differ from one of the others only in case, or by one more digit. */
const PATIENTS = [...COLLIDING_KEYS.flat(), "site0002-0001000", "MRN01003-ENC00011"];

/** For each event table: its dates, and the text field in which a row carries its patient's key from the source. */
export const EVENTS = {
  visit_occurrence: { dates: ["visit_start_date", "visit_end_date"], witness: "visit_source_value" },
  condition_occurrence: { dates: ["condition_start_date"], witness: "condition_source_value", visit: true },
  observation: {
    dates: ["observation_date"],
    witness: "observation_source_value",
    visit: true,
    valued: true,
  },
  measurement: {
    dates: ["measurement_date"],
    witness: "measurement_source_value",
    visit: true,
    valued: true,
  },
  death: { dates: ["death_date"], witness: "cause_source_value", keyless: true },
  observation_period: { dates: ["observation_period_start_date", "observation_period_end_date"] },
  condition_era: { dates: ["condition_era_start_date", "condition_era_end_date"] },
};

const FILES = ["people.csv", "visits.csv", "a.csv", "b.csv", "wards.csv"];
const VIEWS = ["first_view", "second_view"];
/** Mostly each has its own, so that an edit renumbers people or visits and leaves their events' sources alone. */
const USUAL_INPUTS = { person: ["people.csv"], visit_occurrence: ["visits.csv"] };
const TABLES = [...Object.keys(EVENTS), "person", "condition_occurrence", "observation", "measurement"];
const NUMBERINGS = ["default", "default", "default", "default", "left", "left", "right", "own"];
const SETTINGS = {
  time_zone: [undefined, "Asia/Tokyo", "America/New_York"],
  date_order: ["dmy", "mdy"],
  decimal: ["point", "comma"],
  extract_date: [undefined, "2020-03-04", "2020-12-31"],
};

/** Every cell but the key can be read in two ways, so that each setting changes the rows. */
const randomRow = (random) => ({
  patient: random.pick(PATIENTS),
  day: `0${1 + random.below(9)}/0${1 + random.below(9)}/${random.pick([2019, 2020])}`,
  seen: `2020-03-0${random.pick(["4T12", "4T23", "5T02", "5T12"])}:30:00Z`,
  amount: `${1 + random.below(9)}${random.pick([".", ","])}${random.pick([250, 500])}`,
});

function randomJoin(random, inputs) {
  const on = random.pick(["patient", "seen", "seen"]);
  return {
    from: on === "seen" ? "wards.csv" : random.pick(inputs),
    on,
    keep: random.pick(["first", "last"]),
    missing: random.pick(["empty", "empty", "skip"]),
  };
}

const randomMap = (random, table = random.pick(TABLES)) => ({
  table,
  from: random.pick(random.chance(0.2) ? FILES : (USUAL_INPUTS[table] ?? ["a.csv", "b.csv", ...VIEWS])),
  join: random.chance(0.4) ? randomJoin(random, [...FILES, ...VIEWS]) : null,
  without: random.pick(["", "", "", ...PATIENTS]),
  datedBy: random.pick(["day", "seen"]),
  missing: random.pick(["skip", "reject"]),
  stores: random.chance(0.8),
  findsVisit: random.chance(0.5),
  mapsPreceding: random.chance(0.15),
  offset: 10 * random.below(4),
  strict: false,
});

function randomView(random) {
  const first = random.below(FILES.length - 1);
  return {
    // `text` leaves the cells for the map to read, `cast` reads them in the view, and `grouped` gives a row for each patient.
    form: random.pick(["text", "cast", "grouped"]),
    parts: FILES.slice(first, first + 1 + random.below(2)).map((from) => ({
      from,
      join: random.chance(0.3) ? randomJoin(random, FILES) : null,
      without: random.pick(["", "", "", ...PATIENTS]),
    })),
  };
}

const randomId = (random) => `${random.pick([..."acegikmoqsuw"])}${random.below(1000)}`;
const randomStep = (random) => ({
  id: randomId(random),
  maps: Array.from({ length: random.chance(0.3) ? 2 : 1 }, () => randomMap(random)),
});
const objectOf = (keys, valueFor) => Object.fromEntries(keys.map((key) => [key, valueFor(key)]));

export function randomPipeline(random) {
  const rowCount = (file) => ({ "wards.csv": 2, "people.csv": 8 })[file] ?? 3 + random.below(4);
  const storing = (table) => ({
    id: randomId(random),
    maps: [{ ...randomMap(random, table), stores: true }],
  });
  return {
    settings: objectOf(Object.keys(SETTINGS), (name) => random.pick(SETTINGS[name])),
    fileSettings: objectOf(FILES, () => ({})),
    sources: objectOf(FILES, (file) => Array.from({ length: rowCount(file) }, () => randomRow(random))),
    views: objectOf(VIEWS, () => randomView(random)),
    numbering: objectOf(TABLES, () => random.pick(NUMBERINGS)),
    steps: [storing("person"), storing("visit_occurrence"), ...[1, 2, 3].map(() => randomStep(random))],
  };
}

const anyRows = ({ sources }, random) => sources[random.pick(FILES)];
const anyMap = ({ steps }, random) => random.pick(random.pick(steps).maps);
const anyView = ({ views }, random) => views[random.pick(VIEWS)];
const dropOne = (list, random) => list.length > 1 && list.splice(random.below(list.length), 1);
const another = (choices, current, random) => random.pick(choices.filter((choice) => choice !== current));
const toggle = (flag) => (pipeline, random) => {
  const map = anyMap(pipeline, random);
  map[flag] = !map[flag];
};
const redraw = (key) => (pipeline, random) => {
  anyMap(pipeline, random)[key] = randomMap(random)[key];
};
const changeSetting =
  (name) =>
  ({ settings }, random) => {
    settings[name] = another(SETTINGS[name], settings[name], random);
  };

function swapCollidingKeys(rows, random) {
  const [one, other] = random.pick(COLLIDING_KEYS);
  for (const row of rows) row.patient = { [one]: other, [other]: one }[row.patient] ?? row.patient;
}

/** Edits by kind. A kind is drawn first, so that one with few edits is tried as often as the others. */
export const EDITS = {
  keys: {
    "swap colliding people": ({ sources }, random) => swapCollidingKeys(sources["people.csv"], random),
    "swap colliding keys": (pipeline, random) => swapCollidingKeys(anyRows(pipeline, random), random),
    "add a person on top": ({ sources }, random) => sources["people.csv"].unshift(randomRow(random)),
    "reverse the people": ({ sources }) => sources["people.csv"].reverse(),
    "reverse the visits": ({ sources }) => sources["visits.csv"].reverse(),
  },
  rows: {
    "add a row on top": (pipeline, random) => anyRows(pipeline, random).unshift(randomRow(random)),
    "add a row at the end": (pipeline, random) => anyRows(pipeline, random).push(randomRow(random)),
    "change a cell": (pipeline, random) => {
      const [column, cell] = random.pick(Object.entries(randomRow(random)));
      random.pick(anyRows(pipeline, random))[column] = cell;
    },
    "delete a row": (pipeline, random) => dropOne(anyRows(pipeline, random), random),
    "reverse a source": (pipeline, random) => anyRows(pipeline, random).reverse(),
    "make a map fail": (pipeline, random) => {
      const map = Object.assign(anyMap(pipeline, random), { strict: true, datedBy: "day" });
      const file = pipeline.views[map.from]?.parts[0].from ?? map.from;
      pipeline.sources[file].push({ ...randomRow(random), day: "never" });
    },
  },
  zone: { "change the time zone": changeSetting("time_zone") },
  settings: {
    "change the date order": changeSetting("date_order"),
    "change the decimal mark": changeSetting("decimal"),
    "change the extract date": changeSetting("extract_date"),
    "change a file's setting": ({ fileSettings }, random) => {
      const [own, name] = [fileSettings[random.pick(FILES)], random.pick(["date_order", "decimal"])];
      own[name] = another([undefined, ...SETTINGS[name]], own[name], random);
    },
  },
  "views and joins": {
    "replace a view": (pipeline, random) => Object.assign(anyView(pipeline, random), randomView(random)),
    "change a view's form": (pipeline, random) => {
      anyView(pipeline, random).form = randomView(random).form;
    },
    "reverse a view's parts": (pipeline, random) => anyView(pipeline, random).parts.reverse(),
    "change a view's join": (pipeline, random) => {
      random.pick(anyView(pipeline, random).parts).join = randomJoin(random, FILES);
    },
    "change a map's join": redraw("join"),
  },
  maps: {
    "change a filter": redraw("without"),
    "change a source": redraw("from"),
    "change a target": redraw("table"),
    "change a date column": redraw("datedBy"),
    "change own ids": redraw("offset"),
    "toggle a lookup": toggle("findsVisit"),
    "toggle an index map": toggle("stores"),
    "toggle the preceding visit": toggle("mapsPreceding"),
  },
  steps: {
    "change a numbering": ({ numbering }, random) => {
      numbering[random.pick(TABLES)] = random.pick(NUMBERINGS);
    },
    "add a map": ({ steps }, random) => random.pick(steps).maps.unshift(randomMap(random)),
    "delete a map": ({ steps }, random) => dropOne(random.pick(steps).maps, random),
    "add a step": ({ steps }, random) => steps.push(randomStep(random)),
    "delete a step": ({ steps }, random) => dropOne(steps, random),
    "rename a step": ({ steps }, random) => {
      random.pick(steps).id = randomId(random);
    },
  },
};
