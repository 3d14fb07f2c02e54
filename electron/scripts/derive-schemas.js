// Writes resources/schema from the grammar. Run it with `npm run schemas` after changing shared/model/grammar.
import { writeFileSync } from "node:fs";
import { jsonSchemas } from "../../shared/model/grammar/json-schema.ts";

/** JSON with one line for each key of the grammar, which keeps diffs short. */
function format(value, indent = "") {
  const inner = `${indent}  `;
  if (
    !value.properties &&
    !value.definitions &&
    !Object.values(value).some((child) => child?.description || child?.properties)
  )
    return JSON.stringify(value);
  if (Array.isArray(value) || typeof value.description === "string") return JSON.stringify(value);
  const lines = Object.entries(value).map(([key, child]) => `${inner}"${key}": ${format(child, inner)}`);
  return `{\n${lines.join(",\n")}\n${indent}}`;
}

for (const [name, schema] of Object.entries(jsonSchemas())) {
  writeFileSync(new URL(`../../resources/schema/${name}`, import.meta.url), `${format(schema)}\n`);
}
