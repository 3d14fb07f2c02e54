import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test, vi } from "vitest";
import { createApi } from "../../../electron/services/api.ts";
import { afterRun } from "../../support/after-run.js";
import { publishedChain, slowDownLabs } from "../../support/app-projects.js";
import { cdmFiles, cdmRows, chainProject, warren } from "../../support/cli.js";
import { tempFolder, writeFiles } from "../../support/folders.js";
import { eventsProject, observations } from "../../support/project.js";
import { SMALL_VOCABULARY, WITH_VOCABULARY } from "../../support/small-vocabulary.js";

const PATIENT = { timeout: 60_000 };

function openApi(folder, settingsFolder = tempFolder()) {
  const host = {
    kind: "desktop",
    settingsFolder,

    setProgress: vi.fn(),
    notify: vi.fn(),
  };
  const api = createApi(host, folder && { folder });
  onTestFinished(() => api.close());
  const call = async (method, input = {}) => {
    const result = await api.dispatch(method, input);
    return result.ok ? result.value : { problem: result.problem };
  };
  return { api, host, call };
}

test("a window's own run keeps its project open, shows on the taskbar, and is aborted when the window closes", async () => {
  const project = await publishedChain();
  const before = cdmFiles(project);
  slowDownLabs(project, 400_000);
  const { api, host, call } = openApi(project);
  expect(await call("startFullRun")).toEqual({ runId: 2 });
  expect(api.ownRunId()).toBe(2);
  expect((await call("closeProject")).problem.code).toBe("run_in_flight");
  expect((await call("startFullRun")).problem.code).toBe("run_in_flight");
  await expect.poll(() => host.setProgress.mock.lastCall?.[0], PATIENT).toBeGreaterThan(0);

  await api.close();
  expect(host.setProgress).toHaveBeenLastCalledWith(null);
  expect((await warren(project, "history")).json[0]).toMatchObject({ id: 2, status: "aborted" });
  expect(cdmFiles(project)).toEqual(before);
});

test("quitting in mid-export stops it, and leaves none of its rows on the disk", async () => {
  const { api, call } = openApi(await publishedChain());
  const folder = tempFolder();
  const exporting = call("exportCdm", { format: "parquet", path: join(folder, "cdm") });
  await expect.poll(() => readdirSync(folder), { ...PATIENT, interval: 1 }).not.toEqual([]);

  await api.close();
  expect(readdirSync(folder)).toEqual([]);
  expect((await exporting).problem.code).toBe("declined");
});

test("a pick that is waiting its turn never lands in the project that is opened next", async () => {
  const map = observations({ observation_concept_id: { concept: "code", vocabulary: "RxNorm" } });
  const published = () => afterRun(eventsProject("code\nown\n", map, SMALL_VOCABULARY, WITH_VOCABULARY));
  const [first, next] = [await published(), await published()];
  const [{ call }, other] = [openApi(first), openApi(next)];
  await Promise.all([call("getSession"), other.call("getSession")]);
  const ahead = [0, 1, 2].map((offset) => other.call("pageUnmapped", { offset, limit: 1, search: "" }));
  const choice = { system: "RxNorm", code: "own", conceptId: 20 };

  await Promise.all([...ahead, call("pickConcept", choice), call("openProject", { folder: next })]);
  expect(existsSync(join(next, "code-maps"))).toBe(false);
  expect((await call("pickConcept", choice)).edited).toEqual(["steps/events.yaml"]);
});

test("a long run's end is notified, in words that hold no data", async () => {
  const project = chainProject();
  slowDownLabs(project, 400_000);
  const { host, call } = openApi(project);
  await call("startFullRun");
  await expect.poll(() => host.setProgress.mock.calls.length, PATIENT).toBeGreaterThan(0);
  const history = new Sqlite(join(project, "data/history.sqlite"));
  history.exec("UPDATE pipeline_run SET started_at = '2020-01-01T00:00:00.000Z'");
  history.close();

  await call("abortRun");
  await expect
    .poll(() => host.notify.mock.calls, PATIENT)
    .toEqual([[{ title: "Run 1 was aborted", body: "The published CDM is as it was." }]]);
});

test("a restore that another publish has overtaken is refused", async () => {
  const project = await publishedChain();
  await warren(project, "run");
  const { call } = openApi(project);
  const { token, restored } = await call("planRestore");
  expect(restored.id).toBe(1);
  await warren(project, "run");
  expect((await call("startRestore", { token })).problem.code).toBe("plan_changed");
  expect((await call("planRestore")).restored.id).toBe(2);
});

test("pages of a step's output run across its maps, and hold the published values", async () => {
  const project = chainProject();
  const step = readFileSync(join(project, "steps/diagnoses.yaml"), "utf8");
  writeFiles(project, {
    "steps/diagnoses.yaml": step + step.slice(step.indexOf("  - from")).replace("<>", "="),
  });
  await warren(project, "run");
  const { call } = openApi(project);
  const page = (offset) =>
    call("pageStepOutput", { stepId: "diagnoses", table: "condition_occurrence", offset, limit: 2 });

  const pages = [await page(0), await page(2), await page(4)];
  expect(pages.map(({ total, rows }) => [total, rows.length])).toEqual([
    [4, 2],
    [4, 2],
    [4, 0],
  ]);
  const published = cdmRows(project, "condition_occurrence").slice(2).map(Object.values);
  expect(pages.flatMap(({ rows }) => rows.map(({ values }) => values.map((value) => value ?? "")))).toEqual(
    published,
  );

  rmSync(join(project, "data/store"), { recursive: true });
  expect((await page(0)).problem.code).toBe("stored_rows_gone");
});

test("damaged settings stop nothing, and a project that fails to open leaves the present one", async () => {
  const project = chainProject();
  const { call } = openApi(project, tempFolder({ "settings.json": '{"recent": [1' }));
  expect(
    (await call("openProject", { folder: tempFolder({ "warren.yaml": "format: [" }) })).problem.file,
  ).toBe("warren.yaml");
  expect(await call("getSession")).toMatchObject({
    project: { folder: project },
    recent: [{ folder: project, missing: false }],
    theme: "system",
  });
});
