import { execFile } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, describe, expect, test } from "vitest";
import { buildDesktop } from "../../../../electron/scripts/bundles.js";
import { ensureRenderer } from "../../../support/app.js";
import { cdmRows } from "../../../support/cli.js";
import { launchDesktop } from "../../../support/desktop.js";
import { repository, tempFolder } from "../../../support/folders.js";

const builder = createRequire(import.meta.resolve("app-builder-lib"));
const asar = builder("@electron/asar");
const { FuseV1Options } = builder("@electron/fuses");
const { SENTINEL } = builder("@electron/fuses/dist/constants.js");

/** Stands where Electron's executable would: only its fuses, version 1, eight of them, as Electron sets them. */
const PLACEHOLDER = `${SENTINEL}\x01\x0810110001`;

/** Copied, because electron-builder asks npm for the tree, and npm does not follow it through a link. */
function copyDependencies(stage) {
  const { packages } = JSON.parse(readFileSync(join(repository, "package-lock.json"), "utf8"));
  for (const [path, { dev }] of Object.entries(packages)) {
    if (path === "" || dev || !existsSync(join(repository, path))) continue;
    // Node's 120 MB executable is not needed to show that its package is left out.
    const filter = (file) => !file.endsWith("/bin/node");
    cpSync(join(repository, path), join(stage, path), { recursive: true, filter });
  }
}

// The placeholder has the shape of Electron for Linux.
describe.skipIf(process.platform !== "linux")("the packaged app", () => {
  let app;
  let resources;
  let packed;

  beforeAll(async () => {
    const stage = tempFolder({ "placeholder/electron": PLACEHOLDER, "placeholder/resources/version": "" });
    for (const name of ["package.json", "package-lock.json", "electron-builder.yml", "resources"]) {
      cpSync(join(repository, name), join(stage, name), { recursive: true });
    }
    copyDependencies(stage);
    cpSync(await ensureRenderer(), join(stage, "dist/renderer"), { recursive: true });
    await buildDesktop(join(stage, "dist/desktop"));
    const args = ["--dir", "--linux", `-c.electronDist=${join(stage, "placeholder")}`];
    await promisify(execFile)(process.execPath, [builder.resolve("electron-builder/cli.js"), ...args], {
      cwd: stage,
      env: { ...process.env, NO_UPDATE_NOTIFIER: "1" },
    });
    const unpacked = readdirSync(join(stage, "release")).find((name) => name.endsWith("-unpacked"));
    app = join(stage, "release", unpacked);
    resources = join(app, "resources");
    packed = asar.listPackage(join(resources, "app.asar"));
  });

  test("holds main, preload and renderer, and neither Node nor the build's tools", () => {
    const { main } = JSON.parse(asar.extractFile(join(resources, "app.asar"), "package.json"));
    expect(packed).toEqual(
      expect.arrayContaining([`/${main}`, "/dist/desktop/preload.cjs", "/dist/renderer/index.html"]),
    );
    const unwanted =
      /node_modules\/(node|node-(linux|bin)[\w-]+|electron|vite|esbuild)$|sqlite3\.c$|^\/resources/;
    expect(packed.filter((path) => unwanted.test(path))).toEqual([]);
  });

  test("leaves the native drivers outside the asar, with DuckDB's library beside its binding", () => {
    const natives = packed.filter((path) => /\.(node|so)$/.test(path));
    const binding = `/node_modules/@duckdb/node-bindings-linux-${process.arch}`;
    const sqlite = `/node_modules/better-sqlite3/prebuilds/linux-${process.arch}.node`;
    expect(natives).toEqual(
      expect.arrayContaining([`${binding}/duckdb.node`, `${binding}/libduckdb.so`, sqlite]),
    );
    expect(natives.filter((path) => !existsSync(join(resources, "app.asar.unpacked", path)))).toEqual([]);
  });

  test("has its fuses set", () => {
    const wire = readFileSync(join(app, "warren-desktop"), "latin1").slice(SENTINEL.length + 2);
    const on = [...wire].flatMap((state, index) => (state === "1" ? [FuseV1Options[index]] : []));
    expect(on).toEqual(["EnableEmbeddedAsarIntegrityValidation", "OnlyLoadAppFromAsar"]);
  });

  test("builds the demo's CDM from its own files alone", async () => {
    // Plain Node cannot read an asar, so it is opened out, far from the repository's node_modules.
    const opened = tempFolder();
    asar.extractAll(join(resources, "app.asar"), opened);
    const main = join(opened, "dist/desktop/main.cjs");
    const { ask, finished, window } = await launchDesktop([], { main, resourcesPath: resources });
    const folder = join(tempFolder(), "demo");
    await ask("createProject", { kind: "demo", folder, patients: 10 });
    expect(await finished((await ask("startFullRun")).runId)).toBe("succeeded");
    expect(cdmRows(folder, "person")).toHaveLength(10);
    expect(existsSync(window.options.icon)).toBe(true);
    expect(createRequire(main)("pg").Client).toBeTypeOf("function");
    expect(createRequire(main)("pg-copy-streams").from).toBeTypeOf("function");
  });
});
