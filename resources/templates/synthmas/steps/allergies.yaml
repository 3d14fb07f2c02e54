id: synthmas-allergies
description: Allergies and intolerances. All are observations, since an allergy to a drug is no exposure to it.
maps:
  - from: allergies.csv
    optional: true
    optional_columns: [system, type]
    to: observation
    with:
      target:
        concept: code
        description: description
        vocabulary: SNOMED
        system: >-
          case
            when system in ('SNOMED-CT', 'http://snomed.info/sct', 'Unknown') then 'SNOMED'
            when system in ('ICD10', 'http://hl7.org/fhir/sid/icd-10-cm') then 'ICD10CM'
            when system = 'http://www.nlm.nih.gov/research/umls/rxnorm' then 'RxNorm'
            else system
          end
      reused: { from: reused_ids, on: { id: encounter, patient: patient }, keep: first }
      person: { lookup: person, key: patient }
      visit:
        {
          lookup: visit_detail,
          key: "coalesce(reused.visit_key, encounter)",
          on: { person_id: person.id },
          missing: empty,
        }
    columns:
      person_id: person.id
      visit_occurrence_id: visit.visit_occurrence_id
      visit_detail_id: visit.id
      provider_id: visit.provider_id
      observation_concept_id: coalesce(target.concept_id, 0)
      observation_date: start
      observation_datetime: start
      observation_type_concept_id: 32817 # EHR
      value_as_concept_id: target.value_concept_id
      observation_source_value: code
      observation_source_concept_id: target.source_concept_id
      qualifier_source_value: coalesce(type, 'allergy')
