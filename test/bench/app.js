import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DuckDBInstance } from "@duckdb/node-api";
import { literal } from "../../electron/platform/sql.ts";
import { root } from "../../electron/scripts/bundles.js";
import { launchChromium, serveUrl } from "../support/browser.js";

const STEPS = 200;
const ROWS = 5_000_000;
const TRIES = 5;

const PERSON = `id: person
maps:
  - from: patients.csv
    to: person
    store_index_map: id
    columns: { year_of_birth: born, person_source_value: id }
`;

const EVENT_TABLES = {
  measurement: ["measurement", "date"],
  observation: ["observation", "date"],
  procedure_occurrence: ["procedure", "date"],
  condition_occurrence: ["condition", "start_date"],
  device_exposure: ["device", "exposure_start_date"],
  specimen: ["specimen", "date"],
};

function eventStep(id, table) {
  const [stem, date] = EVENT_TABLES[table];
  return `id: ${id}
maps:
  - from: events.csv
    to: ${table}
    columns:
      person_id: { lookup: person, key: patient }
      ${stem}_${date}: day
      ${stem}_type_concept_id: 32817
      ${stem}_source_value: code
`;
}

async function makeProject(folder, steps, rows) {
  const files = {
    "warren.yaml": 'format: 1\nname: bench\ncdm: "5.4"\nenvironments:\n  dev: { source: source }\n',
    "source/patients.csv": `id,born\n${Array.from({ length: 10_000 }, (_, n) => `p${n},1980\n`).join("")}`,
    "steps/person.yaml": PERSON,
    ...Object.fromEntries(steps.map(([id, table]) => [`steps/${id}.yaml`, eventStep(id, table)])),
  };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  const instance = await DuckDBInstance.create();
  const connection = await instance.connect();
  await connection.run(`COPY (
    SELECT 'p' || n % 10000 AS patient, DATE '2015-01-01' + (n % 3000)::INTEGER AS day, 'c' || n % 997 AS code FROM range(${rows}) AS t(n)
  ) TO ${literal(join(folder, "source/events.csv"))}`);
  connection.closeSync();
  instance.closeSync();
  return folder;
}

/** Runs `work` with a page on a fresh `warren serve`, and a way to call that server directly. */
async function withApp({ browser, dist, scratch }, args, work) {
  const child = spawn(process.execPath, [join(dist, "cli/main.js"), "serve", "--port", "0", ...args], {
    cwd: scratch,
    env: { ...process.env, WARREN_SETTINGS: scratch },
  });
  const ended = once(child, "close");
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  try {
    const url = new URL(await serveUrl(child));
    const call = async (method, input = {}) => {
      const response = await fetch(new URL(`/api/${method}${url.search}`, url), {
        method: "POST",
        body: JSON.stringify(input),
      });
      const result = await response.json();
      if (!result.ok) throw new Error(result.problem.message);
      return result.value;
    };
    await page.goto(url.href);
    return await work(page, call);
  } finally {
    await page.close();
    child.kill();
    await ended;
  }
}

/** In the page: from a click until the frame in which `selector` shows, holding `text`, has been painted. */
function timeClick(target, selector, text = "") {
  return target.evaluate(
    async (element, [selector, text]) => {
      const began = performance.now();
      element.dispatchEvent(new MouseEvent("mousedown", { bubbles: true, view: window }));
      element.dispatchEvent(new MouseEvent("mouseup", { bubbles: true, view: window }));
      element.click();
      do await new Promise(requestAnimationFrame);
      while (!document.querySelector(selector)?.textContent.includes(text));
      await new Promise((resolve) => setTimeout(resolve));
      return performance.now() - began;
    },
    [selector, text],
  );
}

async function median(measure) {
  const times = [];
  for (let nth = 0; nth < TRIES; nth++) times.push(await measure());
  return times.sort((a, b) => a - b)[TRIES >> 1];
}

async function openLargePipeline(setting) {
  const tables = Object.keys(EVENT_TABLES);
  const steps = Array.from({ length: STEPS - 1 }, (_, n) => [
    `step-${String(n).padStart(3, "0")}`,
    tables[n % tables.length],
  ]);
  const project = await makeProject(join(setting.scratch, "wide"), steps, 100);
  await withApp(setting, ["--project", project], (_, call) => runToEnd(call));
  return median(() =>
    withApp(setting, [], async (page) => {
      await page.getByRole("button", { name: "Open a project…" }).click();
      await page.getByLabel("Project folder").fill(project);
      // Edges are drawn last, once every node has been measured.
      return timeClick(page.getByRole("button", { name: "Open", exact: true }), ".react-flow__edge");
    }),
  );
}

/** Runs the pipeline, asking for its status all the while. Returns the longest that an answer took. */
async function runToEnd(call) {
  const starting = call("startFullRun");
  starting.catch(() => {});
  let longest = 0;
  for (;;) {
    const began = performance.now();
    const { latestRun } = await call("getStatus");
    longest = Math.max(longest, performance.now() - began);
    if (latestRun?.status === "succeeded") return longest;
    if (latestRun?.problem) throw new Error(latestRun.problem.message);
    await Promise.race([sleep(50), starting.then(() => sleep(50))]);
  }
}

async function workOnLargeTable(setting) {
  const project = await makeProject(join(setting.scratch, "deep"), [["labs", "measurement"]], ROWS);
  return withApp(setting, ["--project", project], async (page, call) => {
    const node = page.locator('.react-flow__node[data-id="labs"] button');
    await node.waitFor();
    const wait = await runToEnd(call);
    await page.locator('.ribbon[data-status="succeeded"]').waitFor();
    const times = [];
    for (let nth = 0; nth < TRIES; nth++) {
      const modal = await timeClick(node, "[role=dialog]", "5,000,000");
      const first = await timeClick(page.getByRole("tab", { name: "Output" }), ".pager");
      const last = await timeClick(page.getByRole("button", { name: "Last page" }), "tbody", "5000000");
      times.push({ modal, page: Math.max(first, last) });
      await page.keyboard.press("Escape");
    }
    const slowest = (key) => Math.max(...times.map((time) => time[key]));
    return { wait, modal: slowest("modal"), page: slowest("page") };
  });
}

/** The window's figures, through the browser host in Chromium. `dist` holds a build. */
export async function benchApp({ dist = join(root, "dist") } = {}) {
  const setting = {
    dist,
    scratch: mkdtempSync(join(tmpdir(), "warren-bench-")),
    browser: await launchChromium(),
  };
  const row = (work, ms, target) => ({ work, measured: `${Math.round(ms)} ms`, target: `${target} ms` });
  try {
    const opening = await openLargePipeline(setting);
    const { wait, modal, page } = await workOnLargeTable(setting);
    return [
      row("Open a 200-step project until its DAG is drawn (median of 5)", opening, 1000),
      row("Open the modal of a step with 5 million rows (slowest of 5)", modal, 200),
      row("Show the first or last page of those rows (slowest of 10)", page, 200),
      row("Slowest status call during the run that writes them", wait, 100),
    ];
  } finally {
    await setting.browser.close();
    rmSync(setting.scratch, { recursive: true, force: true });
  }
}
