import { isAbsolute, resolve } from "node:path";
import type { Environment, Project, ReadSettings, Spelling } from "../../../shared/model/project.ts";
import type { YamlNode } from "./yaml-node.ts";

export const PROJECT_FILE = "warren.yaml";
const FORMAT = 1;

export const SETTING_KEYS = ["encoding", "delimiter", "header_line", "date_order", "decimal"] as const;

type SettingNodes = Partial<Record<(typeof SETTING_KEYS)[number], YamlNode>>;

export type ProjectFile = Pick<Project, "name" | "cdm" | "environments" | "params" | "checks"> & {
  /** By lower-case file name or glob. */
  sources: Map<string, ReadSettings>;
};

/** A name that is safe as a file name on every platform. */
export function readName(node: YamlNode, name = node.text()): string {
  const reserved = /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i.test(name);
  if (reserved || !/^[\p{L}\p{N}]([\p{L}\p{N}_.-]{0,78}[\p{L}\p{N}_])?$/u.test(name)) {
    throw node.fault(`'${name}' cannot be a name. Use up to 80 letters, digits, '-' and '_'.`);
  }
  return name;
}

/** A path that stays inside the folder that it is relative to. */
export function readInnerPath(node: YamlNode, folder: string): string {
  const path = node
    .text()
    .replaceAll("\\", "/")
    .replace(/^(\.\/)+/, "");
  if (isAbsolute(path) || /^[a-z][a-z0-9+.-]*:/i.test(path) || path.split("/").includes("..")) {
    throw node.fault(`'${path}' is outside ${folder}, so a step cannot read it.`, "path_outside");
  }
  return path;
}

function stated<T extends object>(values: T): T {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined)) as T;
}

function readSpelling(nodes: SettingNodes): Spelling {
  return stated({
    dateOrder: nodes.date_order?.oneOf(["dmy", "mdy"]),
    decimal: nodes.decimal?.oneOf(["point", "comma"]),
  });
}

export function readSettings(nodes: SettingNodes): ReadSettings {
  return stated({
    ...readSpelling(nodes),
    encoding: nodes.encoding?.text().toLowerCase(),
    delimiter: nodes.delimiter
      ?.matching(/^([^"\r\n]|tab|\\t)$/, "one character, or tab")
      .replace(/^(tab|\\t)$/, "\t"),
    headerLine: nodes.header_line && Number(nodes.header_line.matching(/^[1-9]\d{0,5}$/, "a line number")),
  });
}

function readSourceSettings(node: YamlNode): ReadSettings {
  const nodes = node.fields([], [...SETTING_KEYS, "columns"]);
  const columns = [...(nodes.columns?.entries() ?? [])].map(([name, column]) => [
    name.toLowerCase(),
    readSpelling(column.fields([], ["date_order", "decimal"])),
  ]);
  return { ...readSettings(nodes), ...(columns.length > 0 && { columns: Object.fromEntries(columns) }) };
}

function readTimeZone(node: YamlNode): string {
  const timeZone = node.matching(/^[A-Za-z][\w/+-]*$/, "a name such as Europe/Helsinki");
  try {
    return new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
  } catch {
    throw node.fault(`'${timeZone}' is not a time zone. Use a name such as Europe/Helsinki.`);
  }
}

function readEnvironment(folder: string, name: string, node: YamlNode): Environment {
  const nodes = node.fields(
    ["source"],
    ["vocabulary", "time_zone", "backend", "schema", "load_vocabulary", ...SETTING_KEYS],
  );
  const common = {
    name: readName(node, name),
    source: resolve(folder, nodes.source.text()),
    vocabulary: nodes.vocabulary ? resolve(folder, nodes.vocabulary.text()) : null,
    timeZone: nodes.time_zone ? readTimeZone(nodes.time_zone) : "UTC",
    settings: readSettings(nodes),
  };
  if (nodes.backend?.oneOf(["csv", "postgres"]) !== "postgres") {
    const stray = nodes.schema ?? nodes.load_vocabulary;
    if (stray) throw stray.fault("This applies only with 'backend: postgres'.");
    return { ...common, backend: "csv" };
  }
  if (!nodes.schema) throw node.fault("A postgres environment needs a 'schema'.");
  const loadVocabulary = nodes.load_vocabulary?.flag() ?? false;
  return { ...common, backend: "postgres", schema: nodes.schema.text(), loadVocabulary };
}

export function readProjectFile(folder: string, root: YamlNode): ProjectFile {
  const format = root.entries().get("format");
  if (format && Number(format.matching(/^[1-9]\d*$/, "a number")) > FORMAT) {
    throw format.fault(
      `This project has format ${format.text()}, and this Warren reads format ${FORMAT}. Update Warren.`,
    );
  }
  const nodes = root.fields(["format", "name", "cdm", "environments"], ["params", "sources", "checks"]);
  const environments = [...nodes.environments.entries()].map(([name, node]) =>
    readEnvironment(folder, name, node),
  );
  if (environments.length === 0) throw nodes.environments.fault("At least one environment is needed.");
  if (new Set(environments.map(({ name }) => name.toLowerCase())).size < environments.length) {
    throw nodes.environments.fault("Two environments differ only in letter case, and would share a folder.");
  }
  const params = [...(nodes.params?.entries() ?? [])].filter(([, node]) => !node.isBlank);
  const sources = [...(nodes.sources?.entries() ?? [])];
  return {
    name: nodes.name.text(),
    cdm: nodes.cdm.oneOf(["5.4", "5.3"]),
    environments,
    params: Object.fromEntries(params.map(([name, node]) => [name, node.text()])),
    checks: nodes.checks?.plain() ?? undefined,
    sources: new Map(sources.map(([name, node]) => [name.toLowerCase(), readSourceSettings(node)])),
  };
}
