id: synthmas-procedures
description: Events of the Procedure domain, and the unmapped codes of procedures.csv.
maps:
  - from: events
    to: procedure_occurrence
    where: domain = 'Procedure'
    store_index_map: if(charge is null, null, _key) # for the claims step
    use: event
    columns:
      end: { expr: stop, not_before: start }
      quantity: quantity
