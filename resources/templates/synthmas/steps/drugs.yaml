id: synthmas-drugs
description: Events of the Drug domain, and the unmapped codes of medications.csv and immunizations.csv.
maps:
  - from: events
    to: drug_exposure
    where: domain = 'Drug'
    store_index_map: if(charge is null, null, _key) # for the claims step
    with:
      person: { lookup: person, key: patient }
      visit: { lookup: visit_detail, key: visit_key, on: { person_id: person.id }, missing: empty }
    columns:
      person_id: person.id
      visit_occurrence_id: visit.visit_occurrence_id
      visit_detail_id: visit.id
      provider_id: visit.provider_id
      drug_concept_id: concept_id
      drug_exposure_start_date: start
      drug_exposure_start_datetime: start
      # The CDM needs an end, and Synthea gives no days' supply to work one out from.
      drug_exposure_end_date: { expr: "coalesce(stop, start)", not_before: start }
      drug_exposure_end_datetime: { expr: "coalesce(stop, start)", not_before: start }
      verbatim_end_date: stop
      drug_type_concept_id: if(prescribed, 32838, 32817) # EHR prescription, or EHR
      refills: refills
      quantity: quantity
      drug_source_value: code
      drug_source_concept_id: source_concept_id
