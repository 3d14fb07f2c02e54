import { join } from "node:path";
import { expect, test } from "vitest";
import { contract } from "../../../../shared/contract/contract.ts";
import { cdmRows, chainProject } from "../../../support/cli.js";
import { launchDesktop, runPreload } from "../../../support/desktop.js";
import { tempFolder } from "../../../support/folders.js";
import { sampleInput } from "../../../support/sample-input.js";

test("every method of the contract answers through the built preload and main, in plain data", async () => {
  const project = chainProject();
  const { warren, ask, finished } = await launchDesktop(["--project", project]);
  const reopen = () => ask("openProject", { folder: project });
  expect(await finished((await ask("startFullRun")).runId)).toBe("succeeded");
  await reopen();
  expect(cdmRows(project, "person").length).toBeGreaterThan(0);
  const known = {
    folder: project,
    name: "dev",
    stepId: "labs",
    target: "labs",
    table: "measurement",
    limit: 5,
  };

  const problems = {};
  for (const [method, { input }] of Object.entries(contract)) {
    const result = await warren.call(
      method,
      sampleInput(input, { ...known, path: join(tempFolder(), "out") }),
    );
    // The browser host sends JSON, so anything else would make the two hosts differ.
    expect(result, method).toEqual(JSON.parse(JSON.stringify(result)));
    if (result.ok) expect(result.value, method).not.toBeUndefined();
    else problems[method] = result.problem;
    if (result.value?.runId && method.startsWith("start")) await finished(result.value.runId);
    if (!(await ask("getSession")).project) await reopen();
  }

  const broken = /^(bad_request|refused|unexpected|no_project|desktop_only)$/;
  expect(Object.entries(problems).filter(([, { code }]) => broken.test(code))).toEqual([]);
  // A made-up input is often turned down, with a reason. Most methods get as far as their answer.
  expect(Object.keys(problems).length).toBeLessThan(Object.keys(contract).length / 2);
});

test("the page gets two functions, and events without their sender", async () => {
  const { window, warren, ask } = await launchDesktop();
  const globals = runPreload(window, null);
  expect(Object.keys(globals)).toEqual(["warren"]);
  expect(Object.keys(globals.warren)).toEqual(["call", "subscribe"]);

  await ask("getSession");
  const heard = [];
  const stop = warren.subscribe((...args) => heard.push(args));
  await ask("setTheme", { theme: "dark" });
  stop();
  await ask("setTheme", { theme: "light" });
  expect(heard).toEqual([[{ type: "session" }]]);
});

test("an unknown method and a malformed input are refused with a reason", async () => {
  const { warren } = await launchDesktop();
  expect((await warren.call("constructor", {})).problem.code).toBe("bad_request");
  expect((await warren.call("setTheme", { theme: 3 })).problem.message).toMatch(/Bad input to setTheme/);
  expect((await warren.call(["getSession"], {})).problem.code).toBe("refused");
});

test.each([
  ["a frame that has gone", null],
  ["another scheme", { parent: null, url: "other://app/" }],
  ["another host", { parent: null, url: "warren://other/" }],
  ["a blank page", { parent: null, url: "" }],
  ["a subframe", { parent: {}, url: "warren://app/" }],
])("a call from %s changes nothing", async (_, frame) => {
  const { window } = await launchDesktop();
  const call = (from, ...args) => runPreload(window, from).warren.call(...args);
  expect((await call(frame, "setTheme", { theme: "dark" })).problem.code).toBe("refused");
  expect((await call({ parent: null, url: "warren://app/" }, "getSession", {})).value.theme).toBe("system");
});
