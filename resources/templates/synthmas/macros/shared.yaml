blocks:
  # A charge and what was paid for it. Claims name a charge only by its encounter, code and start.
  cost:
    params: [encounter, turn]
    with:
      paid:
        from: payments
        on: { patient: patient, encounter: encounter, code: code, start: start, turn: turn }
        exact_keys: true
    columns:
      cost_type_concept_id: 32814 # Cost record
      currency_concept_id: 44818668 # US dollar
      total_charge: charge
      total_paid: paid.by_payer + paid.by_patient
      paid_by_payer: paid.by_payer
      paid_by_patient: paid.by_patient
      paid_patient_copay: paid.copay
  address:
    columns: { street: address, city: city, state: state, zip: zip, lat: lat::double, lon: lon::double }
  attended:
    columns:
      person_id: { lookup: person, key: patient }
      provider_id: { lookup: provider, key: provider, missing: empty }
      care_site_id: { lookup: care_site, key: organization, missing: empty }
