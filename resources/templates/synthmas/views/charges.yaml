id: charges
description: Every encounter, procedure, medication and immunization that has a price.
union:
  - from: encounters
    where: charge is not null
    columns:
      domain: { value: Visit }
      event_key: visit_key
      encounter: id
      code: code
      start: start
      turn: 1
      charge: charge

  - from: events
    where: charge is not null
    columns:
      domain: if(domain in ('Condition', 'Procedure', 'Drug', 'Device', 'Measurement'), domain, 'Observation')
      event_key: _key
      encounter: split_part(visit_key, '#', 1)
      code: code
      start: start
      # Tells apart like charges: one code, in one encounter, at one instant.
      # The encounter's own charge comes first.
      turn: row_number() over (partition by visit_key, code, start) + if(shares_visit_code, 1, 0)
      charge: charge
      cost_with_refills: cost_with_refills
