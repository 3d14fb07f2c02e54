id: charges
description: Every procedure, medication and immunization that has a price.
from: events
where: charge is not null
columns:
  domain: if(domain in ('Condition', 'Procedure', 'Drug', 'Device', 'Measurement'), domain, 'Observation')
  # Claims name a charge only by its encounter, code and instant. As one number, those are much quicker to match.
  item: hash(split_part(visit_key, '#', 1), code, start)
  # Tells apart the charges for one item. The encounter's own comes first.
  turn: row_number() over (partition by hash(visit_key, code, start)) + if(shares_visit_code, 1, 0)
  charge: charge
  cost_with_refills: cost_with_refills
