// Decides which source columns identify people or their records. A count cannot: one patient's id fills hundreds of rows.
import type { Project } from "../../../shared/model/project.ts";
import type { ColumnProfile, SourceProfile } from "../../inputs/sources/profile.ts";
import type { ColumnSources, SourceColumn } from "../lineage/column-sources.ts";

/** A `person` column tells whose a row is. An `other` one identifies something else, such as a visit, a name or an address. */
export type Identifier = "person" | "other";

const PERSON_NAME =
  /^((patient|pat|pt|person|u?subj(ect)?|member|client|participant)_?(id|key|no|nr|num|number|ref)?|[ep]id|mrn|(nhs|hospital)_?(no|number))$/;
const OTHER_NAME = new RegExp(
  [
    "(^|_)(id|uuid|guid|mrn|ssn|passport|drivers|licen[cs]e|udi|npi|dob|phone|mobile|fax|e_?mail)(_(no|nr|num|number))?$",
    "(^|_)(address|addr|street|zip|zipcode|postcode|postal|lat|lon|latitude|longitude|birth_?date)(_|\\d|$)",
    "^(first|last|middle|maiden|given|family|fore|sur|full|patient|provider|doctor|physician|owner)?_?(name)?$",
    "^(encounter|csn|visit|admission|account|claim|case|order|accession)_?(id|key|no|nr|num|number)?$",
    "(patient|person|member|provider|owner)id$",
  ].join("|"),
);
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** Fields that hold a person's or a record's own key in the source, or an address. */
const IDENTIFYING_FIELD =
  /^((person|provider|location)_source_value|provider_name|npi|dea|address_\d|zip|latitude|longitude|birth_datetime|note_text)$/;

const keyOf = ({ source, column }: SourceColumn): string => JSON.stringify([source, column]);

/** The source columns that the mappings use as keys, or put in identifying fields. */
function mappedIdentifiers({ steps }: Project, trace: ColumnSources): Map<string, Identifier> {
  const found = new Map<string, Identifier>();
  for (const map of steps.flatMap(({ maps }) => maps)) {
    const uses: [piece: unknown, isPerson: boolean][] = [
      [map.table === "person" && map.stableKey, true],
      [map.indexKey, map.table === "person"],
      ...map.joins
        .filter((join) => join.kind === "lookup")
        .map(({ key, table }): [unknown, boolean] => [key, table === "person"]),
      ...map.columns
        .filter(({ name }) => IDENTIFYING_FIELD.test(name) || /^person(_id)?$/.test(name))
        .map((column): [unknown, boolean] => [column, column.name.startsWith("person")]),
    ];
    for (const [piece, isPerson] of uses) {
      for (const columns of Map.groupBy(trace.of(map, piece), ({ source }) => source).values()) {
        // A key made of several columns, such as a visit and a code, does not make each of them an identifier.
        const keys = isPerson || columns.length === 1 ? columns.map(keyOf) : [];
        for (const key of keys)
          if (found.get(key) !== "person") found.set(key, isPerson ? "person" : "other");
      }
    }
  }
  return found;
}

function byNameOrForm({ name, frequent }: ColumnProfile): Identifier | undefined {
  const words = name.replace(/[^\p{L}\p{N}]+/gu, "_");
  const isProthrombinTime = words === "pt" && frequent.some(({ value }) => /^\d+[.,][1-9]/.test(value));
  if (PERSON_NAME.test(words) && !isProthrombinTime) return "person";
  return OTHER_NAME.test(words) || frequent.some(({ value }) => UUID.test(value)) ? "other" : undefined;
}

/** Makes a function that tells, from the mappings and from a column's name and values, whether it is an identifier. */
export function identifierFinder(
  project: Project,
  trace: ColumnSources,
): (source: string, column: ColumnProfile) => Identifier | undefined {
  const mapped = mappedIdentifiers(project, trace);
  return (source, column) => {
    const kinds = [mapped.get(keyOf({ source, column: column.name })), byNameOrForm(column)];
    return kinds.includes("person") ? "person" : kinds.find(Boolean);
  };
}

/**
 * The column that seems to be a file's own key, if the file seems to list people or events. A dictionary of codes
 * has such a column too, but it has no dates, births or sexes.
 */
export function recordKey({ rows, columns }: SourceProfile): ColumnProfile | undefined {
  const listsRecords = columns.some(
    ({ type, name }) => type === "date" || /birth|born|^([dy]ob|sex|gender)$/.test(name),
  );
  return listsRecords
    ? columns.find(({ distinct, type }) => distinct === rows && rows > 1 && type !== "date")
    : undefined;
}
