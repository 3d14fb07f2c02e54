id: synthmas-provider
description: Clinicians. Where an id is listed twice, its first row counts.
maps:
  - from: providers.csv
    optional: true
    to: provider
    unique: { key: id, keep: first }
    store_index_map: id
    columns:
      provider_name: name
      care_site_id: { lookup: care_site, key: organization, missing: empty }
      specialty_concept_id: { map: upper(speciality), values: { GENERAL PRACTICE: 38004446 }, default: 0 }
      gender_concept_id: { map: upper(gender), values: { M: 8507, F: 8532 }, default: 0 }
      provider_source_value: id
      specialty_source_value: speciality
      gender_source_value: gender
