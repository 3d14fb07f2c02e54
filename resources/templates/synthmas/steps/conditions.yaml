id: synthmas-conditions
description: Events of the Condition domain, and the unmapped codes of conditions.csv.
maps:
  - from: events
    to: condition_occurrence
    where: domain = 'Condition'
    store_index_map: if(charge is null, null, _key) # for the claims step
    use: event
    columns:
      end: { expr: stop, not_before: start }
      condition_type_concept_id: 32817
