import FAMILIES from "../../../resources/quality/families.json" with { type: "json" };
import UNITS from "../../../resources/quality/units.json" with { type: "json" };
import type { CdmDefinition } from "../../../shared/model/cdm.ts";
import { type Check, join, rulesFor, value } from "./check.ts";
import { fieldChecks } from "./field-checks.ts";

const GENDERS: Record<string, number> = { male: 8507, female: 8532 };

function personCompleteness(table: string, percent: number): Check {
  const present = join("person_id", { kind: "people", table });
  return {
    name: "measurePersonCompleteness",
    table,
    field: null,
    description: `People with no row in ${table}.`,
    percent,
    probe: {
      table: "person",
      joins: [present],
      needs: ["person.person_id", `${table}.person_id`],
      violates: `${present.alias}.id IS NULL`,
    },
  };
}

function periodOverlap(): Check {
  const table = "observation_period";
  const overlap = join("person_id", { kind: "overlaps" });
  return {
    name: "measureObservationPeriodOverlap",
    table,
    field: null,
    description: "People with observation periods that overlap, or have no day between them.",
    percent: 0,
    probe: {
      table,
      joins: [overlap],
      needs: ["person_id", `${table}_start_date`, `${table}_end_date`].map((field) => `${table}.${field}`),
      distinct: "person_id",
      counted: `${value("person_id")} IS NOT NULL`,
      violates: `${overlap.alias}.id IS NOT NULL`,
    },
  };
}

function eraCompleteness(): Check {
  const era = join("person_id", { kind: "people", table: "condition_era" });
  return {
    name: "measureConditionEraCompleteness",
    table: "condition_era",
    field: null,
    description: "People with no condition era, of those who have a mapped condition.",
    percent: 0,
    probe: {
      table: "condition_occurrence",
      joins: [era],
      needs: [
        "condition_occurrence.person_id",
        "condition_occurrence.condition_concept_id",
        "condition_era.person_id",
      ],
      distinct: "person_id",
      counted: `${value("person_id")} IS NOT NULL AND ${value("condition_concept_id")} <> 0`,
      violates: `${era.alias}.id IS NULL`,
    },
  };
}

function unitChecks(): Check[] {
  const at = { table: "measurement", field: "measurement_concept_id" };
  const usual = join(at.field, { kind: "units" });
  const unit = value("unit_concept_id");
  return Object.entries(UNITS).map(([id, { name, units }]) => ({
    ...at,
    name: "plausibleUnitConceptIds",
    concept: { ids: [Number(id)], name },
    description:
      units.length > 0
        ? `Measurements of '${name}' whose unit concept is not one of ${units.join(", ")}.`
        : `Measurements of '${name}' that have a unit, though it takes none.`,
    percent: 5,
    probe: {
      table: at.table,
      joins: [usual],
      needs: ["measurement.unit_concept_id"],
      needsVocabulary: true,
      only: { field: at.field, value: Number(id) },
      counted: `${unit} IS DISTINCT FROM 0`,
      violates: `NOT list_contains(${usual.alias}.units, ${unit})`,
    },
  }));
}

function genderChecks(): Check[] {
  return FAMILIES.map(({ event, gender, ids }) => {
    const at = { table: `${event}_occurrence`, field: `${event}_concept_id` };
    const family = join(at.field, { kind: "family", ancestors: ids });
    const person = join("person_id", { kind: "keys", table: "person" });
    return {
      ...at,
      name: "plausibleGenderUseDescendants",
      concept: { ids, name: `${gender}-specific ${event}s` },
      description: `Rows of ${gender}-specific ${event}s whose person is not recorded as ${gender}.`,
      percent: 2,
      probe: {
        table: at.table,
        joins: [family, person],
        needs: [`${at.table}.person_id`, "person.person_id", "person.gender_concept_id"],
        needsVocabulary: true,
        counted: `${family.alias}.id IS NOT NULL`,
        violates: `${person.alias}.gender <> ${GENDERS[gender]}`,
      },
    };
  });
}

/** Every check of a CDM version, table by table. `today` sets the limit for dates in the future. */
export function listChecks(cdm: CdmDefinition, today: Date): Check[] {
  const special = [
    ...Object.entries(rulesFor(cdm.version).measurePersonCompleteness ?? {}).map(([table, [percent]]) =>
      personCompleteness(table, percent),
    ),
    periodOverlap(),
    eraCompleteness(),
    ...unitChecks(),
    ...genderChecks(),
  ];
  return cdm.tables.flatMap((table): Check[] => [
    {
      name: "cdmTable",
      table: table.name,
      field: null,
      description: `The CDM has no ${table.name} table.`,
      percent: 0,
    },
    ...table.fields.flatMap((field) => fieldChecks({ cdm, table, field, today })),
    ...special.filter((check) => check.table === table.name),
  ]);
}
