import { z } from "zod";

/** For a string with a pattern, the first of these that fits. */
const STRINGS = ["1", "sample", "steps/labs.yaml", "sample.csv"];

function sample(schema, name, known) {
  if (Object.hasOwn(known, name)) return known[name];
  const [choice] = schema.anyOf ?? schema.oneOf ?? [];
  if (choice) return sample(choice, name, known);
  if (schema.enum || "const" in schema) return schema.enum?.[0] ?? schema.const;
  const fields = () =>
    (schema.required ?? []).map((key) => [key, sample(schema.properties[key], key, known)]);
  const number = () => Math.max(schema.minimum ?? 0, (schema.exclusiveMinimum ?? -1) + 1, 0);
  const makers = {
    object: () => Object.fromEntries(fields()),
    array: () => Array.from({ length: schema.minItems ?? 0 }, () => sample(schema.items, "", known)),
    string: () => STRINGS.find((text) => new RegExp(schema.pattern ?? "", "u").test(text)),
    boolean: () => false,
    integer: number,
    number,
  };
  return makers[schema.type]?.() ?? null;
}

/** The smallest input that a method's schema accepts, taking the values in `known` for fields of those names. */
export const sampleInput = (schema, known) =>
  sample(z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }), "", known);
