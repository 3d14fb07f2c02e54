id: mimic-icd-codes
description: Billed diagnoses and procedures, each in the table of its concept's domain.
maps:
  - from: hosp/diagnoses_icd.csv.gz
    to: by_domain
    unmapped: condition_occurrence
    use: { event: { code: icd_code } }
    with:
      stay: { from: hosp/admissions.csv.gz, on: { subject_id: subject_id, hadm_id: hadm_id } }
      target: { concept: icd_code, system: "if(icd_version = '9', 'ICD9CM', 'ICD10CM')" }
    stable_id: ["'diagnosis'", hadm_id, seq_num, icd_code, icd_version]
    columns:
      start: { expr: &start "least(stay.edregtime, stay.admittime)", note: A diagnosis spans its visit. }
      end: { expr: stay.dischtime, not_before: *start }
      type: 32821 # EHR billing record
      value_concept: target.value_concept_id
      condition_status_concept_id: { expr: "if(seq_num = '1', 32902, 32908)", note: Primary or secondary. }

  - from: hosp/procedures_icd.csv.gz
    to: by_domain
    unmapped: procedure_occurrence
    use: { event: { code: icd_code } }
    with: { target: { concept: icd_code, system: "if(icd_version = '9', 'ICD9Proc', 'ICD10PCS')" } }
    stable_id: ["'procedure'", hadm_id, seq_num, icd_code, icd_version]
    columns: { start: chartdate, type: 32821 }
