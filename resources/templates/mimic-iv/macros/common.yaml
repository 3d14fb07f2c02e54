blocks:
  event: # What all events share. `target` is the map's own concept for `code`.
    params: [code, hadm_id]
    with: { person: { lookup: person, key: subject_id } }
    columns:
      person: person.id
      visit: { lookup: visit_occurrence, key: hadm_id, on: { person_id: person.id }, missing: empty }
      concept: target.concept_id
      source_concept: target.source_concept_id
      source_value: code
  covering: # For a row that names no admission, the one that covers its time.
    params: charttime
    with:
      stay:
        from: hosp/admissions.csv.gz
        on: { subject_id: subject_id }
        where: hadm_id is null and charttime::timestamp between stay.admittime and stay.dischtime
        keep: last
        order_by: admittime
