id: mimic-labs
description: Laboratory results. One that names no admission gets the one that covers its time.
maps:
  - from: hosp/labevents.csv.gz
    to: measurement
    use: [covering, event: { code: itemid, hadm_id: "coalesce(hadm_id, stay.hadm_id)" }]
    with: { target: { concept: itemid, vocabulary: mimiciv_meas_lab_loinc } }
    stable_id: ["'lab'", labevent_id]
    columns:
      start: charttime
      type: 32856 # Lab
      provider: { lookup: provider, key: order_provider_id }
      operator_concept_id: comparison(value)
      value: { expr: "coalesce(valuenum::double, bound(value))", note: "'>300' is 300, with an operator." }
      value_concept: { map: value, values: { NEG: 9189, POS: 9191 }, default: null }
      value_source_value: value
      unit: { concept: valueuom, vocabulary: [mimiciv_meas_unit, UCUM] }
      unit_source_value: valueuom
      range_low: ref_range_lower
      range_high: ref_range_upper
