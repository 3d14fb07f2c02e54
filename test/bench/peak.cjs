// Preloaded into each timed process, to report its peak memory in KiB.
process.on("exit", () =>
  require("node:fs").appendFileSync(process.env.BENCH_PEAKS, `${process.resourceUsage().maxRSS}\n`),
);
