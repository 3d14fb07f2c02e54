id: mimic-drgs
description: The diagnosis-related groups under which each admission was billed.
maps:
  - from: hosp/drgcodes.csv.gz
    to: observation
    note: A group is no diagnosis, so one that is mapped to a condition or a procedure has that concept as its value.
    use: { event: { code: "concat_ws(' ', drg_type, drg_code)" } }
    with:
      stay: { from: hosp/admissions.csv.gz, on: { subject_id: subject_id, hadm_id: hadm_id } }
      target: { concept: description, vocabulary: mimiciv_obs_drgcodes }
    unique: { key: [subject_id, hadm_id, drg_type, drg_code] }
    stable_id: ["'drg'", hadm_id, drg_type, drg_code]
    columns:
      concept: if(target.domain = 'Observation', target.concept_id, 0)
      value_concept: if(target.domain <> 'Observation', target.concept_id, null)
      start: { expr: stay.dischtime, note: A group is assigned at discharge. }
      type: 32821 # EHR billing record
      value_as_string: description
