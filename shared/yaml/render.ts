import { Document, isCollection, isPair, isScalar, visit } from "yaml";
import type { Yaml } from "./data.ts";

/** These grow entry by entry, so each entry gets a line. */
const LISTED = new Set(["maps", "union", "columns", "with", "values", "todo"]);
const LONGEST_FLOW = 80;
const STYLE = { lineWidth: 0, doubleQuotedAsJSON: true, singleQuote: false };

function documentOf(value: Yaml): Document {
  const document = new Document(value, { schema: "failsafe", aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, node) {
      // Unquoted, this text would read as an empty value.
      if (node.value === "") node.type = "QUOTE_DOUBLE";
    },
  });
  return document;
}

/** On one line, as it may stand between brackets. */
export function flowText(value: Yaml): string {
  const document = documentOf([value]);
  visit(document, {
    Scalar(_, node) {
      if (/[\n\r]/.test(String(node.value))) node.type = "QUOTE_DOUBLE";
    },
  });
  return document
    .toString({ ...STYLE, collectionStyle: "flow" })
    .trim()
    .slice(2, -2);
}

const holdsListed = (value: unknown): boolean =>
  typeof value === "object" &&
  value !== null &&
  Object.entries(value).some(
    ([key, child]) => (LISTED.has(key) && typeof child === "object") || holdsListed(child),
  );

/** As the lines of a block, with short directives between braces. */
export function blockLines(value: Yaml): string[] {
  const document = documentOf(value);
  visit(document, {
    Pair(_, pair) {
      if (
        !isPair(pair) ||
        !isCollection(pair.value) ||
        (isScalar(pair.key) && LISTED.has(String(pair.key.value)))
      )
        return;
      const data = pair.value.toJSON() as Yaml;
      const flow = flowText(data);
      pair.value.flow = !holdsListed(data) && flow.length <= LONGEST_FLOW && !flow.includes("\\n");
    },
  });
  return document.toString(STYLE).replace(/\n$/, "").split("\n");
}
