id: synthmas-drugs
description: Events of the Drug domain, and the unmapped codes of medications.csv and immunizations.csv.
maps:
  - from: events
    to: drug_exposure
    where: domain = 'Drug'
    store_index_map: if(charge is null, null, _key) # for the claims step
    use: event
    columns:
      # The CDM needs an end, and Synthea gives no days' supply to work one out from.
      end: { expr: "coalesce(stop, start)", not_before: start }
      verbatim_end_date: stop
      type: if(prescribed, 32838, 32817) # EHR prescription, or EHR
      refills: refills
      quantity: quantity
