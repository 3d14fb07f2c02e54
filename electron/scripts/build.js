import { rm } from "node:fs/promises";
import { join } from "node:path";
import { build as buildRenderer } from "vite";
import { buildCli, buildDesktop, root } from "./bundles.js";

const dist = join(root, "dist");

// Always bundle React's production build, whatever NODE_ENV the caller has.
process.env.NODE_ENV = "production";
// Chunks are named by their content, so old ones would pile up.
await rm(join(dist, "cli"), { recursive: true, force: true });
await Promise.all([
  buildCli(dist),
  buildDesktop(join(dist, "desktop")),
  buildRenderer({ configFile: join(root, "vite.config.js") }),
]);
