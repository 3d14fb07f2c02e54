import type { Selection } from "../../../shared/model/project.ts";
import type { Ledger } from "../../../shared/model/run.ts";
import type { Plan } from "../compiler/plan.ts";
import type { Engine } from "./engine.ts";
import type { InputRows } from "./input-rows.ts";
import type { StorableRows } from "./map-rows.ts";
import { countSkipped, refuseNearMisses } from "./missed-keys.ts";
import type { BoundPlan } from "./planner.ts";
import { rejectsOf, unionOf, withLines } from "./rejects.ts";
import { inputRejects } from "./views.ts";

/** Throws unless every source row is accounted for. Only a fault in Warren can cause that, and nothing may be published. */
export function requireBalanced(
  { read, written, filtered, rejected, added }: Ledger,
  mayFilter: boolean,
): void {
  if (filtered >= 0 && added >= 0 && (mayFilter || filtered === 0)) return;
  throw new Error(
    `The ledger does not add up: ${read} read, ${written} written, ${filtered} filtered, ${rejected} rejected, ${added} added.`,
  );
}

type Counts = Pick<Ledger, "written" | "cut" | "raised" | "missed"> & { all: number; doubtful: number };

/** The query that counts a relation's rows. If it `fansOut`, several may come of one source row, which counts once. */
function countsOf(rows: string, fansOut: boolean, inOrder: boolean): string {
  // Counting where `_n` changes is much quicker than counting its distinct values.
  const sourceRows = inOrder
    ? `(SELECT count(*) FROM (SELECT 1 FROM ${rows} QUALIFY _n IS DISTINCT FROM lag(_n) OVER ()))`
    : "count(DISTINCT _n)";
  const missed = fansOut
    ? `(SELECT count(DISTINCT _n) FROM ${rows} WHERE _missed)`
    : "count(*) FILTER (_missed)";
  return `
    SELECT count(*) AS "all", ${fansOut ? sourceRows : "count(*)"} AS written, coalesce(sum(_cut), 0)::BIGINT AS cut,
      coalesce(sum(_raised), 0)::BIGINT AS raised, ${missed} AS missed, count(*) FILTER (_doubtful_miss) AS doubtful
    FROM ${rows}`;
}

/** Counts what became of a selection's source rows. `rejects` is a scratch table of them with their lines, if there are any. */
export async function accountFor(
  engine: Engine,
  selection: Selection,
  bound: BoundPlan<Plan>,
  rows: StorableRows,
  fansOut: boolean,
  earlier = engine.options.published,
): Promise<{ ledger: Ledger; rejects: string | null }> {
  const { db } = engine.context;
  const { records, relation, delta } = bound.inputs.get(selection.input) as InputRows;
  const { all, doubtful, ...counts } = await rows.count<Counts>((kept) =>
    countsOf(kept, fansOut, rows.inSourceOrder),
  );
  const filtered = records - counts.written - rows.rejected - (rows.excluded ?? 0);

  const skipped = await countSkipped(db, selection, bound, filtered > 0);
  for (const miss of bound.plan.misses) {
    // A `where` may drop the rows that found nothing, so they would not show as missed.
    const mayHaveMissed =
      miss.expected || skipped + doubtful + rows.rejected > 0 || (filtered > 0 && miss.filteredOn);
    if (miss.checksForm && mayHaveMissed) await refuseNearMisses(db, selection, miss, bound);
  }

  const [ofInputs, own] = [await inputRejects(bound), rejectsOf(rows.problems, relation.grouped)];
  const selects = [...(ofInputs.length > 0 ? [unionOf(ofInputs)] : []), ...(rows.rejected > 0 ? [own] : [])];
  const [unplaced, rejected] =
    selects.length > 0
      ? await rows.create("rejects", selects.map((select) => `(${select})`).join(" UNION ALL "))
      : ["", 0];
  const ledger = {
    read: records + rejected - rows.rejected,
    written: counts.written,
    filtered,
    rejected,
    ...(rows.excluded !== undefined && { excluded: rows.excluded }),
    added: all - counts.written,
    cut: counts.cut,
    raised: counts.raised,
    missed: counts.missed + skipped,
    ...delta,
  };
  const { where, unique, unpivot, groupBy, joins } = selection;
  const mayFilter =
    where ||
    unique ||
    unpivot ||
    groupBy ||
    joins.some((join) => "missing" in join && join.missing === "skip");
  // A group of no rows at all is still one row.
  if (groupBy?.length !== 0) requireBalanced(ledger, Boolean(mayFilter));
  if (rejected === 0) return { ledger, rejects: null };
  return {
    ledger,
    rejects: (await rows.create("rejects", await withLines(engine, selection, unplaced, earlier)))[0],
  };
}
