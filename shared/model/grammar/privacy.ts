// The grammar of an environment's `privacy`. electron/inputs/project/privacy.ts puts its values in the model.
import { form, listOf, named, optional } from "./rule.ts";
import { converted, flag, reference, text, wholeNumber } from "./values.ts";

/** The error does not repeat the value, which may be the secret itself, written here by mistake. */
const variableName = converted(text, (name, node) => {
  if (/^[A-Za-z_]\w*$/.test(name)) return name;
  throw node.fault("'secret_env' must be the name of an environment variable, such as WARREN_SECRET.");
});

export const PRIVACY = named(
  "privacy",
  form({
    secret_env: optional(variableName, "The environment variable that holds the secret."),
    secret_version: optional(
      wholeNumber("a whole number"),
      "Raise it to change the secret on purpose, and with it every pseudonym and offset. The default is 1.",
    ),
    pseudonymize: optional(flag, "Replaces identifying source values with keyed digests."),
    shift_dates: optional(
      wholeNumber("a number of days from 1 to 3650", 1, 3650),
      "Moves each person's dates by one offset of up to this many days, either way.",
    ),
    exclude: optional(
      text,
      "A file, relative to this one, whose first column has the keys of people to leave out.",
    ),
    exact_keys: optional(
      flag,
      "The exclude file's first column is right as it is, though its keys nearly match others, as 007 and 7 do, or another column holds keys.",
    ),
    keep: optional(
      listOf(reference),
      "Fields to publish that the policy would remove or replace, as field or table.field.",
    ),
  }),
);
