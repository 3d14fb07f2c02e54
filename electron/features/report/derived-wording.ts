// What post-automation derives, in words. docs/derived-tables.md has the rules in full.
import type { DERIVED_TABLES } from "../../state/store/consumed.ts";

type Derivation = { from: string; rule: string; fields: Record<string, string> };

const ERA_RULE =
  "An era joins a person's records of one concept, while each starts no more than 30 days after the latest end so far.";

export const DERIVATIONS: Record<(typeof DERIVED_TABLES)[number], Derivation> = {
  observation_period: {
    from: "person, death and the event tables",
    rule: "Each person has one period. Placeholder dates such as 9999-12-31, and ends before their start, do not count. A person with no events has one day, their birth date.",
    fields: {
      observation_period_start_date: "The person's earliest start date",
      observation_period_end_date:
        "The earliest of the person's latest date, 60 days after their death, and the extract's date",
      period_type_concept_id: "Always 32882, Standard algorithm from EHR",
    },
  },
  condition_era: {
    from: "condition_occurrence",
    rule: `${ERA_RULE} Rows with concept 0 are left out.`,
    fields: {
      condition_concept_id: "The conditions' concept",
      condition_era_start_date: "The earliest start",
      condition_era_end_date: "The latest end; a missing end is the day after the start",
      condition_occurrence_count: "The number of conditions in the era",
    },
  },
  drug_era: {
    from: "drug_exposure",
    rule: `${ERA_RULE} Rows with concept 0, no ingredient or a negative days_supply are left out.`,
    fields: {
      drug_concept_id: "Each ingredient of the exposures' drug",
      drug_era_start_date: "The earliest start",
      drug_era_end_date: "The latest end",
      drug_exposure_count: "The number of exposures in the era",
      gap_days: "The sum of the gaps that the era bridges",
    },
  },
};

export const PRECEDING_RULE =
  "Derived: the same person's row before this one, by start date, start time and id";
