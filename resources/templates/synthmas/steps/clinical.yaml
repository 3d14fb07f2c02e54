id: synthmas-clinical
description: Measurements, observations, and events of any domain that has no table of its own.
maps:
  - from: events
    to: measurement
    where: domain = 'Measurement'
    store_index_map: if(charge is null, null, _key) # for the claims step
    with:
      person: { lookup: person, key: patient }
      visit: { lookup: visit_detail, key: visit_key, on: { person_id: person.id }, missing: empty }
    columns:
      person_id: person.id
      visit_occurrence_id: visit.visit_occurrence_id
      visit_detail_id: visit.id
      provider_id: visit.provider_id
      measurement_concept_id: concept_id
      measurement_date: start
      measurement_datetime: start
      measurement_type_concept_id: 32817 # EHR
      value_as_number: number
      value_as_concept_id: value_concept_id
      unit_concept_id: unit_concept_id
      measurement_source_value: code
      measurement_source_concept_id: source_concept_id
      unit_source_value: unit
      unit_source_concept_id: unit_source_concept_id
      value_source_value: value

  - from: events
    to: observation
    where: domain not in ('Condition', 'Procedure', 'Drug', 'Device', 'Measurement')
    store_index_map: if(charge is null, null, _key) # for the claims step
    with:
      person: { lookup: person, key: patient }
      visit: { lookup: visit_detail, key: visit_key, on: { person_id: person.id }, missing: empty }
    columns:
      person_id: person.id
      visit_occurrence_id: visit.visit_occurrence_id
      visit_detail_id: visit.id
      provider_id: visit.provider_id
      observation_concept_id: concept_id
      observation_date: start
      observation_datetime: start
      observation_type_concept_id: 32817 # EHR
      value_as_number: number
      value_as_string: if(number is null, value, null)
      value_as_concept_id: value_concept_id
      unit_concept_id: unit_concept_id
      observation_source_value: code
      observation_source_concept_id: source_concept_id
      unit_source_value: unit
      value_source_value: value
