id: mimic-outpatient
description: Blood pressure, weight, height and BMI from the online medical record, which names no visit.
maps:
  - from: outpatient_results
    to: measurement
    unpivot: { columns: [systolic, diastolic, other], name: part, value: result }
    stable_id: ["'omr'", subject_id, chartdate, seq_num, result_name]
    columns:
      person: { lookup: person, key: subject_id }
      concept:
        map: &kind if(part = 'other', result_name, part)
        values:
          systolic: 3004249
          diastolic: 3012888
          Weight (Lbs): 3025315
          Weight: 3025315
          Height (Inches): 3036277
          Height: 3036277
          BMI (kg/m2): 3038553
          BMI: 3038553
        default: 0
      unit:
        map: *kind
        values:
          { systolic: 8876, diastolic: 8876, Weight (Lbs): 8739, Height (Inches): 9330, BMI (kg/m2): 9531 }
        default: null
        note: A result whose name gives no unit has none.
      start: chartdate
      type: 32817 # EHR
      operator_concept_id: comparison(result)
      value: coalesce(try_cast(result as double), bound(result))
      source_value: result_name
      value_source_value: result_value
