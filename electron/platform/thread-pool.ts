import { availableParallelism } from "node:os";

// Each DuckDB query occupies a thread of Node's pool, and with the default of four, file reads would queue behind them.
// A map runs a query on each core, and the further threads are for other steps and for files.
// The size is read when the pool is first used, so hosts import this before anything else.
process.env.UV_THREADPOOL_SIZE ??= String(availableParallelism() + 14);
