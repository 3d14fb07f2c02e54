id: charges
description: Every procedure, medication and immunization that has a price.
from: events
where: charge is not null
pass_through: true
columns:
  domain: if(domain in ('Condition', 'Procedure', 'Drug', 'Device', 'Measurement'), domain, 'Observation')
  encounter: split_part(visit_key, '#', 1)
  # Numbers the charges that share an encounter, code and start. The encounter's own charge is the first.
  turn: row_number() over (partition by patient, visit_key, code, start) + if(shares_visit_code, 1, 0)
