import type { CdmDefinition, CdmField, CdmTable } from "../../../shared/model/cdm.ts";
import { isConceptField } from "../../../shared/model/cdm.ts";
import { cdmTable } from "../../../shared/model/cdm-definition.ts";
import { type CheckName, placeOf } from "../../../shared/model/check.ts";
import { literal } from "../../platform/sql.ts";
import { type Check, isFilled, isMistyped, join, type Probe, rulesFor, value } from "./check.ts";

type FieldContext = { cdm: CdmDefinition; table: CdmTable; field: CdmField; today: Date };
type Draft = Omit<Probe, "table"> & { description: string; percent?: number };
/** `against` comes from the rules in resources/quality. */
type CheckFactory = (context: FieldContext, against: string) => Draft | false;

const TYPE_WORDS = {
  integer: "a whole number",
  float: "a number",
  date: "a date",
  datetime: "a date and time",
};

const day = (field: string): string => `${value(field)}::DATE`;
const isPresent = (field: string): string => `${value(field)} IS NOT NULL`;

function emptiness({ field }: FieldContext): Draft {
  return {
    description: `Rows where ${field.name} is empty.`,
    violates: `NOT ${isFilled(field.name)}`,
    known: "empty",
    readsMistyped: true,
    countsEmpty: true,
  };
}

function foreignKey({ cdm, field }: FieldContext, target: string): Draft {
  const description = `Rows whose ${field.name} is not in the ${target} table.`;
  const inVocabulary = target === "concept" || target === "domain";
  const parent = join(field.name, inVocabulary ? { kind: `${target}s` } : { kind: "keys", table: target });
  return {
    description,
    joins: [parent],
    needs: inVocabulary ? [] : [`${target}.${cdmTable(cdm, target).primaryKey}`],
    needsVocabulary: inVocabulary,
    readsMistyped: true,
    violates: `${isFilled(field.name)} AND ${parent.alias}.id IS NULL`,
  };
}

/** Concept 0, and concepts that the vocabulary lacks, are reported by other checks. */
function conceptTrait(field: CdmField, fault: string, violates: (concept: string) => string): Draft {
  const concept = join(field.name, { kind: "concepts" });
  return {
    description: `Rows whose ${field.name} is a concept ${fault}.`,
    joins: [concept],
    needsVocabulary: true,
    violates: `${concept.alias}.id <> 0 AND ${violates(concept.alias)}`,
  };
}

function unmapped({ table, field }: FieldContext): Draft {
  // Where the concept is optional, a source value with no concept beside it is unmapped too.
  const stem = field.name.replace(/(_source)?_concept_id$/, "");
  const named = (suffix: string): CdmField | undefined =>
    table.fields.find(({ name }) => name === stem + suffix);
  const source = named("_concept_id")?.required ? undefined : named("_source_value");
  if (!source) {
    return {
      description: `Rows whose ${field.name} is 0, of those that have one.`,
      counted: isPresent(field.name),
      violates: `${value(field.name)} = 0`,
    };
  }
  return {
    description: `Rows whose ${field.name} is 0, or is empty though ${source.name} is not.`,
    counted: `(${isPresent(field.name)} OR ${isPresent(source.name)})`,
    violates: `(${value(field.name)} = 0 OR NOT ${isFilled(field.name)})`,
    countsEmpty: true,
  };
}

function beyond(side: "<" | ">"): CheckFactory {
  return ({ field, today }, limit) => {
    const moving: Record<string, string> = {
      tomorrow: new Date(today.getTime() + 86_400_000).toISOString().slice(0, 10),
      "next year": String(today.getUTCFullYear() + 1),
    };
    const bound = literal(moving[limit] ?? limit);
    const dated = field.type.startsWith("date");
    const words = dated ? { "<": "before", ">": "after" } : { "<": "below", ">": "above" };
    return {
      description: `Rows whose ${field.name} is ${words[side]} ${limit}.`,
      counted: isPresent(field.name),
      violates: dated
        ? `${day(field.name)} ${side} ${bound}`
        : `${value(field.name)} ${side} ${bound}::DOUBLE`,
    };
  };
}

/** These follow from the CDM's definition. The rules add the keys and domains that it leaves unsaid. */
const BY_DEFINITION: Partial<Record<CheckName, CheckFactory>> = {
  cdmDatatype: ({ field }) =>
    field.type !== "text" && {
      description: `Rows whose ${field.name} is not ${TYPE_WORDS[field.type]}.`,
      violates: isMistyped(field.name),
      known: "mistyped",
      readsMistyped: true,
    },
  isRequired: (context) => Boolean(context.field.required) && emptiness(context),
  isPrimaryKey: ({ table, field }) => {
    const same = join(field.name, { kind: "repeats", table: table.name });
    return (
      Boolean(field.primaryKey) && {
        description: `Rows that share their ${field.name} with another row.`,
        joins: [same],
        violates: `${same.alias}.id IS NOT NULL`,
      }
    );
  },
  isForeignKey: (context, against) => {
    const target = context.field.references ?? against;
    return Boolean(target) && foreignKey(context, target);
  },
  fkDomain: ({ field }, against) => {
    const domains = (field.domain ?? against).split(", ").filter(Boolean);
    return (
      domains.length > 0 &&
      conceptTrait(
        field,
        `outside the ${domains.join(" or ")} domain`,
        (concept) => `${concept}.domain NOT IN (${domains.map(literal)})`,
      )
    );
  },
  fkClass: ({ field, field: { conceptClass } }) =>
    conceptClass !== undefined &&
    conceptTrait(
      field,
      `outside the ${conceptClass} class`,
      (concept) => `${concept}.class <> ${literal(conceptClass)}`,
    ),
  measureValueCompleteness: (context) => ({
    ...emptiness(context),
    percent: context.field.required ? 0 : 100,
  }),
};

