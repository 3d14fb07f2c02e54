expressions:
  arrival: { params: [emergency, admitted], expr: "coalesce(emergency, admitted)" }
  ehr: 32817
  billing: 32821
blocks:
  # The person and visit of an event. Without `hadm_id`, it has no visit.
  in_admission:
    params: hadm_id
    with:
      person: { lookup: person, key: subject_id }
      visit: { lookup: visit_occurrence, key: hadm_id, on: { person_id: person.id }, missing: empty }
    columns: { person: person.id, visit: visit.id }
  # The same, for an event that may lie within an admission that it does not name.
  at_time:
    params: time
    with:
      stay:
        from: hosp/admissions.csv.gz
        on: { subject_id: subject_id }
        where: hadm_id is null and time::timestamp between stay.admittime::timestamp and stay.dischtime::timestamp
        keep: last
        order_by: admittime
      person: { lookup: person, key: subject_id }
      visit:
        {
          lookup: visit_occurrence,
          key: "coalesce(hadm_id, stay.hadm_id)",
          on: { person_id: person.id },
          missing: empty,
        }
    columns: { person: person.id, visit: visit.id, start: time }
  coded:
    params: [target, code]
    columns:
      {
        concept: "coalesce(target.concept_id, 0)",
        source_concept: target.source_concept_id,
        source_value: code,
      }
