// A concept's domain picks its table, and a row of any unknown domain would become an observation.
import { DOMAIN_TABLES } from "../../../../shared/model/by-domain.ts";
import type { Database } from "../../../platform/database.ts";
import { didYouMean } from "../../../platform/near-match.ts";
import { literal } from "../../../platform/sql.ts";
import { vocabularyError } from "../files.ts";
import { DEFINITION, type Definition, described } from "./clashes.ts";

/** `complete` is false for a download without its table of domains. */
export type Domains = { names: string[]; complete: boolean };

export async function knownDomains(db: Database, athena: string, local: string): Promise<Domains> {
  const listed = await db.all<{ name: string; own: boolean }>(
    `SELECT domain_id AS name, false AS own FROM ${athena} UNION ALL SELECT domain_id, true FROM ${local} ORDER BY own, name`,
  );
  return {
    names: [...new Set([...Object.keys(DOMAIN_TABLES), ...listed.map(({ name }) => name)])],
    complete: listed.some(({ own }) => !own),
  };
}

export const inKnownCase = (domain: string, { names }: Domains): string =>
  `CASE lower(${domain}) ${names.map((name) => `WHEN lower(${literal(name)}) THEN ${literal(name)}`).join(" ")} ELSE ${domain} END`;

/** Only a standard concept can be a row's. `defined` has a row for each place where a concept is defined. */
export async function refuseUnknownDomains(db: Database, defined: string, domains: Domains): Promise<void> {
  if (!domains.complete) return;
  const [unknown] = await db.all<Definition & { domain: string }>(`
    SELECT unnest(${DEFINITION}), domain_id AS domain FROM ${defined}
    WHERE standard_concept = 'S' AND domain_id NOT IN (${domains.names.map(literal)}) ORDER BY file, line, concept_id LIMIT 1`);
  if (!unknown) return;
  throw vocabularyError(
    `The local concept ${described(unknown)} has the domain '${unknown.domain}', which the vocabulary lacks.${didYouMean(unknown.domain, domains.names)}`,
    "Correct it, or list it in a DOMAIN.csv beside the local concepts.",
  );
}
