// Matches the exclude list with the keys of people.

import { plural } from "../../../../shared/format.ts";
import { type Problem, ProblemError } from "../../../../shared/model/problem.ts";
import type { PrivacyPolicy } from "../../../../shared/model/project.ts";
import type { MapLedger } from "../../../../shared/model/run.ts";
import { type ExcludeList, readExcludeList } from "../../../inputs/privacy/exclude-list.ts";
import type { Database } from "../../../platform/database.ts";
import { indexesOf, lookupIndexesOf, type StepOutput } from "../../../state/store/output.ts";
import type { Engine } from "../engine.ts";
import { refuseLaterKeyColumn, refuseOtherIdentifier } from "./wrong-keys.ts";

/** Null if the policy excludes nobody. Each engine reads the file once. */
export async function excludeListOf({
  answers,
  context,
  resolver,
  environment,
}: Engine): Promise<ExcludeList | null> {
  const policy = environment.privacy;
  const file = policy?.exclude;
  if (!file) return null;
  return (await answers.of("exclude list", () =>
    readExcludeList(context, resolver, policy, file),
  )) as ExcludeList;
}

export const isListed = ({ keys, headings }: ExcludeList, key: string): string =>
  `coalesce(${key} IN (SELECT key FROM ${keys}) OR lower(${key}) IN (FROM ${headings}), false)`;

function loosely(key: string): string {
  const plain = `regexp_replace(lower(${key}), '\\.0+$|[^\\pL\\pN]', '', 'g')`;
  return `regexp_replace(${plain}, '^0+(.)', '\\1')`;
}

/**
 * Refuses a listed key that is nobody's, but would be somebody's but for letter case, punctuation, `.0` or leading zeros. `known` is a
 * relation of people's (key). The message gives no key, because the history keeps it.
 */
export async function refuseNearKeys(
  db: Database,
  policy: PrivacyPolicy,
  list: ExcludeList,
  known: string,
): Promise<void> {
  if (policy.exactKeys) return;
  const [near] = await db.all<{ line: number | null }>(`
    SELECT line FROM (
      SELECT key, line FROM ${list.keys} ANTI JOIN ${known} USING (key)
      UNION ALL SELECT key, NULL FROM ${list.headings} ANTI JOIN (SELECT lower(key) AS key FROM ${known}) USING (key)) AS listed
    JOIN (FROM ${known} AS person WHERE NOT ${isListed(list, "person.key")}) AS included
      ON ${loosely("listed.key")} = ${loosely("included.key")}
    ORDER BY line NULLS FIRST LIMIT 1`);
  if (!near) return;
  throw new ProblemError({
    code: "exclude_key_form",
    message: `The key ${near.line ? `on line ${near.line}` : "at the top"} of ${list.name} is no person's, but it differs from one only in letter case, punctuation, hidden characters, '.0' or leading zeros.`,
    remedy:
      "Write it as the source does. If such keys belong to different people, set 'exact_keys: true' under 'privacy'.",
    file: list.name,
    line: near.line ?? undefined,
  });
}

const personLedgers = (outputs: StepOutput[]): MapLedger[] =>
  outputs.flatMap(({ ledgers }) => ledgers).filter(({ to }) => to === "person");

/** A failed export leaves an empty file, which would publish everyone who opted out. */
export async function requireUsableList(engine: Engine): Promise<void> {
  const list = await excludeListOf(engine);
  if (!list?.isEmpty) return;
  throw new ProblemError({
    code: "exclude_unreadable",
    message: `${list.name} is empty, so anyone who opted out would be published.`,
    remedy: "Put the list back. If nobody is to be excluded, give the file a header and no rows.",
    file: list.name,
  });
}

/** Refuses a list that holds the wrong kind of key. One that merely matches nobody gives a warning, as its people may be gone. */
async function findIdleList(engine: Engine, outputs: StepOutput[]): Promise<Problem | null> {
  const list = await excludeListOf(engine);
  const ledgers = personLedgers(outputs);
  if (!list || ledgers.length === 0) return null;
  const excluded = ledgers.reduce((sum, ledger) => sum + (ledger.excluded ?? 0), 0);
  const published = engine.store.index(indexesOf(outputs, "person"));
  const isTrusted = engine.environment.privacy?.exactKeys;
  if (!isTrusted) await refuseLaterKeyColumn(engine, list, published, excluded);
  if (excluded > 0 || (await engine.context.db.all(`FROM ${list.keys} LIMIT 1`)).length === 0) return null;
  if (!isTrusted) await refuseOtherIdentifier(engine, list, published);
  return {
    code: "nobody_excluded",
    message: `No key in ${list.name} is that of a person in this extract, so nobody was excluded.`,
    remedy: "Check that its first column holds the keys that person's 'store_index_map' stores.",
    warning: true,
  };
}

/** A warning if people whom the published CDM excludes are back, as when a list of only the new opt-outs replaces the whole one. */
async function findReturningPeople(
  { context, store, options }: Engine,
  outputs: StepOutput[],
): Promise<Problem | null> {
  const before = lookupIndexesOf(options.published, "person").filter(({ excluded }) => excluded);
  if (before.length === 0) return null;
  const back = await context.db
    .one<{ people: number }>(
      `SELECT count(DISTINCT id) AS people FROM ${store.index(indexesOf(outputs, "person"))} WHERE key IN (SELECT key FROM ${store.index(before)})`,
    )
    // The earlier keys may have been deleted from the store, which a full run mends.
    .catch(() => context.db.signal?.throwIfAborted());
  if (!back?.people) return null;
  return {
    code: "excluded_people_return",
    message: `This run publishes ${plural(back.people, "person", "people")} whom the last one excluded.`,
    remedy:
      "The exclude file must list everyone who has opted out, not only the latest. If it lost some, put them back and run again.",
    warning: true,
  };
}

/** Checks a run's people against the exclude list before they are published. It throws, or gives warnings. */
export async function checkExclusions(engine: Engine, outputs: StepOutput[]): Promise<(Problem | null)[]> {
  return [await findIdleList(engine, outputs), await findReturningPeople(engine, outputs)];
}
