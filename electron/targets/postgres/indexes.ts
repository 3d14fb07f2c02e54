/** The CDM's usual indexes under OHDSI's names, as table: { column: index }, less those that repeat a primary key. */
export const INDEXES: Record<string, Record<string, string>> = {
  person: { gender_concept_id: "idx_gender" },
  observation_period: { person_id: "idx_observation_period_id_1" },
  visit_occurrence: { person_id: "idx_visit_person_id_1", visit_concept_id: "idx_visit_concept_id_1" },
  visit_detail: {
    person_id: "idx_visit_det_person_id_1",
    visit_detail_concept_id: "idx_visit_det_concept_id_1",
    visit_occurrence_id: "idx_visit_det_occ_id",
  },
  condition_occurrence: ofEvents("condition"),
  drug_exposure: ofEvents("drug"),
  procedure_occurrence: ofEvents("procedure"),
  device_exposure: ofEvents("device"),
  measurement: ofEvents("measurement"),
  observation: ofEvents("observation"),
  death: { person_id: "idx_death_person_id_1" },
  note: ofEvents("note", "note_type_concept_id"),
  note_nlp: { note_id: "idx_note_nlp_note_id_1", note_nlp_concept_id: "idx_note_nlp_concept_id_1" },
  specimen: ofPeople("specimen", "specimen_concept_id"),
  fact_relationship: {
    domain_concept_id_1: "idx_fact_relationship_id1",
    domain_concept_id_2: "idx_fact_relationship_id2",
    relationship_concept_id: "idx_fact_relationship_id3",
  },
  payer_plan_period: { person_id: "idx_period_person_id_1" },
  cost: { cost_event_id: "idx_cost_event_id" },
  drug_era: ofPeople("drug_era", "drug_concept_id"),
  dose_era: ofPeople("dose_era", "drug_concept_id"),
  condition_era: ofPeople("condition_era", "condition_concept_id"),
  metadata: { metadata_concept_id: "idx_metadata_concept_id_1" },
  concept: {
    concept_code: "idx_concept_code",
    // OHDSI's own spelling.
    vocabulary_id: "idx_concept_vocabluary_id",
    domain_id: "idx_concept_domain_id",
    concept_class_id: "idx_concept_class_id",
  },
  concept_relationship: {
    concept_id_1: "idx_concept_relationship_id_1",
    concept_id_2: "idx_concept_relationship_id_2",
    relationship_id: "idx_concept_relationship_id_3",
  },
  concept_synonym: { concept_id: "idx_concept_synonym_id" },
  concept_ancestor: {
    ancestor_concept_id: "idx_concept_ancestor_id_1",
    descendant_concept_id: "idx_concept_ancestor_id_2",
  },
  source_to_concept_map: {
    source_vocabulary_id: "idx_source_to_concept_map_1",
    target_vocabulary_id: "idx_source_to_concept_map_2",
    target_concept_id: "idx_source_to_concept_map_3",
    source_code: "idx_source_to_concept_map_c",
  },
  drug_strength: {
    drug_concept_id: "idx_drug_strength_id_1",
    ingredient_concept_id: "idx_drug_strength_id_2",
  },
};

function ofPeople(stem: string, concept: string): Record<string, string> {
  return { person_id: `idx_${stem}_person_id_1`, [concept]: `idx_${stem}_concept_id_1` };
}

function ofEvents(stem: string, concept = `${stem}_concept_id`): Record<string, string> {
  return { ...ofPeople(stem, concept), visit_occurrence_id: `idx_${stem}_visit_id_1` };
}
