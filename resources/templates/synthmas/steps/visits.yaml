id: synthmas-visits
description: Every encounter is a visit_detail. Inpatient encounters that overlap share one visit_occurrence.
maps:
  - from: encounters
    to: visit_occurrence
    with:
      stay:
        { from: stays, on: { patient: patient, visit_key: visit_key }, exact_keys: true, expect_misses: true }
    # A stay keeps its earliest encounter, and the keys of the others lead to it. Other classes have no key here.
    unique: { key: [patient, stay.discharge], keep: first, order_by: start }
    store_index_map: visit_key
    use: attended
    columns:
      visit_concept_id: &visit_concept
        map: class
        values:
          inpatient: 9201 # Inpatient Visit
          ambulatory: 9202 # Outpatient Visit
          outpatient: 9202
          wellness: 9202
          emergency: 9203 # Emergency Room Visit
          urgentcare: 9203
          snf: 42898160 # Non-hospital institution Visit
          hospice: 42898160
          home: 581476 # Home Visit
          virtual: 5083 # Telehealth
        default: 0
      visit_start_date: start
      visit_start_datetime: start
      visit_end_date: { expr: "coalesce(stay.discharge, stop, start)", not_before: start }
      visit_end_datetime: { expr: "coalesce(stay.discharge, stop, start)", not_before: start }
      visit_type_concept_id: 32827 # EHR encounter record
      visit_source_value: id

  - from: encounters
    to: visit_detail
    store_index_map: visit_key
    index_carries: [person_id, visit_occurrence_id, provider_id] # for its events
    use: attended
    columns:
      visit_occurrence_id: { lookup: visit_occurrence, key: visit_key }
      visit_detail_concept_id: *visit_concept
      visit_detail_start_date: start
      visit_detail_start_datetime: start
      visit_detail_end_date: { expr: "coalesce(stop, start)", not_before: start }
      visit_detail_end_datetime: { expr: "coalesce(stop, start)", not_before: start }
      visit_detail_type_concept_id: 32827 # EHR encounter record
      visit_detail_source_value: id
