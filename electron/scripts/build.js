import { join } from "node:path";
import { buildCli, root } from "./bundles.js";

await buildCli(join(root, "dist"));
