id: synthmas-person
description: Every patient, and every death.
maps:
  - from: patients.csv
    to: person
    store_index_map: id
    columns:
      gender_concept_id: { map: upper(gender), values: { M: 8507, F: 8532 }, default: 0 }
      year_of_birth: year(birthdate::date)
      month_of_birth: month(birthdate::date)
      day_of_birth: day(birthdate::date)
      birth_datetime: birthdate
      race_concept_id:
        map: lower(race)
        values: { white: 8527, black: 8516, asian: 8515, native: 8657, hawaiian: 8557 }
        default: 0
      ethnicity_concept_id:
        # Early 2.x exports give "hispanic" as a race, and an ancestry as the ethnicity.
        map: if(lower(race) = 'hispanic', 'hispanic', lower(ethnicity))
        values: { hispanic: 38003563, nonhispanic: 38003564 }
        default: 0
      location_id: { lookup: location, key: "concat('patient ', id)" }
      person_source_value: id
      gender_source_value: gender
      race_source_value: race
      ethnicity_source_value: ethnicity

  # The date is the patient's own. The certificate comes up to a week later, or never, and only adds the cause.
  - from: patients.csv
    to: death
    with:
      cause: { from: certificates, on: { patient: id }, keep: first, exact_keys: true, expect_misses: true }
    where: deathdate is not null
    columns:
      person_id: { lookup: person, key: id }
      death_date: deathdate
      death_datetime: deathdate
      death_type_concept_id: 32817 # EHR
      cause_concept_id: cause.concept_id
      cause_source_value: cause.code
      cause_source_concept_id: cause.source_concept_id
