import { request } from "node:http";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { serve } from "../../../support/app.js";
import { chainProject, startWarren } from "../../../support/cli.js";
import { tempFolder } from "../../../support/folders.js";

/** A request to the test's own server. Unlike fetch, it sends the path and Host exactly as given. */
function send(url, path, { method = "GET", headers = {}, body } = {}) {
  const { hostname, port } = new URL(url);
  return new Promise((resolve, reject) => {
    request({ hostname, port, path, method, headers, agent: false }, async (response) =>
      resolve({ status: response.statusCode, headers: response.headers, text: await text(response) }),
    )
      .on("error", reject)
      .end(body);
  });
}

const callOn = (url, method, input, headers) =>
  send(url, `/api/${method}${new URL(url).search}`, { method: "POST", body: JSON.stringify(input), headers });

test("the server answers only its own page, on loopback, with its token", async () => {
  const { url } = await serve(chainProject());
  const { search, origin, port } = new URL(url);
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?token=[0-9a-f]{48}$/);

  const page = await send(url, `/${search}`);
  expect(page.status).toBe(200);
  expect(page.headers["content-security-policy"]).toContain("script-src 'self'");
  expect(JSON.parse((await callOn(url, "getSession", {}, { origin })).text).value.project.name).toBe("chain");

  for (const path of [
    "/",
    "/index.html",
    "/events",
    "/?token=",
    `/?token=${"0".repeat(48)}`,
    "/assets/../index.html",
  ]) {
    expect((await send(url, path)).status, path).toBe(401);
  }
  expect((await send(url, "/api/getSession", { method: "POST", body: "{}" })).status).toBe(401);
  for (const headers of [
    { host: `warren.test:${port}` },
    { origin: "http://warren.test" },
    { origin: "null" },
  ]) {
    expect((await callOn(url, "getSession", {}, headers)).status).toBe(403);
  }
  for (const path of ["/assets/..%2f..%2fcli%2fmain.js", `/../cli/main.js${search}`]) {
    expect((await send(url, path)).status, path).toBe(404);
  }
});

test("bad calls are refused by name, and the server carries on", async () => {
  const { url } = await serve(null);
  const path = `/api/getSession${new URL(url).search}`;
  const problemOf = async (method, input) => JSON.parse((await callOn(url, method, input)).text).problem;

  expect((await send(url, path, { method: "POST", body: "{" })).status).toBe(400);
  expect((await send(url, path, { method: "POST", headers: { "content-length": 5 * 2 ** 20 } })).status).toBe(
    413,
  );
  expect(await problemOf("constructor", {})).toMatchObject({ code: "bad_request" });
  expect((await problemOf("listRuns", { limit: 1e6 })).message).toContain("limit");
  expect(await problemOf("getStatus", {})).toMatchObject({ code: "no_project" });
  expect(await problemOf("openProject", { folder: "here" })).toMatchObject({ code: "relative_path" });
  expect(await problemOf("pickPath", { kind: "folder", title: "Pick" })).toMatchObject({
    code: "desktop_only",
  });
  expect(await problemOf("getSession", {})).toBeUndefined();
});

test("serve says why it cannot start, and ends cleanly when asked to", async () => {
  const server = await serve(null);
  const start = (...args) =>
    startWarren(["serve", ...args], { cwd: server.settings, env: { WARREN_SETTINGS: server.settings } }).done;
  const taken = await start("--port", new URL(server.url).port);
  expect(taken.stderr).toContain("is already in use");
  expect((await start("--port", "http")).code).toBe(2);
  expect(await start("--port", "0", "--project", tempFolder())).toMatchObject({ code: 2, stdout: "" });

  server.child.kill("SIGINT");
  expect((await server.done).code).toBe(0);
});
