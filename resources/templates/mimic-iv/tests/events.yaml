given:
  hosp/patients.csv.gz:
    - { subject_id: 1, gender: F, anchor_age: 52, anchor_year: 2180 }
    - { subject_id: 2, gender: M, anchor_age: 70, anchor_year: 2180 }
  hosp/admissions.csv.gz:
    - subject_id: 1
      hadm_id: 10
      admission_type: ELECTIVE
      edregtime: "2180-05-01 22:00:00"
      admittime: "2180-05-02 01:00:00"
      dischtime: "2180-05-09 12:00:00"
  hosp/transfers.csv.gz:
    - subject_id: 1
      hadm_id: 10
      transfer_id: 31
      eventtype: admit
      careunit: Medicine
      intime: "2180-05-02 01:00:00"
      outtime: "2180-05-04 00:00:00"
    - subject_id: 1
      hadm_id: 10
      transfer_id: 32
      eventtype: transfer
      careunit: MICU
      intime: "2180-05-04 00:00:00"
      outtime: "2180-05-09 12:00:00"
    - { subject_id: 1, hadm_id: 10, transfer_id: 33, eventtype: discharge, intime: "2180-05-09 12:00:00" }
tests:
  - name: A visit starts in the emergency department, and a discharge is no ward stay
    exact: true
    expect:
      visit_occurrence: [{ visit_concept_id: 9201, visit_start_datetime: "2180-05-01 22:00:00" }]
      visit_detail: [{ visit_detail_concept_id: 9201 }, { visit_detail_concept_id: 32037 }]

  - name: ICD-9 4019 is essential hypertension, dated by its visit, and an unknown code stays a condition
    given:
      hosp/diagnoses_icd.csv.gz:
        - { subject_id: 1, hadm_id: 10, seq_num: 1, icd_code: "4019", icd_version: 9 }
        - { subject_id: 1, hadm_id: 10, seq_num: 2, icd_code: "4019", icd_version: 10 }
    expect:
      condition_occurrence:
        - condition_concept_id: 320128
          condition_source_value: "4019"
          condition_type_concept_id: 32821
          condition_status_concept_id: 32902
          condition_start_date: 2180-05-01
          condition_end_date: 2180-05-09
        - { condition_concept_id: 0, condition_status_concept_id: 32908 }

  - name: A billed procedure keeps its own date
    given:
      hosp/procedures_icd.csv.gz:
        - { subject_id: 1, hadm_id: 10, seq_num: 1, chartdate: 2180-05-03, icd_code: "3961", icd_version: 9 }
    expect:
      procedure_occurrence: [{ procedure_date: 2180-05-03, visit_occurrence_id: { key: 10 } }]

  - name: A DRG is an observation at discharge
    given:
      hosp/drgcodes.csv.gz: [{ subject_id: 1, hadm_id: 10, drg_type: HCFA, drg_code: "864" }]
    expect:
      observation: [{ observation_source_value: HCFA 864, observation_date: 2180-05-09 }]

  - name: A lab with no admission gets its own patient's that covers its time
    given:
      hosp/labevents.csv.gz:
        - { labevent_id: 1, subject_id: 1, itemid: 50912, charttime: "2180-05-09 12:00:00", valuenum: 1 }
        - { labevent_id: 2, subject_id: 1, itemid: 50912, charttime: "2180-05-09 12:01:00", valuenum: 2 }
        - { labevent_id: 3, subject_id: 2, itemid: 50912, charttime: "2180-05-05 12:00:00", valuenum: 3 }
    expect:
      measurement:
        - { value_as_number: 1, visit_occurrence_id: { key: 10 }, measurement_concept_id: 3016723 }
        - { value_as_number: 2, visit_occurrence_id: null }
        - { value_as_number: 3, visit_occurrence_id: null }

  - name: A lab's bound is a number with an operator, and a word is no number
    given:
      hosp/labevents.csv.gz:
        - labevent_id: 1
          subject_id: 1
          itemid: 51492
          charttime: 2180-05-03
          value: ">300"
          valueuom: mg/dL
        - { labevent_id: 2, subject_id: 1, itemid: 51492, charttime: 2180-05-03, value: NEG }
    expect:
      measurement:
        - { operator_concept_id: 4172704, value_as_number: 300, unit_concept_id: 8840 }
        - { operator_concept_id: null, value_as_number: null, value_as_concept_id: 9189 }

  - name: A prescription is mapped by its NDC, or else by its name and strength
    given:
      hosp/prescriptions.csv.gz:
        - { subject_id: 1, pharmacy_id: 1, starttime: 2180-05-03, drug: Acetaminophen, ndc: "51079000220" }
        - subject_id: 1
          pharmacy_id: 2
          starttime: 2180-05-04
          drug: Lorazepam
          prod_strength: 0.5mg Tablet
          ndc: "0"
    expect:
      drug_exposure:
        - { drug_concept_id: 1127433, drug_exposure_start_date: 2180-05-03 }
        - { drug_concept_id: 19019112, drug_exposure_start_date: 2180-05-04 }

  - name: A prescription never ends before it starts, and one with no start is left out
    given:
      hosp/prescriptions.csv.gz:
        - { subject_id: 1, pharmacy_id: 1, drug: A, starttime: 2180-05-03, stoptime: 2180-05-02 }
        - { subject_id: 1, pharmacy_id: 2, drug: B }
    exact: true
    expect:
      drug_exposure: [{ drug_source_value: A, drug_exposure_end_date: 2180-05-03 }]

  - name: A culture gives one specimen, one result for its organism, and one for each antibiotic
    given:
      hosp/microbiologyevents.csv.gz:
        - &culture
          microevent_id: 1
          subject_id: 1
          micro_specimen_id: 7
          chartdate: 2180-05-03
          spec_itemid: 70079
          test_itemid: 90039
          org_itemid: 80002
          ab_itemid: 90004
          dilution_comparison: "=>"
          dilution_value: 32
        - { <<: *culture, microevent_id: 2, ab_itemid: 90012, dilution_comparison: "<=", dilution_value: 1 }
    exact: true
    expect:
      specimen: [{ specimen_source_id: "7", specimen_date: 2180-05-03 }]
      measurement:
        - { value_as_concept_id: 4011683, measurement_event_id: { lookup: specimen, key: 7 } }
        - { operator_concept_id: 4171755, value_as_number: 32, visit_occurrence_id: { key: 10 } }
        - { operator_concept_id: 4171754, value_as_number: 1 }

  - name: ICU events lie in the ward stay that covers their time
    given:
      icu/inputevents.csv.gz:
        - { subject_id: 1, hadm_id: 10, orderid: 1, itemid: 222168, starttime: 2180-05-05, amount: 200 }
      icu/outputevents.csv.gz:
        - { subject_id: 1, hadm_id: 10, stay_id: 32, itemid: 226559, charttime: 2180-05-04, value: 60 }
      icu/procedureevents.csv.gz:
        - { subject_id: 1, hadm_id: 10, orderid: 2, itemid: 221214, starttime: 2180-05-03 }
    expect:
      drug_exposure: [{ drug_concept_id: 753626, quantity: 200, visit_detail_id: { key: 32 } }]
      measurement: [{ value_as_number: 60, visit_detail_id: { key: 32 } }]
      procedure_occurrence: [{ procedure_source_value: "221214", visit_detail_id: { key: 31 } }]

  - name: A blood pressure gives two measurements, and a weight keeps its pounds
    given:
      hosp/omr.csv.gz:
        - subject_id: 2
          chartdate: 2180-01-01
          seq_num: 1
          result_name: Blood Pressure
          result_value: 110/70
        - { subject_id: 2, chartdate: 2180-01-01, seq_num: 1, result_name: Weight (Lbs), result_value: 127 }
    exact: true
    expect:
      measurement:
        - { measurement_concept_id: 3004249, value_as_number: 110, unit_concept_id: 8876 }
        - { measurement_concept_id: 3012888, value_as_number: 70, unit_concept_id: 8876 }
        - { measurement_concept_id: 3025315, value_as_number: 127, unit_concept_id: 8739 }
