id: mimic-death
description: Deaths in the hospital, and those that the state recorded up to a year after the last discharge.
maps:
  - from: hosp/patients.csv.gz
    to: death
    with:
      stay:
        from: hosp/admissions.csv.gz
        on: { subject_id: subject_id }
        where: stay.deathtime is not null
        keep: last
        order_by: deathtime
    where: coalesce(dod, stay.deathtime) is not null
    columns:
      person_id: { lookup: person, key: subject_id }
      death_date: coalesce(dod::date, stay.deathtime::date)
      death_datetime:
        expr: if(dod::date <> stay.deathtime::date, null, stay.deathtime::timestamp)
        note: Only a death in the hospital has a time.
      death_type_concept_id:
        expr: if(stay.deathtime is null, 32815, 32817)
        note: Death Certificate, or EHR for a death in the hospital.
