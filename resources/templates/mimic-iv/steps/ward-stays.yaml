id: mimic-ward-stays
description: Each stay of an admission in a ward, an ICU or the emergency department.
maps:
  - from: hosp/transfers.csv.gz
    to: visit_detail
    note: A discharge is an instant, not a stay. An emergency visit that led to no admission has no visit to belong to.
    with:
      person: { lookup: person, key: subject_id }
      visit: { lookup: visit_occurrence, key: hadm_id, on: { person_id: person.id }, missing: empty }
    where: eventtype <> 'discharge' and visit.id is not null
    stable_id: transfer_id
    store_index_map: transfer_id
    columns:
      person: person.id
      visit: visit.id
      concept:
        expr: >-
          case
            when careunit like 'Emergency Department%' then 9203
            when regexp_matches(careunit, 'ICU|CCU') then 32037
            else 9201
          end
        note: Emergency Room Visit, Intensive Care, or Inpatient Visit.
      start: intime
      end: { expr: "coalesce(outtime, intime)", not_before: intime }
      type: 32817 # EHR
      care_site_id: { lookup: care_site, key: careunit }
      source_value: transfer_id
