import { join } from "node:path";
import { generateAthenaSize } from "./athena-size.js";
import {
  bound,
  editTypeConcept,
  floor,
  fresh,
  inProject,
  input,
  inSeconds,
  median,
  ROUNDS,
  scaledExport,
  shared,
  syntheaProject,
  VOCABULARY,
} from "./measure.js";

const COPIES = 370;

/** One round of everything at 9,990 patients, as [work, target, result], with the floor first. */
async function round(source) {
  const project = await syntheaProject("targets", source);
  const small = await syntheaProject("targets-small", shared("data/synthea-3.0-27/source"));
  const run = (...args) => inProject(project, ...args);
  const edited = (step, ...args) => {
    editTypeConcept(project, step);
    return run(...args);
  };
  return [
    ["The floor", "", await floor(source)],
    ["`bound.mjs`, with its sources hashed and cached and its tables stored", "", await bound(source)],
    ["First full run of a new project", "1.65×, 1.1 GiB", await run("run")],
    [
      "`rerun synthmas-conditions` after an edit",
      "0.2×",
      await edited("conditions", "rerun", "synthmas-conditions", "--yes"),
    ],
    ["Full run after a mapping edit", "0.3×", await edited("conditions", "run")],
    ["`diff` of that run", "", await run("diff")],
    ["The clinical and allergies cascade", "0.7×", await run("rerun", "synthmas-allergies", "--yes")],
    [
      "The same, after an edit to allergies",
      "0.7×",
      await edited("allergies", "rerun", "synthmas-allergies", "--yes"),
    ],
    ["`status`", "0.15×", await run("status")],
    ["`plan`", "0.15×", await run("plan", "synthmas-clinical")],
    ["`check`, the first time", "1.0×", await run("check")],
    ["`report`, after that check", "", await run("report", "--out", join(project, "report.html"))],
    ["First run of the 27-patient export", "0.4×", await inProject(small, "run")],
  ];
}

export async function benchTargets() {
  const source = await scaledExport(COPIES);
  const rounds = [];
  while (rounds.length < ROUNDS) rounds.push(await round(source));
  const middle = (row, figure) => median(rounds.map((results) => results[row][2][figure]));
  return rounds[0].map(([work, target], row) => {
    const seconds = middle(row, "seconds");
    return {
      work,
      target,
      measured: `${inSeconds(seconds)}, ${(seconds / middle(0, "seconds")).toFixed(2)}×, ${middle(row, "gib").toFixed(2)} GiB`,
    };
  });
}

/** One run at each size: the large one reads 13 GB. */
export async function benchTenfold() {
  const firstRun = async (copies) =>
    inProject(await syntheaProject("tenfold", await scaledExport(copies)), "run");
  const [small, large] = [await firstRun(COPIES), await firstRun(COPIES * 10)];
  fresh("tenfold");
  const measured = `${inSeconds(large.seconds)}, ${(large.seconds / small.seconds).toFixed(1)} times, ${large.gib.toFixed(2)} GiB`;
  return [{ work: "First full run of 99,900 patients (one run)", measured, target: "11 times, 4 GiB" }];
}

export async function benchAthena() {
  const source = await scaledExport(COPIES);
  const projects = [
    await syntheaProject("small-vocabulary", source),
    await syntheaProject(
      "large-vocabulary",
      source,
      await input("athena", (out) => generateAthenaSize(VOCABULARY, out)),
    ),
  ];
  await inProject(projects[0], "validate");
  const indexing = await inProject(projects[1], "validate");
  const times = [[], []];
  for (let count = 0; count < Math.min(ROUNDS, 3); count++) {
    for (const [position, project] of ["small-vocabulary", "large-vocabulary"].entries()) {
      // All but the vocabulary's index goes, so that each is a first run.
      for (const name of ["cache/rows", "store", "csv_cdm", "indexes", "history.sqlite"])
        fresh(join(project, "data", name));
      times[position].push((await inProject(projects[position], "run")).seconds);
    }
  }
  const added = Math.round((median(times[1]) / median(times[0]) - 1) * 100);
  return [
    {
      work: "Indexing a vocabulary of Athena's size, once",
      measured: `${inSeconds(indexing.seconds)}, ${indexing.gib.toFixed(2)} GiB`,
      target: "",
    },
    { work: "What it then adds to a full run (median of 3)", measured: `${added}%`, target: "10%" },
    {
      work: "Concept search in it (slowest of 12)",
      measured: `${Math.round(await slowestSearch(projects[1]))} ms`,
      target: "100 ms",
    },
  ];
}

async function slowestSearch(project) {
  const [{ Workspace }, { takeSnapshot }, { withEngine }] = await Promise.all(
    ["state/workspace", "orchestrator/cascade/snapshot", "orchestrator/with-engine"].map(
      (name) => import(`../../electron/${name}.ts`),
    ),
  );
  const workspace = await Workspace.open(project);
  const texts = [
    "diabetes",
    "acute bronchitis",
    "8480-6",
    "blood pressure",
    "a",
    "oral tablet",
    "44054006",
    "fract",
    "mg",
    "pain chronic",
    "zzzz",
    "influenza vaccine",
  ];
  return withEngine(await takeSnapshot(workspace), async (engine) => {
    const vocabulary = await engine.vocabulary();
    // The first search builds its index.
    await vocabulary.search({ text: "first", limit: 50 });
    const times = [];
    for (const text of texts) {
      const start = performance.now();
      await vocabulary.search({ text, limit: 50 });
      times.push(performance.now() - start);
    }
    return Math.max(...times);
  }).finally(() => workspace.close());
}
