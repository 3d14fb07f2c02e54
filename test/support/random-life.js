import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { cdmRows, parseCsv } from "./cli.js";
import { tempFolder } from "./folders.js";
import { inSnapshot, runProject } from "./project.js";
import { differing, published } from "./published.js";
import { writePipeline } from "./random-files.js";
import { expectedTables } from "./random-oracle.js";
import { EDITS, EVENTS, randomPipeline } from "./random-pipeline.js";
import { followUps, freshlyPublished, planOf, rerun, restore, staleIn, stepsThatRan } from "./runs.js";
import { seeded } from "./seeded.js";

/** This many pipelines catch a fault that shows in one of twenty, four times in five. */
export const CI_PIPELINES = 32;
const TURNS = 4;

// Even these few rows are then checked and numbered by tasks, as a large map's are.
process.env.WARREN_FILE_ROWS = "4";

function expectEventsOnTheirPatients(files) {
  const rows = (table) =>
    parseCsv(files[`csv_cdm/dev/${table}.csv`] ?? "deleted\n").filter((row) => row.person_id);
  const owners = (table, witness) =>
    files[`csv_cdm/dev/${table}.csv`] &&
    new Map(rows(table).map((row) => [row[`${table}_id`], row[witness]]));
  const [people, visits] = [
    owners("person", "person_source_value"),
    owners("visit_occurrence", "visit_source_value"),
  ];
  for (const [table, { witness, visit }] of Object.entries(EVENTS)) {
    for (const row of witness ? rows(table) : []) {
      const fault = `a row of ${table} is on the wrong patient`;
      if (people) expect(people.get(row.person_id), fault).toBe(row[witness]);
      if (visits && visit && row.visit_occurrence_id)
        expect(visits.get(row.visit_occurrence_id), fault).toBe(row[witness]);
    }
  }
}

/** A row's cells that are neither empty nor 0, with each number in one form. */
const filledCells = (row) =>
  Object.fromEntries(
    Object.entries(row)
      .map(([field, value = ""]) => [field, Number.isNaN(Number(value)) ? value : Number(value)])
      .filter(([, value]) => value !== 0),
  );

/** One random project, and the random things that an operator does to it. */
class Life {
  story = [];
  #folder = tempFolder();
  #random;
  #tally;
  #pipeline;
  /** What the last publish replaced; null if a hand edit has since made that uncertain. */
  #replaced = null;
  #publishes = 1;
  /** For a life in partitions: the numbers of them, which change with every edit. */
  #partitions;

  constructor(seed, tally) {
    this.#random = seeded(seed);
    this.#tally = tally;
    this.#partitions = seed % 4 === 3 ? seeded(seed + 1) : undefined;
  }

