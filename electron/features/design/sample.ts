import { formatCount } from "../../../shared/format.ts";
import type { Problem } from "../../../shared/model/problem.ts";
import type { Selection, Source } from "../../../shared/model/project.ts";
import { publishedFor } from "../../engine/executor/cdm-rows.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { cdmInputsOf } from "../../inputs/project/cdm-reads.ts";
import { expressionsIn } from "../../inputs/project/meaning.ts";
import { collecting } from "../../platform/problems.ts";
import { partsOf, rowCount } from "../../state/store/output.ts";

const firstRows = ({ options }: Engine): string =>
  `the first ${formatCount(options.sampleRows ?? Infinity)} rows`;

/** The names of the sources that the sample does not reach the end of. */
async function cutShort(engine: Engine, sources: Source[]): Promise<string[]> {
  const names = new Set<string>();
  for (const source of sources) {
    const loaded = await collecting([], () => engine.sources.load(source));
    if (loaded && loaded.rows >= (engine.options.sampleRows ?? Infinity)) names.add(source.name);
  }
  return [...names];
}

const spansRows = (selection: Selection): boolean =>
  Boolean(selection.unique || selection.groupBy) ||
  expressionsIn(selection.columns).some(({ text }) => /\bover\s*\(/i.test(text));

/** How reading only the first rows may make a preview differ from a run. */
export async function sampleLimits(
  engine: Engine,
  selection: Selection,
): Promise<{ complete: boolean; caveats: string[] }> {
  const { sources, selections } = engine.resolver.dependenciesOf([selection]);
  const tables = [...new Set(cdmInputsOf(selection, engine.project.views).map(({ table }) => table))];
  const published = publishedFor(engine, selection);
  const cut = tables.filter(
    (table) => rowCount(partsOf(published, table)) > (engine.options.sampleRows ?? Infinity),
  );
  const ofCdm = tables.map(
    (table) =>
      `The rows of ${table} are ${cut.includes(table) ? `${firstRows(engine)} of ` : ""}those last published. A run reads what it writes itself.`,
  );
  if (cut.length + (await cutShort(engine, sources)).length === 0) return { complete: true, caveats: ofCdm };
  const otherSides = selections
    .flatMap(({ joins }) => joins)
    .flatMap((join) => (join.kind === "rows" ? { ...selection, input: join.input, joins: [] } : []));
  const joined = await cutShort(engine, engine.resolver.dependenciesOf(otherSides).sources);
  const caveats = [
    ...ofCdm,
    joined.length > 0 &&
      `Joins see only ${firstRows(engine)} of ${joined.join(", ")}. A row that finds no match here may find one in a run.`,
    selections.some(({ sqlInput }) => sqlInput) && `SQL sees only ${firstRows(engine)} of each source.`,
    selections.some(spansRows) &&
      `Duplicates, groups and windows are worked out within ${firstRows(engine)} only.`,
  ];
  return { complete: false, caveats: caveats.filter((caveat) => caveat !== false) };
}

/** A format that is ambiguous in the sample may be clear from later rows, so a preview only warns. */
export function asSampled(engine: Engine, problem: Problem): Problem {
  if (problem.code !== "ambiguous_spelling" || !problem.message.includes("no value shows")) return problem;
  const message = `${problem.message} Only ${firstRows(engine)} were read; a run decides from all of them.`;
  return { ...problem, message, warning: true };
}
