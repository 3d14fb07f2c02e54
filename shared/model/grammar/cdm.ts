// The keys of warren.yaml that define the project's CDM. electron/inputs/project/cdm.ts puts them in the model.
import { entriesOf, form, named, optional, required, scalarOr } from "./rule.ts";
import { choice, flag, reference, text, wholeNumber } from "./values.ts";

const type = choice("integer", "float", "date", "datetime", "text");

const field = form({
  type: required(type, "The type of the field's values."),
  length: optional(
    wholeNumber("a number of characters"),
    "The most characters of a text field; the default is no limit.",
  ),
  required: optional(flag, "Every row must have a value."),
  references: optional(reference, "The table whose ids the field holds, if its name does not say."),
  domain: optional(text, "The domain that a concept field's concepts belong to."),
  description: optional(text, "What the field holds."),
});

const fields = entriesOf(scalarOr(type, named("field", field)), { ignoreCase: true });

export const CDM_KEYS = {
  cdm: required(choice("5.4", "5.3"), "The version of the OMOP CDM."),
  ids: optional(
    choice("integer", "bigint"),
    "The type of rows' ids: integer (32 bits, the default) or bigint (64 bits).",
  ),
  extensions: optional(
    entriesOf(fields, { ignoreCase: true }),
    "Extra fields, by table. A table that the CDM lacks is added.",
  ),
};
