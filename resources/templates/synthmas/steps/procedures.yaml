id: synthmas-procedures
description: Events of the Procedure domain, and the unmapped codes of procedures.csv.
maps:
  - from: events
    to: procedure_occurrence
    where: domain = 'Procedure'
    store_index_map: if(charge is null, null, _key) # for the claims step
    columns:
      person_id: { lookup: person, key: patient }
      visit_occurrence_id: { lookup: visit_occurrence, key: visit_key, missing: empty }
      visit_detail_id: { lookup: visit_detail, key: visit_key, missing: empty }
      provider_id: { lookup: provider, key: provider, missing: empty }
      procedure_concept_id: concept_id
      procedure_date: start
      procedure_datetime: start
      procedure_end_date: { expr: stop, not_before: start }
      procedure_end_datetime: { expr: stop, not_before: start }
      procedure_type_concept_id: 32817 # EHR
      quantity: quantity
      procedure_source_value: code
      procedure_source_concept_id: source_concept_id
