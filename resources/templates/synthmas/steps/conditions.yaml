id: synthmas-conditions
description: Events of the Condition domain, and the unmapped codes of conditions.csv.
maps:
  - from: events
    to: condition_occurrence
    where: domain = 'Condition'
    store_index_map: if(charge is null, null, _key) # for the claims step
    with:
      person: { lookup: person, key: patient }
      visit: { lookup: visit_detail, key: visit_key, on: { person_id: person.id }, missing: empty }
    columns:
      person_id: person.id
      visit_occurrence_id: visit.visit_occurrence_id
      visit_detail_id: visit.id
      provider_id: visit.provider_id
      condition_concept_id: concept_id
      condition_start_date: start
      condition_start_datetime: start
      condition_end_date: { expr: stop, not_before: start }
      condition_end_datetime: { expr: stop, not_before: start }
      condition_type_concept_id: 32817
      condition_source_value: code
      condition_source_concept_id: source_concept_id
