import { join } from "node:path";
import { build } from "esbuild";

export const root = join(import.meta.dirname, "../..");

export const nodeBundle = {
  absWorkingDir: root,
  bundle: true,
  platform: "node",
  target: "node24",
  format: "esm",
  splitting: true,
  external: ["electron", "better-sqlite3", "@duckdb/*", "pg", "pg-copy-streams"],
  // Bundled CommonJS libraries call require for Node's own modules.
  banner: {
    js: 'import { createRequire as createBundleRequire } from "node:module"; const require = createBundleRequire(import.meta.url);',
  },
  logLevel: "warning",
};

export async function buildCli(out) {
  await build({ ...nodeBundle, entryPoints: ["electron/cli/main.ts"], outdir: join(out, "cli") });
}
