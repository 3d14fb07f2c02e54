// Sequences number people by their place in the source, so one new patient can move everyone after them.
import { formatCount } from "../../../shared/format.ts";
import { PERSON_IDS_MOVED } from "../../../shared/model/ids.ts";
import type { Problem } from "../../../shared/model/problem.ts";
import type { Engine } from "../../engine/executor/engine.ts";
import { parquet } from "../../platform/sql.ts";
import {
  contentOf,
  hasStableIds,
  indexesOf,
  type Manifest,
  partsOf,
  type StepOutput,
} from "../../state/store/output.ts";

/** Two relations of (key, id) that say who each person is, by index map or else by source value. Null if nothing moved or nothing tells. */
function peopleOf({ store }: Engine, sides: StepOutput[][]): string[] | null {
  const [indexes, parts] = [
    sides.map((side) => indexesOf(side, "person")),
    sides.map((side) => partsOf(side, "person")),
  ];
  const isIndexed = indexes.every((files) => files.length > 0);
  if (new Set((isIndexed ? indexes : parts).map(contentOf)).size === 1) return null;
  if (isIndexed) return indexes.map((files) => `(SELECT key, id FROM ${store.index(files)})`);
  const named = parts.map((side) => side.filter(({ columns }) => columns.includes("person_source_value")));
  // Another privacy policy gives the same people other source values.
  const policies = new Set(sides.map((side) => side[0]?.madeFrom.privacy));
  if (named.some((side) => side.length === 0) || policies.size > 1) return null;
  const select = ({ file }: { file: string }): string =>
    `SELECT person_source_value AS key, person_id AS id FROM ${parquet(store.path(file))} WHERE key IS NOT NULL`;
  return named.map((side) => `(${side.map(select).join(" UNION ALL ")})`);
}

/** A warning, if some outputs give a published person_id to another patient. */
export async function findMovedPeople(
  engine: Engine,
  published: Manifest | null,
  outputs: StepOutput[],
): Promise<Problem | null> {
  const { db } = engine.context;
  const [before, after] = (published && peopleOf(engine, [published.outputs, outputs])) ?? [];
  if (!before || !after) return null;
  // An id may have several keys. It is still the same person's if any of them stays.
  const counts = await db
    .one<{ moved: number; total: number }>(`
      SELECT count(DISTINCT id) FILTER (id IN (SELECT id FROM ${after}) AND id NOT IN (SELECT id FROM (FROM ${before} INTERSECT FROM ${after}))) AS moved,
        count(DISTINCT id) AS total FROM ${before}`)
    // The earlier rows may have been deleted from the store, which a full run mends.
    .catch(() => db.signal?.throwIfAborted());
  if (!counts?.moved) return null;
  const isStable = hasStableIds(outputs, "person");
  // Between two stable runs of one register, only the index key can have changed.
  const revisions = [published?.outputs ?? [], outputs].map((side) => partsOf(side, "person")[0]?.idRevision);
  if (isStable && revisions[0] === revisions[1]) return null;
  return {
    code: PERSON_IDS_MOVED,
    message: `This run gives ${formatCount(counts.moved)} of the ${formatCount(counts.total)} published person_ids to other patients. Saved cohorts and lists of ids now point at other people.`,
    remedy: isStable
      ? "They will not move again. 'warren restore' puts the earlier CDM back."
      : "Add 'stable_id' to the map of person, and ids stay with their patients. To keep the earlier ids, run it first on the earlier source.",
    warning: true,
  };
}
