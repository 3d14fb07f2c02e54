import { MACROS } from "./macros.ts";
import { PROJECT } from "./project-file.ts";
import type { Rule, Schema } from "./rule.ts";
import { STEP, VIEW } from "./step-file.ts";
import { TEST_FILE } from "./test-file.ts";

function jsonSchema(title: string, rule: Rule): Schema {
  const definitions = {};
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title,
    ...rule.schema(definitions),
    definitions,
  };
}

/** The content of resources/schema, by file name. `npm run schemas` writes it. */
export const jsonSchemas = (): Record<string, Schema> => ({
  "step.json": jsonSchema("Warren step", STEP),
  "test.json": jsonSchema("Warren test", TEST_FILE),
  "view.json": jsonSchema("Warren view", VIEW),
  "macros.json": jsonSchema("Warren macros", MACROS),
  "warren.json": jsonSchema("Warren project", PROJECT),
});
