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

/** Who each person is, before and after, as two relations of (key, id). */
type People = [before: string, after: string];

/** The ways to tell people apart: by index map, and by source value. There is none if nothing moved or nothing tells. */
function peopleOf({ store }: Engine, sides: StepOutput[][]): People[] {
  const [indexes, parts] = [
    sides.map((side) => indexesOf(side, "person")),
    sides.map((side) => partsOf(side, "person")),
  ];
  const isIndexed = indexes.every((files) => files.length > 0);
  if (new Set((isIndexed ? indexes : parts).map(contentOf)).size === 1) return [];
  const named = parts.map((side) => side.filter(({ columns }) => columns.includes("person_source_value")));
  // Another privacy policy gives the same people other source values.
  const policies = new Set(sides.map((side) => side[0]?.madeFrom.privacy));
  const isNamed = named.every((side) => side.length > 0) && policies.size === 1;
  const select = ({ file }: { file: string }): string =>
    `SELECT person_source_value AS key, person_id AS id FROM ${parquet(store.path(file))} WHERE key IS NOT NULL`;
  return [
    isIndexed && indexes.map((files) => `(SELECT key, id FROM ${store.index(files)})`),
    isNamed && named.map((side) => `(${side.map(select).join(" UNION ALL ")})`),
  ].filter(Boolean) as People[];
}

/** An id may have several keys, and is still the same person's if any of them stays. */
const movedQuery = ([before, after]: People, knownKeysOnly: boolean): string => `
  SELECT count(DISTINCT id) FILTER (
      id IN (SELECT id FROM ${after}${knownKeysOnly ? ` SEMI JOIN ${before} USING (key)` : ""})
      AND id NOT IN (SELECT id FROM (FROM ${before} INTERSECT FROM ${after}))) AS moved,
    count(DISTINCT id) AS total FROM ${before}`;

/** A warning, if some outputs give a published person_id to another patient. */
export async function findMovedPeople(
  engine: Engine,
  published: Manifest | null,
  outputs: StepOutput[],
): Promise<Problem | null> {
  const { db } = engine.context;
  if (!published) return null;
  const isStable = hasStableIds(outputs, "person");
  const revisions = [published.outputs, outputs].map((side) => partsOf(side, "person")[0]?.idRevision);
  // Under one register, ids move only if `stable_id` was edited. A corrected key or an edited index key is no move.
  const sameRegister = isStable && revisions[0] === revisions[1];
  const [first, second] = peopleOf(engine, [published.outputs, outputs]);
  const countMoved = (people: People) =>
    db
      .one<{ moved: number; total: number }>(movedQuery(people, sameRegister))
      // The earlier rows may have been deleted from the store, which a full run mends.
      .catch(() => db.signal?.throwIfAborted());
  const counts = first && (await countMoved(first));
  if (!counts?.moved) return null;
  if (sameRegister && second && !(await countMoved(second))?.moved) return null;
  return {
    code: PERSON_IDS_MOVED,
    message: `This run gives ${formatCount(counts.moved)} of the ${formatCount(counts.total)} published person_ids to other patients. Saved cohorts and lists of ids now point at other people.`,
    remedy: isStable
      ? "They will not move again. 'warren restore' puts the earlier CDM back."
      : "Add 'stable_id' to the map of person, and ids stay with their patients. To keep the earlier ids, run it first on the earlier source.",
    warning: true,
  };
}
