id: mimic-visits
description: One visit for each admission, from arrival at the emergency department if there was one.
maps:
  - from: hosp/admissions.csv.gz
    to: visit_occurrence
    stable_id: hadm_id
    store_index_map: hadm_id
    index_carries: person_id
    columns:
      person_id: { lookup: person, key: subject_id }
      visit_concept_id: { concept: admission_type, vocabulary: mimiciv_vis_admission_type }
      visit_start_date: &start least(edregtime, admittime)
      visit_start_datetime: *start
      visit_end_date: &end { expr: dischtime, not_before: *start }
      visit_end_datetime: *end
      visit_type_concept_id: 32817 # EHR
      provider_id: { lookup: provider, key: admit_provider_id }
      visit_source_value: hadm_id
      admitted_from_concept_id: { concept: admission_location, vocabulary: mimiciv_vis_admission_location }
      admitted_from_source_value: admission_location
      discharged_to_concept_id: { concept: discharge_location, vocabulary: mimiciv_vis_discharge_location }
      discharged_to_source_value: discharge_location
