id: synthmas-conditions
description: Events of the Condition domain, and the unmapped codes of conditions.csv.
maps:
  - from: events
    to: condition_occurrence
    where: domain = 'Condition'
    store_index_map: if(charge is null, null, _key) # for the claims step
    columns:
      person_id: { lookup: person, key: patient }
      visit_occurrence_id: { lookup: visit_occurrence, key: visit_key, missing: empty }
      visit_detail_id: { lookup: visit_detail, key: visit_key, missing: empty }
      provider_id: { lookup: provider, key: provider, missing: empty }
      condition_concept_id: concept_id
      condition_start_date: start
      condition_start_datetime: start
      condition_end_date: { expr: stop, not_before: start }
      condition_end_datetime: { expr: stop, not_before: start }
      condition_type_concept_id: 32817
      condition_source_value: code
      condition_source_concept_id: source_concept_id
