id: synthmas-devices
description: Events of the Device domain, and the unmapped codes of devices.csv and supplies.csv.
maps:
  - from: events
    to: device_exposure
    where: domain = 'Device'
    store_index_map: if(charge is null, null, _key) # for the claims step
    with:
      person: { lookup: person, key: patient }
      visit: { lookup: visit_detail, key: visit_key, on: { person_id: person.id }, missing: empty }
    columns:
      person_id: person.id
      visit_occurrence_id: visit.visit_occurrence_id
      visit_detail_id: visit.id
      provider_id: visit.provider_id
      device_concept_id: concept_id
      device_exposure_start_date: start
      device_exposure_start_datetime: start
      device_exposure_end_date: { expr: stop, not_before: start }
      device_exposure_end_datetime: { expr: stop, not_before: start }
      device_type_concept_id: 32817 # EHR
      unique_device_id: udi
      quantity: quantity
      device_source_value: code
      device_source_concept_id: source_concept_id