  async live(turns) {
    while (!(await this.#adopt(randomPipeline(this.#random))));
    const first = await runProject(this.#folder);
    expect(first.status, first.problem?.message).toBe("succeeded");
    this.#compareWithOracle();
    for (let turn = 0; turn < turns; turn++) {
      for (let edits = 1 + this.#random.below(2); edits > 0; edits--) await this.#edit();
      if (this.#random.chance(0.08)) this.#tamper();
      const roll = this.#random.below(20);
      if (roll < 7) await this.#cascade(await this.#target());
      else if (roll < 15) await this.#cascade(null);
      else if (roll < 17) await this.#restore();
      else await this.#publish("run", () => runProject(this.#folder));
    }
    this.#heal();
    await this.#cascade(null);
    await this.#compareWithFreshRun();
  }

  #note(what, detail = "") {
    this.#tally[what] = (this.#tally[what] ?? 0) + 1;
    this.story.push(`${what} ${detail}`);
  }

  #write(pipeline) {
    const partitions = this.#partitions?.pick([1, 2, 3, 5]);
    if (partitions) this.#note("partitions", partitions);
    writePipeline(this.#folder, pipeline, partitions);
  }

  /** Keeps a pipeline only if it is valid: a random one may have a cycle, or a lookup of nothing. */
  async #adopt(pipeline) {
    this.#write(pipeline);
    const valid = await inSnapshot(this.#folder, ({ project }) => project.problems.length === 0);
    if (valid) this.#pipeline = pipeline;
    else if (this.#pipeline) this.#write(this.#pipeline);
    return valid;
  }

  async #edit() {
    const [name, edit] = this.#random.pick(Object.entries(this.#random.pick(Object.values(EDITS))));
    const edited = structuredClone(this.#pipeline);
    edit(edited, this.#random);
    if (await this.#adopt(edited)) this.#note("edit", name);
  }

  /** Half the time a stale step, as an operator would choose. */
  async #target() {
    const ids = this.#pipeline.steps.map(({ id }) => id);
    const stale = this.#random.chance(0.5) ? await staleIn(this.#folder) : {};
    const likely = ids.filter((id) => stale[id]);
    return this.#random.pick(likely.length > 0 ? likely : ids);
  }

  #heal() {
    for (const map of this.#pipeline.steps.flatMap(({ maps }) => maps)) map.strict = false;
    this.#write(this.#pipeline);
  }

  #tamper() {
    const file = this.#random.pick(
      Object.entries(published(this.#folder)).filter(([, text]) => !/^[a-z_,\d]{20,}\n$/.test(text)),
    )?.[0];
    if (!file) return;
    if (this.#random.chance(0.5)) rmSync(join(this.#folder, "data", file));
    else appendFileSync(join(this.#folder, "data", file), "\n");
    this.#replaced = null;
    this.#note("hand edit", file);
  }

  async #cascade(target) {
    const plan = await planOf(this.#folder, target);
    if (plan.refusal) {
      expect(plan.refusal.code).toBe(target === null ? "nothing_stale" : "run_pipeline_first");
      this.#note(plan.refusal.code, target);
      return this.#compareIfCurrent(target === null);
    }
    const run = await this.#publish(
      target === null ? "rerun --stale" : "rerun",
      () => rerun(this.#folder, target),
      target,
    );
    if (run.status !== "succeeded") return;
    const followers = followUps(run);
    expect(stepsThatRan(run).filter((id) => !followers.includes(id))).toEqual(plan.steps);
    expect(plan.mayFollow).toEqual(expect.arrayContaining(followers));
    if (followers.some((id) => id !== "post-automation")) this.#note("with follow-ups", followers);
  }

  async #restore() {
    if (this.#publishes < 2) return;
    const expected = this.#replaced;
    expect((await this.#publish("restore", () => restore(this.#folder))).status).toBe("succeeded");
    // A file that had been deleted by hand comes back whole.
    if (expected) expect(published(this.#folder)).toMatchObject(expected);
  }

  async #publish(what, start, detail) {
    const before = published(this.#folder);
    this.#note(what, detail);
    const run = await start();
    if (run.status === "succeeded") {
      expectEventsOnTheirPatients(published(this.#folder));
      this.#replaced = before;
      this.#publishes++;
      await this.#compareIfCurrent(what === "run" || what === "rerun --stale");
    } else {
      expect(run.problem.code, run.problem.message).toMatch(/^(problem_rows?|run_pipeline_first)$/);
      expect(differing(before, published(this.#folder))).toEqual([]);
      this.#note("failed run", run.problem.message);
      if (this.#random.chance(0.7)) this.#heal();
    }
    return run;
  }

  async #compareIfCurrent(mustBeCurrent) {
    const stale = await staleIn(this.#folder);
    if (mustBeCurrent) expect(stale).toEqual({});
    if (Object.keys(stale).length === 0) this.#compareWithOracle();
  }

  #compareWithOracle() {
    for (const [table, rows] of Object.entries(expectedTables(this.#pipeline))) {
      const fault = `nothing is stale, yet ${table} differs from the oracle's`;
      expect(cdmRows(this.#folder, table).map(filledCells), fault).toEqual(rows.map(filledCells));
    }
    this.#note("compared with the oracle");
  }

  async #compareWithFreshRun() {
    const [fresh, files] = [await freshlyPublished(this.#folder), published(this.#folder)];
    // An index map is a set, so its file need only be there.
    const isSameIndex = (path) => path.endsWith(".parquet") && fresh[path] && files[path];
    const differences = differing(fresh, files).filter((path) => !isSameIndex(path));
    expect(differences, "nothing is stale, yet a fresh run differs").toEqual([]);
  }
}

/** Throws, with the story so far, if a promise is ever broken. `tally` counts what happened. */
export async function liveRandomly(seed, tally = {}) {
  const life = new Life(seed, tally);
  await life.live(TURNS).catch((error) => {
    error.message += `\nSeed ${seed}, after:\n${life.story.join("\n")}`;
    throw error;
  });
}
