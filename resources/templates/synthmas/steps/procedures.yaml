id: synthmas-procedures
description: Events of the Procedure domain, and the unmapped codes of procedures.csv.
maps:
  - from: events
    to: procedure_occurrence
    where: domain = 'Procedure'
    store_index_map: if(charge is null, null, _key) # for the claims step
    with:
      person: { lookup: person, key: patient }
      visit: { lookup: visit_detail, key: visit_key, on: { person_id: person.id }, missing: empty }
    columns:
      person_id: person.id
      visit_occurrence_id: visit.visit_occurrence_id
      visit_detail_id: visit.id
      provider_id: visit.provider_id
      procedure_concept_id: concept_id
      procedure_date: start
      procedure_datetime: start
      procedure_end_date: { expr: stop, not_before: start }
      procedure_end_datetime: { expr: stop, not_before: start }
      procedure_type_concept_id: 32817 # EHR
      quantity: quantity
      procedure_source_value: code
      procedure_source_concept_id: source_concept_id
