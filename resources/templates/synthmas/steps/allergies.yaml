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
      visit: { from: encounters, on: { id: encounter, patient: patient }, keep: first }
    columns:
      person_id: { lookup: person, key: patient }
      visit_occurrence_id: { lookup: visit_occurrence, key: visit.visit_key, missing: empty }
      visit_detail_id: { lookup: visit_detail, key: visit.visit_key, missing: empty }
      provider_id: { lookup: provider, key: visit.provider, missing: empty }
      observation_concept_id: target.concept_id
      observation_date: start
      observation_datetime: start
      observation_type_concept_id: 32817 # EHR
      value_as_concept_id: target.value_concept_id
      observation_source_value: code
      observation_source_concept_id: target.source_concept_id
      qualifier_source_value: coalesce(type, 'allergy')
