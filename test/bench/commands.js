// The commands beside `run`, on the MIMIC-IV demo and on 20 copies of it.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseDocument } from "yaml";
import { fresh, input, inSeconds, warren } from "./measure.js";
import { DEMO, mimicProject, scaleMimic } from "./mimic.js";

const COPIES = 20;
const SECRET = { WARREN_SECRET: "0123456789abcdef".repeat(4) };

function addPolicy(project) {
  const file = join(project, "warren.yaml");
  const settings = parseDocument(readFileSync(file, "utf8"));
  const policy = { secret_env: "WARREN_SECRET", pseudonymize: true, shift_dates: 180 };
  settings.setIn(["environments", "dev", "privacy"], policy);
  writeFileSync(file, String(settings));
}

async function timeCommands(source) {
  const project = await mimicProject(source);
  const out = (name) => ["--out", join(project, name)];
  const backup = fresh("ids");
  const times = new Map();
  const time = async (work, ...args) =>
    times.set(work, (await warren([...args, "--project", project], SECRET)).seconds);
  await time("`test`, with the template's tests", "test");
  await time("`test` again", "test");
  await time("`explain mimic-labs`", "explain", "mimic-labs");
  await time("`document`", "document", ...out("specification.html"));
  await time("`scan`", "scan", ...out("scan.html"));
  await time("`run`, the first time", "run");
  await time("`run`, with nothing changed", "run");
  await time("`check --format dqd`", "check", "--format", "dqd", ...out("dqd.json"));
  await time("`unmapped`", "unmapped");
  await time("`vocabulary-impact`", "vocabulary-impact", join(DEMO, "vocabulary"));
  await time("`ids export`", "ids", "export", "--out", backup);
  await time("`ids import`", "ids", "import", backup);
  addPolicy(project);
  await time("`run`, with a privacy policy added", "run");
  return times;
}

export async function benchCommands() {
  const small = await timeCommands(join(DEMO, "source"));
  const large = await timeCommands(await input(`mimic-x${COPIES}`, (out) => scaleMimic(out, COPIES)));
  fresh("mimic");
  return [...small].map(([work, seconds]) => ({
    work,
    measured: `${inSeconds(seconds)} on the demo, ${inSeconds(large.get(work))} on ${COPIES} copies`,
    target: "",
  }));
}
