id: charges
description: Every encounter, procedure, medication and immunization that has a price.
# Claims name a charge only by its encounter, code and instant. `item` is those three as one number, which
# is much quicker to match, and `turn` tells apart the charges that share them.
union:
  - from: encounters
    where: charge is not null
    columns:
      domain: { value: Visit }
      event_key: visit_key
      item: hash(id, code, start)
      turn: 1
      charge: charge

  - from: events
    where: charge is not null
    columns:
      domain: if(domain in ('Condition', 'Procedure', 'Drug', 'Device', 'Measurement'), domain, 'Observation')
      event_key: _key
      item: hash(split_part(visit_key, '#', 1), code, start)
      # The encounter's own charge comes first.
      turn: row_number() over (partition by hash(visit_key, code, start)) + if(shares_visit_code, 1, 0)
      charge: charge
      cost_with_refills: cost_with_refills
