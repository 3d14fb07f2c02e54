// Puts the values of warren.yaml in the model. Its keys are declared in shared/model/grammar/project-file.ts.

import { resolve } from "node:path";
import { resolveCdm } from "../../../shared/model/cdm-definition.ts";
import {
  type ENVIRONMENT,
  formatNumber,
  type LOCAL_VOCABULARY,
  POSTGRES_KEYS,
  PROJECT,
} from "../../../shared/model/grammar/project-file.ts";
import type { Entry, ValueOf } from "../../../shared/model/grammar/rule.ts";
import { nameFault } from "../../../shared/model/grammar/values.ts";
import type { Environment, LocalVocabulary, Project } from "../../../shared/model/project.ts";
import { readCdmSettings } from "./cdm.ts";
import { resolveDataFolder } from "./data-setting.ts";
import { readPolicy } from "./privacy.ts";
import { readConnection, readSettings, readSourceDatabase, readSources } from "./source-settings.ts";
import { invalid, type YamlNode } from "./yaml-node.ts";

export type ProjectFile = Omit<Project, "folder" | "steps" | "views" | "problems">;

/** A param that is left blank counts as not given. */
const readParams = (entries: Entry<string | undefined>[] = []): Record<string, string> =>
  Object.fromEntries(entries.flatMap(({ name, value }) => (value === undefined ? [] : [[name, value]])));

function readLocalVocabulary(
  project: string,
  given?: ValueOf<typeof LOCAL_VOCABULARY>,
): LocalVocabulary | null {
  if (given === undefined) return null;
  const { folder, add_to_ids = [] } = typeof given === "string" ? { folder: given } : given;
  return {
    folder: resolve(project, folder),
    addToIds: Object.fromEntries(add_to_ids.map(({ name, value }) => [name, value])),
  };
}

/** For `engine: spark` without `partitions`. */
const SPARK_PARTITIONS = 16;

function readEngine({
  engine,
  spark,
  partitions,
  places,
  at,
}: ValueOf<typeof ENVIRONMENT>): Pick<Environment, "partitions" | "spark"> {
  if (engine !== "spark") {
    // With `engine: local` written out, the cluster's settings are only switched off.
    if (spark && !engine) throw invalid(places.spark ?? at, "This applies only with 'engine: spark'.");
    return { partitions: partitions ?? null, spark: null };
  }
  if (!spark) throw invalid(places.engine ?? at, "'engine: spark' needs 'spark', with its 'master'.");
  return {
    partitions: partitions ?? SPARK_PARTITIONS,
    spark: { master: spark.master, conf: spark.conf ?? {} },
  };
}

function readEnvironment(
  folder: string,
  { name, at, value: keys }: Entry<ValueOf<typeof ENVIRONMENT>>,
  project: ValueOf<typeof PROJECT>,
): Environment {
  const fault = nameFault(name);
  if (fault) throw invalid(at, fault);
  const common = {
    name,
    source: resolve(folder, keys.source),
    databases: Object.fromEntries(
      (keys.databases ?? []).map(({ name, value }) => [name, readSourceDatabase(value)]),
    ),
    vocabulary: keys.vocabulary === undefined ? null : resolve(folder, keys.vocabulary),
    localVocabulary: readLocalVocabulary(folder, keys.local_vocabulary ?? project.local_vocabulary),
    timeZone: keys.time_zone ?? null,
    extractDate: keys.extract_date ?? null,
    settings: readSettings(keys),
    params: readParams(keys.params),
    publishIf: keys.publish_if ?? project.publish_if ?? null,
    ...readEngine(keys),
    privacy: keys.privacy ? readPolicy(folder, keys.privacy, resolveCdm(readCdmSettings(project))) : null,
  };
  if (keys.backend !== "postgres") {
    const misplaced = Object.entries(keys.places).find(([key]) => key in POSTGRES_KEYS)?.[1];
    if (misplaced) throw invalid(misplaced, "This applies only with 'backend: postgres'.");
    return { ...common, backend: keys.backend ?? "csv" };
  }
  if (keys.schema === undefined) throw invalid(at, "A postgres environment needs a 'schema'.");
  return {
    ...common,
    backend: "postgres",
    schema: keys.schema,
    loadVocabulary: keys.load_vocabulary ?? false,
    connection: readConnection(keys),
  };
}

export function readProjectFile(folder: string, root: YamlNode): ProjectFile {
  // A newer format may have keys that this version would call unknown, so the format is checked first.
  const format = root.entries().get("format");
  if (format) formatNumber.read(format);
  const keys = PROJECT.read(root);
  const environments = keys.environments.map((entry) => readEnvironment(folder, entry, keys));
  if (environments.length === 0)
    throw invalid(keys.places.environments, "At least one environment is needed.");
  if (new Set(environments.map(({ name }) => name.toLowerCase())).size < environments.length) {
    throw invalid(
      keys.places.environments,
      "Two environments differ only in letter case, and would share a folder.",
    );
  }
  return {
    name: keys.name,
    cdm: keys.cdm,
    resolvedCdm: resolveCdm(readCdmSettings(keys)),
    environments,
    dataFolder: resolveDataFolder(folder, keys.data),
    params: readParams(keys.params),
    checks: keys.checks,
    ...readSources(keys.sources ?? [], environments),
  };
}
