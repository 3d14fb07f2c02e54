id: mimic-care-sites
description: The hospital and its wards.
maps:
  - from: hosp/patients.csv.gz
    to: location
    note: One row, for the hospital. MIMIC has no addresses of patients.
    unique: { key: "'hospital'" }
    stable_id: "'hospital'"
    store_index_map: "'hospital'"
    columns:
      city: { value: Boston }
      state: { value: MA }
      location_source_value: { value: Beth Israel Deaconess Medical Center }

  - from: hosp/transfers.csv.gz
    to: care_site
    with:
      place: { concept: careunit, vocabulary: mimiciv_cs_place_of_service }
    where: careunit is not null
    unique: { key: careunit }
    stable_id: careunit
    store_index_map: careunit
    columns:
      care_site_name: careunit
      place_of_service_concept_id: if(place.domain = 'Visit', place.concept_id, 0)
      location_id: { lookup: location, key: "'hospital'" }
      care_site_source_value: careunit
