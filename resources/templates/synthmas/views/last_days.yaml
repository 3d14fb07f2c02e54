id: last_days
description: The day of the latest event of each kind.
union:
  - { from: patients.csv, group_by: [], columns: { day: "max(greatest(birthdate::date, deathdate::date))" } }
  - { from: encounters, group_by: [], columns: { day: max(start)::date } }
  - { from: events, group_by: [], columns: { day: max(start)::date } }
  - { from: allergies.csv, optional: true, group_by: [], columns: { day: max(start::date) } }
