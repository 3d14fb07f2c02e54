import { createRequire } from "node:module";
import { join } from "node:path";
import { build } from "esbuild";

export const root = join(import.meta.dirname, "../..");

/** Native drivers, and pg with its optional ones, stay in node_modules. Everything else is bundled. */
const common = {
  absWorkingDir: root,
  bundle: true,
  platform: "node",
  target: "node24",
  external: ["electron", "better-sqlite3", "@duckdb/node-bindings", "pg", "pg-copy-streams", "odbc"],
  logLevel: "warning",
};

/** A CommonJS library that is split off for `import()` exports only a default, so this restores its names. */
function namedExports(library) {
  const require = createRequire(import.meta.url);
  return {
    name: "named-exports",
    setup(bundler) {
      const namespace = "named-exports";
      bundler.onResolve({ filter: new RegExp(`^${library}$`) }, ({ path }) => ({ path, namespace }));
      bundler.onLoad({ filter: /^/, namespace }, () => ({
        contents: `export { ${Object.keys(require(library))} } from ${JSON.stringify(require.resolve(library))};`,
        resolveDir: root,
      }));
    },
  };
}

/** Split into chunks, so that a command loads only what it uses. */
export async function buildCli(out) {
  await build({
    ...common,
    entryPoints: ["electron/hosts/cli/main.ts"],
    outdir: join(out, "cli"),
    format: "esm",
    splitting: true,
    // Minified code loads faster. Names are kept for stack traces.
    minifyWhitespace: true,
    minifySyntax: true,
    // Unbundled, its hundred small files are read one by one at the start of every run.
    plugins: [namedExports("@duckdb/node-api")],
    // Bundled CommonJS libraries call require for Node's own modules.
    banner: {
      js: 'import { createRequire as createBundleRequire } from "node:module"; const require = createBundleRequire(import.meta.url);',
    },
  });
}

/**
 * Two CommonJS files. A sandboxed preload can be nothing else, and main then runs before Electron is ready
 * and before anything has started Node's thread pool, which loading an ES module may do.
 */
export async function buildDesktop(outdir) {
  await build({
    ...common,
    entryPoints: ["electron/hosts/desktop/main.ts", "electron/hosts/desktop/preload.ts"],
    outdir,
    outExtension: { ".js": ".cjs" },
    format: "cjs",
    define: { "import.meta.dirname": "__dirname" },
    supported: { "dynamic-import": false },
  });
}
