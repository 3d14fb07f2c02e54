// Prints the tables of docs/speed.md. Usage: npm run bench [-- GROUP...]
import { availableParallelism, totalmem } from "node:os";
import { benchApp } from "./app.js";
import { benchCommands } from "./commands.js";
import { fresh, scaledExport, VOCABULARY, warren } from "./measure.js";
import { benchMimic } from "./mimic.js";
import { benchPartitions } from "./partitions.js";
import { benchPostgres } from "./postgres.js";
import { benchRefresh } from "./refresh.js";
import { benchAthena, benchTargets, benchTenfold } from "./targets.js";
import { benchWide } from "./wide.js";

const GROUPS = {
  targets: benchTargets,
  postgres: async () =>
    benchPostgres({
      source: await scaledExport(370),
      vocabulary: VOCABULARY,
      folder: fresh("postgres"),
      warren,
    }),
  refresh: benchRefresh,
  app: benchApp,
  wide: benchWide,
  commands: benchCommands,
  athena: benchAthena,
  mimic: benchMimic,
  tenfold: benchTenfold,
  partitions: benchPartitions,
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(GROUPS);
const unknown = chosen.find((name) => !GROUPS[name]);
if (unknown)
  throw new Error(`There is no group '${unknown}'. Choose from ${Object.keys(GROUPS).join(", ")}.`);

console.log(
  `${availableParallelism()} cores, ${Math.round(totalmem() / 2 ** 30)} GiB, ${process.platform} ${process.arch}`,
);
for (const name of chosen) {
  const rows = await GROUPS[name]();
  console.log(`\n## ${name}\n\n| Work | Measured | Target |\n|---|---|---|`);
  for (const { work, measured, target } of rows) console.log(`| ${work} | ${measured} | ${target} |`);
}
