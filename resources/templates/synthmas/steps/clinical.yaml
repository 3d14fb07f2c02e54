id: synthmas-clinical
description: Measurements, observations, and events of any domain that has no table of its own.
maps:
  - from: events
    to: measurement
    where: domain = 'Measurement'
    store_index_map: if(charge is null, null, _key) # for the claims step
    use: [event, result]
    columns: { unit_source_concept_id: unit_source_concept_id }

  - from: events
    to: observation
    where: domain not in ('Condition', 'Procedure', 'Drug', 'Device', 'Measurement')
    store_index_map: if(charge is null, null, _key) # for the claims step
    use: [event, result]
    columns: { value_as_string: "if(number is null, value, null)" }
