id: events
description: >-
  The rows of all clinical files but allergies.csv, once for each standard concept. The steps share them out
  by `domain`; a code with no standard concept takes the domain of its file.
union:
  - from: conditions.csv
    optional: true
    optional_columns: [system]
    with:
      target: &snomed_or_system
        concept: code
        description: description
        vocabulary: SNOMED
        system: >-
          case
            when system in ('SNOMED-CT', 'http://snomed.info/sct', 'Unknown') then 'SNOMED'
            when system in ('ICD10', 'http://hl7.org/fhir/sid/icd-10-cm') then 'ICD10CM'
            when system = 'http://www.nlm.nih.gov/research/umls/rxnorm' then 'RxNorm'
            when system = 'http://loinc.org' then 'LOINC'
            else system
          end
      reused: &reused { from: reused_ids, on: { id: encounter, patient: patient }, keep: first }
    columns:
      domain: coalesce(target.domain, 'Condition')
      patient: patient
      visit_key: coalesce(reused.visit_key, encounter)
      code: code
      concept_id: coalesce(target.concept_id, 0)
      source_concept_id: target.source_concept_id
      value_concept_id: target.value_concept_id
      start: start::timestamp
      stop: stop::timestamp

  - from: observations.csv
    optional: true
    optional_columns: [type]
    with:
      target: { concept: code, description: description, vocabulary: LOINC }
      unit: { concept: units, description: units, vocabulary: UCUM }
      reused: *reused
    columns:
      domain: coalesce(target.domain, 'Observation')
      patient: patient
      visit_key: coalesce(reused.visit_key, encounter)
      code: code
      concept_id: coalesce(target.concept_id, 0)
      source_concept_id: target.source_concept_id
      value_concept_id: target.value_concept_id
      start: date::timestamp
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
    with:
      target: *snomed_or_system
      reused: *reused
      visit: { from: encounters, on: { visit_key: "coalesce(reused.visit_key, encounter)" } }
    columns:
      domain: coalesce(target.domain, 'Procedure')
      patient: patient
      visit_key: coalesce(reused.visit_key, encounter)
      code: code
      concept_id: coalesce(target.concept_id, 0)
      source_concept_id: target.source_concept_id
      value_concept_id: target.value_concept_id
      start: coalesce(start, date)::timestamp
      stop: stop::timestamp
      # A code with two targets makes two rows, and only the first is charged.
      charge: if(target.nth > 1, null, coalesce(base_cost, cost)::double)
      # The claim then holds the same charge twice; see `turn` in charges.yaml.
      shares_visit_code: code = visit.code and coalesce(start, date)::timestamp = visit.start

  - from: medications.csv
    optional: true
    optional_columns: [base_cost, cost, dispenses, totalcost]
    with:
      target: { concept: code, description: description, vocabulary: RxNorm }
      reused: *reused
    columns:
      domain: coalesce(target.domain, 'Drug')
      patient: patient
      visit_key: coalesce(reused.visit_key, encounter)
      code: code
      concept_id: coalesce(target.concept_id, 0)
      source_concept_id: target.source_concept_id
      value_concept_id: target.value_concept_id
      start: start::timestamp
      stop: stop::timestamp
      prescribed: "true"
      refills: nullif(dispenses::integer, 0) - 1
      charge: if(target.nth > 1, null, coalesce(base_cost, cost)::double)
      cost_with_refills: totalcost::double

  - from: immunizations.csv
    optional: true
    optional_columns: [base_cost, cost]
    with:
      target: { concept: code, description: description, vocabulary: CVX }
      reused: *reused
    columns:
      domain: coalesce(target.domain, 'Drug')
      patient: patient
      visit_key: coalesce(reused.visit_key, encounter)
      code: code
      concept_id: coalesce(target.concept_id, 0)
      source_concept_id: target.source_concept_id
      value_concept_id: target.value_concept_id
      start: date::timestamp
      charge: if(target.nth > 1, null, coalesce(base_cost, cost)::double)

  - from: devices.csv
    optional: true
    with:
      target: { concept: code, description: description, vocabulary: SNOMED }
      reused: *reused
    columns:
      domain: coalesce(target.domain, 'Device')
      patient: patient
      visit_key: coalesce(reused.visit_key, encounter)
      code: code
      concept_id: coalesce(target.concept_id, 0)
      source_concept_id: target.source_concept_id
      value_concept_id: target.value_concept_id
      start: start::timestamp
      stop: stop::timestamp
      udi: udi

  - from: supplies.csv
    optional: true
    with:
      target: { concept: code, description: description, vocabulary: SNOMED }
      reused: *reused
    columns:
      domain: coalesce(target.domain, 'Device')
      patient: patient
      visit_key: coalesce(reused.visit_key, encounter)
      code: code
      concept_id: coalesce(target.concept_id, 0)
      source_concept_id: target.source_concept_id
      value_concept_id: target.value_concept_id
      start: date::timestamp
      quantity: quantity::integer
