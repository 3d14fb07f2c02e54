id: mimic-visits
description: One visit for each admission, from arrival at the emergency department if there was one.
maps:
  - from: hosp/admissions.csv.gz
    to: visit_occurrence
    stable_id: hadm_id
    store_index_map: hadm_id
    index_carries: person_id
    columns:
      person: { lookup: person, key: subject_id }
      concept: { concept: admission_type, vocabulary: mimiciv_vis_admission_type }
      start: &start least(edregtime, admittime)
      end: { expr: dischtime, not_before: *start }
      type: 32817 # EHR
      provider: { lookup: provider, key: admit_provider_id }
      source_value: hadm_id
      admitted_from_concept_id: { concept: admission_location, vocabulary: mimiciv_vis_admission_location }
      admitted_from_source_value: admission_location
      discharged_to_concept_id: { concept: discharge_location, vocabulary: mimiciv_vis_discharge_location }
      discharged_to_source_value: discharge_location
