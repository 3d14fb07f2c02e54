import { isPair, isScalar, visit } from "yaml";
import { asMap, asTexts, isSame, parseYaml, type Yaml } from "../../../shared/yaml/data.ts";
import { flowText } from "../../../shared/yaml/render.ts";
import { splice } from "../../../shared/yaml/splice.ts";

/** The keys under these are the user's own names, so a `from` there is no input. */
const OWN_NAMES = ["columns", "values", "on"];

/** A file's content with every `from` that names one view naming another. */
function withView(data: Yaml, from: string, to: string): Yaml {
  if (typeof data === "string") return data;
  if (Array.isArray(data)) return data.map((item) => withView(item, from, to));
  const entries = Object.entries(asMap(data)).map(([key, value]) => {
    if (key === "from" && asTexts(value).join(", ") === from) return [key, Array.isArray(value) ? [to] : to];
    return [key, OWN_NAMES.includes(key) ? value : withView(value, from, to)];
  });
  return Object.fromEntries(entries);
}

/**
 * A step or view file that reads the view `to` wherever it read `from`, or null if that cannot be written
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
      const isInput =
        role !== "key" && keys.at(-1) === "from" && !keys.some((key) => OWN_NAMES.includes(key));
      if (isInput && node.value === from && node.range) ranges.push([node.range[0], node.range[1]]);
    },
  });
  const result = ranges.reduceRight((edited, [start, end]) => splice(edited, start, end, flowText(to)), text);
  return isSame(parseYaml(result)?.data, expected) ? result : null;
}
