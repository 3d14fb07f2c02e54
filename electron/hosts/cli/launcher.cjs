#!/usr/bin/env node
// Starts the CLI, under the Node that Warren depends on if the one on the PATH is too old for its libraries.
const { dirname, join } = require("node:path");

const isCurrent = Number(process.versions.node.split(".")[0]) >= 24;
process.env.UV_THREADPOOL_SIZE ??= String(require("node:os").availableParallelism() + 14);

function runHere() {
  if (process.channel) {
    // The channel closes when the launcher dies, however it dies. The run is then an orphan, as after any kill.
    const die = () => process.kill(process.pid, "SIGKILL");
    if (!process.connected) die();
    process.once("disconnect", die).channel.unref();
  }
  require("node:module").enableCompileCache();
  if (!require("node:fs").existsSync(join(__dirname, "../../../dist/cli/main.js"))) {
    console.error("Warren has not been built. Run 'npm run build' in its folder.");
    process.exit(2);
  }
  import("../../../dist/cli/main.js");
}

function bundledNode() {
  try {
    // One optional dependency for each platform: npm installs the one that fits, and no script has to run.
    const target = `${process.platform.replace("win32", "win")}-${process.arch}`;
    const manifest = require.resolve(`node-${target === "darwin-arm64" ? "bin-" : ""}${target}/package.json`);
    return require.resolve(join(dirname(manifest), require(manifest).bin.node));
  } catch {
    console.error(
      `Warren needs Node 24 or later. This is ${process.version}, and the copy that comes with Warren is not installed.`,
    );
    process.exit(2);
  }
}

function relaunch() {
  const child = require("node:child_process").spawn(bundledNode(), [__filename, ...process.argv.slice(2)], {
    stdio: ["inherit", "inherit", "inherit", "ipc"],
    env: { ...process.env, WARREN_LAUNCHED_AT: String(performance.timeOrigin) },
  });
  // On Windows the console tells the child itself, and kill() would end it outright.
  for (const signal of ["SIGINT", "SIGTERM"])
    process.on(signal, () => process.platform !== "win32" && child.kill(signal));
  child.on("exit", (code, signal) =>
    process.exit(code ?? 128 + require("node:os").constants.signals[signal]),
  );
}

if (isCurrent) runHere();
else relaunch();
