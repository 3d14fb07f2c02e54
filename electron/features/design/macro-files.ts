// What Design mode shows of the files in macros/, and the faults that it marks in them.
import type { MacroOutline } from "../../../shared/model/design.ts";
import { MACROS } from "../../../shared/model/grammar/macros.ts";
import type { Problem } from "../../../shared/model/problem.ts";
import type { Expression, Project } from "../../../shared/model/project.ts";
import { asMap, asTexts, type Yaml } from "../../../shared/yaml/data.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { validateSelection } from "../../engine/executor/validate.ts";
import { type Drafts, filesIn, readYaml } from "../../inputs/project/load.ts";
import { MACRO_FOLDER } from "../../inputs/project/macros.ts";
import { expressionsIn } from "../../inputs/project/meaning.ts";
import { collecting } from "../../platform/problems.ts";

/** The definitions as they are written, in the files that can be read. */
export async function outlineMacros(folder: string, drafts: Drafts): Promise<MacroOutline> {
  const macros: MacroOutline = { blocks: [], expressions: [] };
  for (const file of await filesIn(folder, MACRO_FOLDER, drafts)) {
    const plain = await collecting([], async () => (await readYaml(folder, file, drafts)).plain());
    const data: Yaml = JSON.parse(JSON.stringify(plain ?? {}, (_, value) => value ?? ""));
    for (const kind of ["blocks", "expressions"] as const) {
      for (const [name, value] of Object.entries(asMap(asMap(data)[kind]))) {
        const keys = asMap(value);
        const params = asTexts(keys.params).map((param) => param.toLowerCase());
        macros[kind].push({ name: name.toLowerCase(), file, params, keys });
      }
    }
  }
  return macros;
}

async function expressionsOf({ folder }: Project, file: string, drafts: Drafts): Promise<Expression[]> {
  const definitions = MACROS.read(await readYaml(folder, file, drafts));
  const bare = (definitions.blocks ?? [])
    .flatMap(({ value }) => value.columns ?? [])
    .flatMap(({ at, value }) => (value.kind === "bare" ? { text: value.text, at } : []));
  return [...expressionsIn(definitions), ...bare];
}

/** A macro's faults: SQL that does not parse, and whatever goes wrong where it is used, placed at its definition. */
export async function macroProblems(engine: Engine, file: string, drafts: Drafts): Promise<Problem[]> {
  const { project, parser } = engine;
  const own: Problem[] = [];
  const expressions = (await collecting(own, () => expressionsOf(project, file, drafts))) ?? [];
  await parser.prepare(expressions);
  for (const expression of expressions) await collecting(own, () => parser.treeOf(expression));
  if (own.length > 0) return own;

  const place = `${file}:`;
  const isUsable = !project.problems.some(({ code }) => code === "cycle" || code === "limit");
  const users = [
    ...project.steps.flatMap(({ maps }) => maps),
    ...project.views.flatMap(({ parts }) => parts),
  ].filter((selection) => isUsable && JSON.stringify(selection).includes(place));
  const found = await Promise.all(users.map((selection) => validateSelection(engine, selection)));
  return [...project.problems, ...found.flat()].flatMap((problem) => {
    const line = Number.parseInt(problem.message.split(place)[1] ?? "", 10);
    return problem.file !== file && line > 0 ? { ...problem, file, line } : [];
  });
}
