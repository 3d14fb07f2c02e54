id: events
description: >-
  The rows of all clinical files but allergies.csv, once for each standard concept. The steps share them out
  by `domain`; a code with no standard concept takes the domain of its file.
union:
  - from: conditions.csv
    optional: true
    optional_columns: [system]
    use: [reused_id, coded: { home: "'Condition'" }]
    with:
      target: { concept: code, description: description, vocabulary: SNOMED, system: vocabulary_of(system) }
    columns: { stop: stop::timestamp }

  - from: observations.csv
    optional: true
    optional_columns: [type]
    use: [reused_id, coded: { home: "'Observation'", start: date }]
    with:
      target: { concept: code, description: description, vocabulary: LOINC }
      unit: { concept: units, description: units, vocabulary: UCUM }
    columns:
      value: value
      # A text answer stays text even where it is all digits, as a postcode is.
      number: if(lower(type) = 'text', null, try_cast(value as double))
      unit: units
      unit_concept_id: coalesce(unit.concept_id, target.unit_concept_id)
      unit_source_concept_id: unit.source_concept_id

  - from: procedures.csv
    optional: true
    # 2.x has DATE for START and STOP, and at first COST for BASE_COST.
    optional_columns: [start, stop, date, system, base_cost, cost]
    use: [reused_id, coded: { home: "'Procedure'", start: "coalesce(start, date)" }]
    with:
      target: { concept: code, description: description, vocabulary: SNOMED, system: vocabulary_of(system) }
      visit:
        from: encounters
        on: { patient: patient, visit_key: "coalesce(reused.visit_key, encounter)" }
        exact_keys: true
    columns:
      stop: stop::timestamp
      charge: first_charge()
      # The claim then holds the same charge twice; see `turn` in charges.yaml.
      shares_visit_code: code = visit.code and coalesce(start, date)::timestamp = visit.start

  - from: medications.csv
    optional: true
    optional_columns: [base_cost, cost, dispenses, totalcost]
    use: [reused_id, coded: { home: "'Drug'" }]
    with: { target: { concept: code, description: description, vocabulary: RxNorm } }
    columns:
      stop: stop::timestamp
      prescribed: "true"
      refills: nullif(dispenses::integer, 0) - 1
      charge: first_charge()
      cost_with_refills: totalcost::double

  - from: immunizations.csv
    optional: true
    optional_columns: [base_cost, cost]
    use: [reused_id, coded: { home: "'Drug'", start: date }]
    with: { target: { concept: code, description: description, vocabulary: CVX } }
    columns: { charge: first_charge() }

  - from: devices.csv
    optional: true
    use: [reused_id, coded: { home: "'Device'" }]
    with: { target: { concept: code, description: description, vocabulary: SNOMED } }
    columns: { stop: stop::timestamp, udi: udi }

  - from: supplies.csv
    optional: true
    use: [reused_id, coded: { home: "'Device'", start: date }]
    with: { target: { concept: code, description: description, vocabulary: SNOMED } }
    columns: { quantity: quantity::integer }
