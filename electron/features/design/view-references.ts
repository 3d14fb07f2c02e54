import { isPair, isScalar, visit } from "yaml";
import { asMap, asTexts, isSame, parseYaml, type Yaml } from "../../../shared/yaml/data.ts";
import { flowText } from "../../../shared/yaml/render.ts";
import { splice } from "../../../shared/yaml/splice.ts";

/** The keys under these are the user's own names, so a `from` there is no input. */
const OWN_NAMES = ["columns", "values", "on", "use", "expressions"];
/** Under these keys, every key is a user's name, even one such as `from`. */
const NAMED = ["with", "blocks", "inputs"];

/** Whether the value under these keys names an input: a `from`, or an entry of a SQL view's `inputs`. */
const isInput = (keys: string[]): boolean =>
  (keys.length === 2 && keys[0] === "inputs") ||
  (keys.at(-1) === "from" &&
    !keys.some((key, depth) => OWN_NAMES.includes(key) && !NAMED.includes(keys[depth - 1] ?? "")));

/** A file's content with every input that names one view naming another. */
function withView(data: Yaml, from: string, to: string, keys: string[] = []): Yaml {
  const isList = Array.isArray(data) && data.every((item) => typeof item === "string");
  if (typeof data === "string" || isList)
    return isInput(keys) && asTexts(data).join(", ") === from ? (isList ? [to] : to) : data;
  if (Array.isArray(data)) return data.map((item) => withView(item, from, to, keys));
  return Object.fromEntries(
    Object.entries(asMap(data)).map(([key, value]) => [key, withView(value, from, to, [...keys, key])]),
  );
}

/**
 * A step, view or macro file that reads the view `to` wherever it read `from`, or null if that cannot be written
 * safely. Only the names are replaced, so anchors stay shared.
 */
export function renameViewIn(text: string, from: string, to: string): string | null {
  const parsed = parseYaml(text);
  if (!parsed) return text.includes(from) ? null : text;
  const expected = withView(parsed.data, from, to);
  if (isSame(expected, parsed.data)) return text;
  const ranges: [number, number][] = [];
  visit(parsed.document, {
    Scalar(role, node, ancestors) {
      const keys = ancestors.filter(isPair).map(({ key }) => (isScalar(key) ? String(key.value) : ""));
      if (role !== "key" && isInput(keys) && node.value === from && node.range)
        ranges.push([node.range[0], node.range[1]]);
    },
  });
  const result = ranges.reduceRight((edited, [start, end]) => splice(edited, start, end, flowText(to)), text);
  return isSame(parseYaml(result)?.data, expected) ? result : null;
}