/** These apply only to the fields that the rules list. */
const BY_RULE: Partial<Record<CheckName, CheckFactory>> = {
  isStandardValidConcept: ({ field }) => ({
    ...conceptTrait(field, "that is not standard, or no longer valid", (concept) => `NOT ${concept}.sound`),
    counted: isPresent(field.name),
  }),
  standardConceptRecordCompleteness: unmapped,
  sourceConceptRecordCompleteness: unmapped,
  sourceValueCompleteness: ({ table, field }, concept) => ({
    description: `Different values of ${field.name} that have a row whose ${concept} is 0.`,
    needs: [`${table.name}.${concept}`],
    distinct: field.name,
    violates: `${value(concept)} = 0`,
  }),
  plausibleValueLow: beyond("<"),
  plausibleValueHigh: beyond(">"),
  plausibleStartBeforeEnd: ({ table, field }, end) => ({
    description: `Rows whose ${field.name} is on a later day than their ${end}.`,
    needs: [`${table.name}.${end}`],
    counted: `${isPresent(field.name)} AND ${isPresent(end)}`,
    violates: `${day(field.name)} > ${day(end)}`,
  }),
  plausibleAfterBirth: ({ table, field }) => {
    const person = join("person_id", { kind: "keys", table: "person" });
    return {
      description: `Rows whose ${field.name} is before the person's birth.`,
      joins: [person],
      needs: [`${table.name}.person_id`, "person.person_id", "person.year_of_birth"],
      counted: isPresent(field.name),
      violates: `${day(field.name)} < ${person.alias}.born`,
    };
  },
  plausibleBeforeDeath: ({ table, field }) => {
    const death = join("person_id", { kind: "people", table: "death" });
    return {
      description: `Rows whose ${field.name} is over 60 days after the person's death, of those of people who died.`,
      joins: [death],
      needs: [`${table.name}.person_id`, "death.person_id", "death.death_date"],
      counted: `${isPresent(field.name)} AND ${death.alias}.id IS NOT NULL`,
      violates: `${day(field.name)} - ${death.alias}.died > 60`,
    };
  },
  withinVisitDates: ({ table, field }) => {
    const visit = join("visit_occurrence_id", { kind: "keys", table: "visit_occurrence" });
    return {
      description: `Rows whose ${field.name} is over a week outside their visit, of those that have a visit.`,
      joins: [visit],
      needs: [
        `${table.name}.visit_occurrence_id`,
        "visit_occurrence.visit_occurrence_id",
        "visit_occurrence.visit_start_date",
        "visit_occurrence.visit_end_date",
      ],
      counted: `${visit.alias}.id IS NOT NULL`,
      violates: `(${visit.alias}.began - ${day(field.name)} > 7 OR ${day(field.name)} - ${visit.alias}.ended > 7)`,
    };
  },
};

/** The rules in resources/quality know only the standard fields. An extension's go by its name and type. */
function extensionRules({
  table,
  field,
}: FieldContext): Partial<Record<CheckName, [percent: number, against?: string]>> {
  if (!field.extension) return {};
  const has = (name: string): boolean => table.fields.some((other) => other.name === name);
  if (isConceptField(field)) {
    if (field.name.endsWith("_source_concept_id")) return { sourceConceptRecordCompleteness: [100] };
    return { isStandardValidConcept: [0], standardConceptRecordCompleteness: [field.required ? 5 : 100] };
  }
  if (!field.type.startsWith("date")) return {};
  const end = field.name.replace(/(^|_)start_/, "$1end_");
  const ended = table.fields.some(
    ({ name, type }) => name === end && name !== field.name && type.startsWith("date"),
  );
  return {
    ...(has("person_id") && { plausibleAfterBirth: [1], plausibleBeforeDeath: [1] }),
    ...(ended && { plausibleStartBeforeEnd: [1, end] }),
  };
}

const MAKERS = Object.entries({ ...BY_DEFINITION, ...BY_RULE }) as [CheckName, CheckFactory][];

export function fieldChecks(context: FieldContext): Check[] {
  const at = { table: context.table.name, field: context.field.name };
  const checks: Check[] = [
    { ...at, name: "cdmField", percent: 0, description: `The ${at.table} table has no ${at.field} column.` },
  ];
  for (const [name, make] of MAKERS) {
    const rule = rulesFor(context.cdm.version)[name]?.[placeOf(at)] ?? extensionRules(context)[name];
    const draft = (rule || name in BY_DEFINITION) && make(context, rule?.[1] ?? "");
    if (!draft) continue;
    const { description, percent = rule?.[0] ?? 0, ...probe } = draft;
    checks.push({ ...at, name, description, percent, probe: { ...probe, table: at.table } });
  }
  return checks;
}
