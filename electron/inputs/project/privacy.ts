// Reads a privacy policy, and works out what it adds to the steps' dependencies.
import { resolve } from "node:path";
import { tablesOf } from "../../../shared/model/by-domain.ts";
import type { CdmDefinition } from "../../../shared/model/cdm.ts";
import type { PRIVACY } from "../../../shared/model/grammar/privacy.ts";
import type { ValueOf } from "../../../shared/model/grammar/rule.ts";
import { ownerField } from "../../../shared/model/privacy.ts";
import type { MapStep, PrivacyPolicy, Project, Selection, TableMap } from "../../../shared/model/project.ts";
import { digestOf } from "../../platform/digest.ts";
import { didYouMean } from "../../platform/near-match.ts";
import { splitSheet } from "../sources/settings.ts";
import { invalid } from "./yaml-node.ts";

export function readPolicy(folder: string, keys: ValueOf<typeof PRIVACY>, cdm: CdmDefinition): PrivacyPolicy {
  const { at, secret_env, pseudonymize = false, shift_dates, exclude, keep = [] } = keys;
  if ((pseudonymize || shift_dates) && secret_env === undefined)
    throw invalid(
      at,
      "'pseudonymize' and 'shift_dates' need 'secret_env', the variable that holds the secret.",
    );
  const fields = cdm.tables.flatMap(({ fields }) =>
    fields.flatMap(({ table, name }) => [name, `${table}.${name}`]),
  );
  const unknown = keep.find(({ name }) => !fields.includes(name));
  if (unknown)
    throw invalid(unknown.at, `The CDM has no field '${unknown.name}'.${didYouMean(unknown.name, fields)}`);
  return {
    at,
    secretEnv: secret_env ?? null,
    secretVersion: keys.secret_version ?? 1,
    pseudonymize,
    shiftDates: shift_dates ?? null,
    exclude:
      exclude === undefined ? null : { name: exclude, path: resolve(folder, splitSheet(exclude).file) },
    exactKeys: keys.exact_keys ?? false,
    keep: [...new Set(keep.map(({ name }) => name))].sort(),
  };
}

/** A digest of the settings that decide the rows. The secret and the contents of the exclude file are recorded apart. */
export const policyDigest = ({ at, secretEnv, exclude, ...settings }: PrivacyPolicy): string =>
  digestOf([settings, exclude && splitSheet(exclude.name).sheet]);

/** Shifting and excluding go by person, so a step with people's rows depends on person's index map, even with no lookup. */
export function withPolicyLookups(step: MapStep, policy: PrivacyPolicy | null, cdm: CdmDefinition): MapStep {
  if (!policy?.shiftDates && !policy?.exclude) return step;
  const written = step.maps.flatMap(tablesOf);
  const read = step.maps.flatMap(({ reads = [] }) => reads);
  const refersToPeople = cdm.tables
    .filter(({ name }) => read.includes(name) || (name !== "person" && written.includes(name)))
    .some((table) => ownerField(table) || table.fields.some(({ references }) => references === "person"));
  if (!refersToPeople) return step;
  // A row of note_nlp takes the offset of its note's person.
  const readsNotes = policy.shiftDates && [...written, ...read].includes("note_nlp");
  return { ...step, policyReads: { indexes: ["person"], tables: readsNotes ? ["note"] : [] } };
}

/** The maps that look up locations, if `own` writes them. They decide which locations only excluded people use. */
export function locationUsers(
  { steps }: Project,
  policy: PrivacyPolicy | null,
  own: Selection[],
): TableMap[] {
  if (!policy?.exclude || !own.some((map) => "table" in map && map.table === "location")) return [];
  return steps
    .flatMap(({ maps }) => maps)
    .filter(({ joins }) => joins.some((join) => join.kind === "lookup" && join.table === "location"));
}
