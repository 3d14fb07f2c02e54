// The grammar of warren.yaml. electron/inputs/project/project-file.ts puts its values in the model.

import { CDM_KEYS } from "./cdm.ts";
import { PRIVACY } from "./privacy.ts";
import { entriesOf, form, named, optional, required, scalarOr } from "./rule.ts";
import { CONNECTION_KEYS, SETTING_KEYS, SOURCE, SOURCE_DATABASE } from "./sources.ts";
import { ENGINE_KEYS } from "./spark.ts";
import { choice, converted, flag, matching, text, textOrBlank, wholeNumber } from "./values.ts";

const FORMAT = 1;

export const formatNumber = converted(wholeNumber("a number"), (format, node) => {
  if (format <= FORMAT) return format;
  throw node.fault(
    `This project has format ${format}, and this Warren reads format ${FORMAT}. Update Warren.`,
  );
});

const timeZone = converted(matching(/^[A-Za-z][\w/+-]*$/, "a name such as Europe/Helsinki"), (name, node) => {
  try {
    return new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions().timeZone;
  } catch {
    throw node.fault(`'${name}' is not a time zone. Use a name such as Europe/Helsinki.`);
  }
});

const date = converted(matching(/^\d{4}-\d\d-\d\d$/, "a date such as 2025-01-31"), (day, node) => {
  // JavaScript rolls 30 February over into March, so the day must come back unchanged.
  if (new Date(day).toJSON()?.startsWith(day)) return day;
  throw node.fault(`'${day}' is not a day of the calendar.`);
});

const publishIf = named(
  "publishIf",
  form({ checks: required(choice("fatal"), "The severity of the checks that must pass.") }),
);

export const LOCAL_VOCABULARY = named(
  "localVocabulary",
  scalarOr(
    text,
    form({
      folder: required(text, "The folder of local concepts, relative to this file."),
      add_to_ids: optional(
        entriesOf(wholeNumber("a whole number up to 147483647", 1, 147_483_647)),
        "By file name, a number to add to the ids that the file defines, where they clash with another file's.",
      ),
    }),
  ),
);

const local_vocabulary = optional(
  LOCAL_VOCABULARY,
  "A folder of the site's own concepts, with ids from 2 billion.",
);

/** These keys apply only with `backend: postgres`. */
export const POSTGRES_KEYS = {
  schema: optional(text, "The PostgreSQL schema."),
  load_vocabulary: optional(flag, "Also loads the vocabulary's tables into PostgreSQL."),
  ...CONNECTION_KEYS,
};

export const ENVIRONMENT = form(
  {
    source: required(text, "The folder of source files, relative to this file."),
    databases: optional(
      entriesOf(named("sourceDatabase", SOURCE_DATABASE)),
      "The databases that sources are read from, by a name of your choice.",
    ),
    vocabulary: optional(text, "An Athena download, folder or zip."),
    local_vocabulary,
    time_zone: optional(
      timeZone,
      "The zone that times with an offset are converted to, such as Europe/Helsinki. Without it they stay as written.",
    ),
    extract_date: optional(
      date,
      "The day that the source was extracted. No observation period ends after it. The default is the latest start of any event.",
    ),
    params: optional(entriesOf(textOrBlank), "Params that replace the project's in this environment."),
    publish_if: optional(publishIf, "Checks the staged CDM, and keeps the old one if it fails."),
    privacy: optional(PRIVACY, "Pseudonyms, shifted dates and people to leave out, for every table."),
    backend: optional(choice("csv", "parquet", "postgres"), "Where the CDM goes; the default is csv."),
    ...ENGINE_KEYS,
    ...POSTGRES_KEYS,
    ...SETTING_KEYS,
  },
  { anyOf: [{ properties: { backend: { enum: ["csv", "parquet"] } } }, { required: ["schema"] }] },
);

const threshold = named("threshold", matching(/^(\d+|\d*\.?\d+\s*%)$/, "a count or a share"));

/** The quality checks read these values themselves, because only they know the checks' names and scopes. */
const checks = {
  ...entriesOf(scalarOr(threshold, entriesOf(threshold))),
  read: (node: { plain(): unknown }) => node.plain() ?? undefined,
};

export const PROJECT = form({
  format: required(formatNumber, "The version of this file's format."),
  name: required(text, "The project's name."),
  ...CDM_KEYS,
  environments: required(entriesOf(named("environment", ENVIRONMENT)), "The first is the default."),
  data: optional(
    text,
    "The folder for the CDM, the history and the caches, if it is not data/ in the project.",
  ),
  publish_if: optional(
    publishIf,
    "Checks the staged CDM in every environment, and keeps the old one if it fails.",
  ),
  local_vocabulary,
  params: optional(entriesOf(textOrBlank), "Text that expressions read with param('name')."),
  sources: optional(
    entriesOf(named("source", SOURCE)),
    "What cannot be worked out from a file, by its name or glob, and the sources that lie in a database.",
  ),
  checks: optional(
    checks,
    "The violations that each quality check allows: a count or a share, for all or by table or field.",
  ),
});
