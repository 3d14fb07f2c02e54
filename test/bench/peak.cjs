// Preloaded into each timed process, to report its peak memory in KiB, and its CPU time in seconds if that is wanted.
process.on("exit", () => {
  const { appendFileSync } = require("node:fs");
  const { BENCH_PEAKS, BENCH_CPU } = process.env;
  const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage();
  appendFileSync(BENCH_PEAKS, `${maxRSS}\n`);
  if (BENCH_CPU) appendFileSync(BENCH_CPU, `${(userCPUTime + systemCPUTime) / 1e6}\n`);
});
