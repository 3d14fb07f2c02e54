id: encounters
description: Every encounter, in one shape for all Synthea versions.
from: encounters.csv
optional: true
optional_columns: [organization, provider, encounterclass, base_encounter_cost, cost]
pass_through: true
columns:
  # Large exports give one id to several encounters. The later ones get their row number added.
  visit_key: if(row_number() over (partition by id) = 1, id, id || '#' || _row)
  id_is_reused: patient <> first_value(patient) over (partition by id rows unbounded preceding)
  class: lower(encounterclass)
  start: start::timestamp
  stop: stop::timestamp
  # Early 2.x exports have no ORGANIZATION, and put its id in PROVIDER.
  organization: coalesce(organization, provider)
  charge: coalesce(base_encounter_cost, cost)::double
