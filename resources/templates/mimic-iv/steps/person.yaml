id: mimic-person
description: Every patient. Race and ethnicity come from the first admission at which they gave an answer.
maps:
  - from: hosp/patients.csv.gz
    to: person
    with:
      answer:
        from: hosp/admissions.csv.gz
        on: { subject_id: subject_id }
        where: answer.race not in ('UNKNOWN', 'UNABLE TO OBTAIN', 'PATIENT DECLINED TO ANSWER')
        keep: first
        order_by: admittime
    stable_id: subject_id
    store_index_map: subject_id
    columns:
      gender_concept_id: { map: gender, values: { M: 8507, F: 8532 }, default: 0 }
      year_of_birth: { expr: anchor_year::int - anchor_age::int, note: Any age over 89 is given as 91. }
      race_concept_id:
        map: regexp_extract(answer.race, '^(AMERICAN INDIAN|NATIVE HAWAIIAN|\w+)')
        values: { WHITE: 8527, BLACK: 8516, ASIAN: 8515, AMERICAN INDIAN: 8657, NATIVE HAWAIIAN: 8557 }
        default: 0
      ethnicity_concept_id: if(answer.race like 'HISPANIC%', 38003563, 0)
      person_source_value: subject_id
      gender_source_value: gender
      race_source_value: answer.race
