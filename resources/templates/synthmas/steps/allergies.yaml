id: synthmas-allergies
description: Allergies and intolerances. All are observations, since an allergy to a drug is no exposure to it.
maps:
  - from: allergies.csv
    optional: true
    optional_columns: [system, type]
    to: observation
    use:
      - reused_id
      - event:
          visit_key: coalesce(reused.visit_key, encounter)
          concept_id: coalesce(target.concept_id, 0)
          source_concept_id: target.source_concept_id
    with:
      target: { concept: code, description: description, vocabulary: SNOMED, system: vocabulary_of(system) }
    columns:
      observation_type_concept_id: 32817 # EHR
      value_concept: target.value_concept_id
      qualifier_source_value: coalesce(type, 'allergy')
