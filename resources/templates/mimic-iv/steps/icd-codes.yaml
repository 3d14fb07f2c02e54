id: mimic-icd-codes
description: Billed diagnoses and procedures, each in the table of its concept's domain.
maps:
  - from: hosp/diagnoses_icd.csv.gz
    to: by_domain
    unmapped: condition_occurrence
    note: A diagnosis has no date of its own, so it spans its admission.
    use: { in_admission: {}, coded: { code: icd_code } }
    with:
      stay:
        { from: hosp/admissions.csv.gz, on: { subject_id: subject_id, hadm_id: hadm_id }, missing: reject }
      target: { concept: icd_code, system: "if(icd_version = '9', 'ICD9CM', 'ICD10CM')" }
    stable_id: ["'diagnosis'", hadm_id, seq_num, icd_code, icd_version]
    columns:
      start: &start arrival(stay.edregtime, stay.admittime)
      end: { expr: stay.dischtime, not_before: *start }
      type: billing()
      value_concept: target.value_concept_id
      condition_status_concept_id:
        { expr: "if(seq_num = '1', 32902, 32908)", note: Primary or secondary diagnosis. }

  - from: hosp/procedures_icd.csv.gz
    to: by_domain
    unmapped: procedure_occurrence
    use: { in_admission: {}, coded: { code: icd_code } }
    with:
      target: { concept: icd_code, system: "if(icd_version = '9', 'ICD9Proc', 'ICD10PCS')" }
    stable_id: ["'procedure'", hadm_id, seq_num, icd_code, icd_version]
    columns: { start: chartdate, type: billing() }
