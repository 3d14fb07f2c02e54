id: synthmas-claims
description: Each charge once, on the first row that its source row became, with what was paid for it.
maps:
  - from: charges
    to: cost
    with:
      paid: { from: payments, on: { item: item, turn: turn } }
      # A charge goes with its event: where another step leaves the event out, the charge is filtered too.
      visit: { lookup: visit_occurrence, key: "if(domain = 'Visit', event_key, null)", missing: skip }
      drug: { lookup: drug_exposure, key: "if(domain = 'Drug', event_key, null)", missing: skip }
      procedure:
        { lookup: procedure_occurrence, key: "if(domain = 'Procedure', event_key, null)", missing: skip }
      measurement: { lookup: measurement, key: "if(domain = 'Measurement', event_key, null)", missing: skip }
      observation: { lookup: observation, key: "if(domain = 'Observation', event_key, null)", missing: skip }
      condition:
        { lookup: condition_occurrence, key: "if(domain = 'Condition', event_key, null)", missing: skip }
      device: { lookup: device_exposure, key: "if(domain = 'Device', event_key, null)", missing: skip }
    columns:
      cost_event_id: coalesce(visit.id, drug.id, procedure.id, measurement.id, observation.id, condition.id, device.id)
      cost_domain_id: domain
      cost_type_concept_id: 32814 # Cost record
      currency_concept_id: 44818668 # US dollar
      total_charge: charge
      total_cost: coalesce(cost_with_refills, charge)
      total_paid: paid.by_payer + paid.by_patient
      paid_by_payer: paid.by_payer
      paid_by_patient: paid.by_patient
      paid_patient_copay: paid.copay
