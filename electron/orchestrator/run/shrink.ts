// A source that has lost many rows since the last publish is more often a failed export than a real change.
import { formatCount, plural } from "../../../shared/format.ts";
import { type Problem, SOURCE_SHRANK } from "../../../shared/model/problem.ts";
import type { MapStep } from "../../../shared/model/project.ts";
import type { RunOptions } from "../../../shared/model/run.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import type { Manifest, StepOutput } from "../../state/store/output.ts";

/** A source may lose this share of its rows, or this many, unquestioned. */
const [ALLOWED_SHARE, ALLOWED_ROWS] = [1 / 5, 20];

/** The records in each source that a step reads, through views and joins too. A glob's files count together. */
export async function countSourceRows(engine: Engine, step: MapStep): Promise<Record<string, number>> {
  const counts = engine.resolver.dependenciesOf(step.maps).sources.map(async (source) => {
    const { rows, malformed } = await engine.sources.load(source);
    return [source.name, rows + malformed.count];
  });
  return Object.fromEntries(await Promise.all(counts));
}

const ledgerCounts = ({ stepFile, ledgers }: StepOutput): [string, number][] =>
  stepFile === null ? [] : ledgers.map(({ from, read }) => [from, read]);

const byFoldedName = (counts: [string, number][]): Map<string, [string, number]> =>
  new Map(counts.map(([name, rows]) => [name.toLowerCase(), [name, rows]]));

/** The problem to stop a run with, if the outputs that it made read a shrunken source that was not accepted. */
export function findShrink(
  published: Manifest | null,
  made: StepOutput[],
  { acceptShrink }: RunOptions,
): Problem | null {
  if (acceptShrink === true) return null;
  // Where steps read a source in different runs, the latest count wins. Warren 0.1.0 kept only its ledgers, which
  // count the source or view that each map read.
  const before = byFoldedName(
    (published?.outputs ?? [])
      .toSorted((a, b) => a.runId - b.runId)
      .flatMap((output) => (output.sourceRows ? Object.entries(output.sourceRows) : ledgerCounts(output))),
  );
  const now = byFoldedName(
    made.flatMap((output) => [...ledgerCounts(output), ...Object.entries(output.sourceRows ?? {})]),
  );
  const causes = [...now].flatMap(([key, [name, rows]]): Problem[] => {
    const had = before.get(key)?.[1] ?? 0;
    if (had - rows <= Math.max(ALLOWED_ROWS, had * ALLOWED_SHARE) || acceptShrink?.[name] === rows) return [];
    const message = `${name} has ${plural(rows, "row")}, and had ${formatCount(had)} at the last publish.`;
    return [{ code: SOURCE_SHRANK, message, remedy: "", file: name, value: String(rows) }];
  });
  if (causes.length === 0) return null;
  return {
    code: SOURCE_SHRANK,
    message: `${plural(causes.length, "source")} shrank by over a fifth, so nothing was published.`,
    remedy: "Check that the extract is whole. If the rows are meant to go, run again with --accept-shrink.",
    causes,
  };
}
