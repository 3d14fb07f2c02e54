import { type Document, parseDocument } from "yaml";

/** A file's content as the loader sees it: every scalar is text, and aliases and merges are spelt out. */
export type Yaml = string | Yaml[] | YamlMap;
export type YamlMap = { [key: string]: Yaml };
export type Path = (string | number)[];

export type Parsed = { document: Document; data: Yaml };

const MOST_ALIASED = 10_000;
let last: { text: string; parsed: Parsed | null } | undefined;

function parse(text: string): Parsed | null {
  try {
    const document = parseDocument(text, {
      schema: "failsafe",
      merge: true,
      keepSourceTokens: true,
      logLevel: "error",
    });
    if (document.errors.length > 0) return null;
    // Through JSON, which refuses an alias that stands inside its own anchor.
    const json = JSON.stringify(document.toJS({ maxAliasCount: MOST_ALIASED }), (_, value) => value ?? "");
    return { document, data: JSON.parse(json) };
  } catch {
    return null;
  }
}

/** Null when the text is not valid YAML. The loader says why. */
export function parseYaml(text: string): Parsed | null {
  if (last?.text !== text) last = { text, parsed: parse(text) };
  return last.parsed;
}

/** The text is not valid YAML, or a change could not be written without altering something else. */
export class UneditableError extends Error {}

export function parsedForEdit(text: string): Parsed {
  const result = parseYaml(text);
  if (!result) throw new UneditableError();
  return result;
}

export const isYamlMap = (value: Yaml | undefined): value is YamlMap =>
  typeof value === "object" && !Array.isArray(value);

export const asMap = (value: Yaml | undefined): YamlMap => (isYamlMap(value) ? value : {});

export const asText = (value: Yaml | undefined): string => (typeof value === "string" ? value : "");

/** A lone value is a list of one. */
export const asTexts = (value: Yaml | undefined): string[] =>
  [value ?? []].flat().map(asText).filter(Boolean);

export function valueAt(data: Yaml | undefined, path: Path): Yaml | undefined {
  return path.reduce<Yaml | undefined>(
    (value, key) =>
      typeof value === "object" && Object.hasOwn(value, key) ? (value as YamlMap)[key] : undefined,
    data,
  );
}

/** A copy with the value at `path` set or, given undefined, removed. */
export function withValue(
  data: Yaml | undefined,
  [key, ...rest]: Path,
  value: Yaml | undefined,
): Yaml | undefined {
  if (key === undefined) return value;
  const child = withValue(valueAt(data, [key]), rest, value);
  if (typeof key === "number")
    return (Array.isArray(data) ? data : []).toSpliced(key, 1, ...(child === undefined ? [] : [child]));
  const entries = Object.entries({ ...asMap(data), [key]: child });
  return Object.fromEntries(entries.filter(([, kept]) => kept !== undefined)) as YamlMap;
}

export function isSame(a: Yaml | undefined, b: Yaml | undefined): boolean {
  if (typeof a !== "object" || typeof b !== "object") return a === b;
  const keys = Object.keys(a);
  return (
    Array.isArray(a) === Array.isArray(b) &&
    keys.length === Object.keys(b).length &&
    keys.every((key) => isSame(valueAt(a, [key]), valueAt(b, [key])))
  );
}
