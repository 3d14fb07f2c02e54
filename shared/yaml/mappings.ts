import { asMap, isYamlMap, type Path, valueAt, type Yaml, type YamlMap } from "./data.ts";

/** A step's map or a view's part, as its file has it. */
export type Mapping = { path: Path; keys: YamlMap };

export const isStepFile = (file: string): boolean => file.startsWith("steps/");

export function mappingsOf(file: string, data: Yaml): Mapping[] {
  const key = isStepFile(file) ? "maps" : "union";
  const list = valueAt(data, [key]);
  if (Array.isArray(list)) return list.map((keys, index) => ({ path: [key, index], keys: asMap(keys) }));
  if (isYamlMap(list)) return [{ path: [key], keys: list }];
  return isStepFile(file) || !isYamlMap(data) ? [] : [{ path: [], keys: data }];
}

/** The key for a lower-case name. Names are matched without regard to case, so the file may write it otherwise. */
export function ownKey(map: Yaml | undefined, name: string): string {
  return Object.keys(asMap(map)).find((key) => key.toLowerCase() === name) ?? name;
}
