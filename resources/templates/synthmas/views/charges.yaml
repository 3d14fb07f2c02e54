id: charges
description: Every procedure, medication and immunization that has a price.
from: events
where: charge is not null
columns:
  domain: if(domain in ('Condition', 'Procedure', 'Drug', 'Device', 'Measurement'), domain, 'Observation')
  # Claims name a charge only by its encounter, code and start.
  encounter: split_part(visit_key, '#', 1)
  code: code
  start: start
  # Numbers the charges that share those three. The encounter's own charge is the first.
  turn: row_number() over (partition by visit_key, code, start) + if(shares_visit_code, 1, 0)
  charge: charge
  cost_with_refills: cost_with_refills
