id: synthmas-claims
description: Each charge once, on the first row that its source row became, with what was paid for it.
# A charge goes with its event: where another step leaves the event out, `skip` filters the charge too.
maps:
  - from: encounters
    to: cost
    use: { cost: { encounter: id, turn: 1 } }
    where: charge is not null
    columns:
      cost_event_id: { lookup: visit_occurrence, key: visit_key, missing: skip }
      cost_domain_id: { value: Visit }
      total_cost: charge

  - from: charges
    to: cost
    use: cost
    with:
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
