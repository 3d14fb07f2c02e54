id: synthmas-claims
description: Each charge once, on the first row that its source row became, with what was paid for it.
# A charge goes with its event: where another step leaves the event out, `skip` filters the charge too.
maps:
  - from: encounters
    to: cost
    with:
      paid: { from: payments, on: { encounter: id, code: code, start: start, turn: 1 } }
    where: charge is not null
    columns:
      cost_event_id: { lookup: visit_occurrence, key: visit_key, missing: skip }
      cost_domain_id: { value: Visit }
      total_cost: charge
      cost_type_concept_id: 32814 # Cost record
      currency_concept_id: 44818668 # US dollar
      total_charge: charge
      total_paid: paid.by_payer + paid.by_patient
      paid_by_payer: paid.by_payer
      paid_by_patient: paid.by_patient
      paid_patient_copay: paid.copay

  - from: charges
    to: cost
    with:
      paid: { from: payments, on: { encounter: encounter, code: code, start: start, turn: turn } }
      drug: { lookup: drug_exposure, key: "if(domain = 'Drug', _key, null)", missing: skip }
      procedure: { lookup: procedure_occurrence, key: "if(domain = 'Procedure', _key, null)", missing: skip }
      measurement: { lookup: measurement, key: "if(domain = 'Measurement', _key, null)", missing: skip }
      observation: { lookup: observation, key: "if(domain = 'Observation', _key, null)", missing: skip }
      condition: { lookup: condition_occurrence, key: "if(domain = 'Condition', _key, null)", missing: skip }
      device: { lookup: device_exposure, key: "if(domain = 'Device', _key, null)", missing: skip }
    columns:
      cost_event_id: coalesce(drug.id, procedure.id, measurement.id, observation.id, condition.id, device.id)
      cost_domain_id: domain
      total_cost: coalesce(cost_with_refills, charge)
      cost_type_concept_id: 32814 # Cost record
      currency_concept_id: 44818668 # US dollar
      total_charge: charge
      total_paid: paid.by_payer + paid.by_patient
      paid_by_payer: paid.by_payer
      paid_by_patient: paid.by_patient
      paid_patient_copay: paid.copay
