id: mimic-microbiology
description: Specimens, what each test of one found, and how each organism responded to antibiotics.
maps:
  - from: hosp/microbiologyevents.csv.gz
    to: specimen
    with:
      person: { lookup: person, key: subject_id }
      target: { concept: spec_itemid, description: spec_type_desc, vocabulary: mimiciv_micro_specimen }
    unique: { key: [subject_id, micro_specimen_id] }
    stable_id: ["'specimen'", micro_specimen_id]
    store_index_map: micro_specimen_id
    columns:
      person: person.id
      concept: if(target.domain = 'Specimen', target.concept_id, 0)
      start: coalesce(charttime, chartdate)
      type: 32856 # Lab
      source_value: spec_itemid
      specimen_source_id: micro_specimen_id

  - from: hosp/microbiologyevents.csv.gz
    to: measurement
    note: One row for each test and isolate. The source repeats it for each antibiotic.
    use:
      - covering: { charttime: "coalesce(charttime, chartdate)" }
      - event: { code: test_itemid, hadm_id: "coalesce(hadm_id, stay.hadm_id)" }
      - of_specimen
    with:
      target: { concept: test_itemid, description: test_name, vocabulary: mimiciv_micro_microtest }
    unique:
      key: [subject_id, micro_specimen_id, "concat_ws('|', test_seq, test_itemid, org_itemid, isolate_num)"]
    stable_id: ["'culture'", micro_specimen_id, test_seq, test_itemid, org_itemid, isolate_num]
    columns:
      value_concept: { concept: org_itemid, description: org_name, vocabulary: mimiciv_micro_organism }
      value_source_value:
        expr: coalesce(org_name, comments)
        note: The organism, or else the lab's comment.

  - from: hosp/microbiologyevents.csv.gz
    to: measurement
    note: One row for each antibiotic that an isolate was tested against.
    use:
      - covering: { charttime: "coalesce(charttime, chartdate)" }
      - event: { code: ab_itemid, hadm_id: "coalesce(hadm_id, stay.hadm_id)" }
      - of_specimen
    with:
      target: { concept: ab_itemid, description: ab_name, vocabulary: mimiciv_micro_antibiotic }
    where: ab_itemid is not null
    stable_id: ["'susceptibility'", microevent_id]
    columns:
      operator_concept_id: comparison(dilution_comparison)
      value: dilution_value
      value_concept: { concept: interpretation, vocabulary: mimiciv_micro_resistance }
      value_source_value:
        expr: concat_ws(' ', interpretation, org_name)
        note: S, I or R, and the organism.
