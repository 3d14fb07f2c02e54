expressions:
  # The vocabulary id for a value of SYSTEM.
  vocabulary_of:
    params: name
    expr: >-
      case
        when name in ('SNOMED-CT', 'http://snomed.info/sct', 'Unknown') then 'SNOMED'
        when name in ('ICD10', 'http://hl7.org/fhir/sid/icd-10-cm') then 'ICD10CM'
        when name = 'http://www.nlm.nih.gov/research/umls/rxnorm' then 'RxNorm'
        when name = 'http://loinc.org' then 'LOINC'
        else name
      end
  # A code with two targets makes two rows, and only the first is charged.
  first_charge: if(target.nth > 1, null, coalesce(base_cost, cost)::double)
blocks:
  # Finds the rare encounter whose id another patient's encounter had first.
  reused_id:
    with:
      reused:
        from: encounters
        on: { patient: patient, id: encounter }
        where: reused.id_is_reused
        expect_misses: true
        keep: first
        exact_keys: true
  # What every file gives to the `events` view. `home` is the domain of a code with no standard concept.
  coded:
    params: [home, start]
    columns:
      domain: coalesce(target.domain, home)
      patient: patient
      visit_key: coalesce(reused.visit_key, encounter)
      code: code
      concept_id: coalesce(target.concept_id, 0)
      source_concept_id: target.source_concept_id
      value_concept_id: target.value_concept_id
      start: start::timestamp
  # What every table of events takes from that view.
  event:
    params: [visit_key, concept_id, source_concept_id]
    with:
      person: { lookup: person, key: patient }
      visit: { lookup: visit_detail, key: visit_key, on: { person_id: person.id }, missing: empty }
    columns:
      person: person.id
      visit: visit.visit_occurrence_id
      visit_detail: visit.id
      provider: visit.provider_id
      concept: concept_id
      start: start
      type: 32817 # EHR
      source_value: code
      source_concept: source_concept_id
  result:
    columns:
      value: number
      value_concept: value_concept_id
      value_source_value: value
      unit: unit_concept_id
      unit_source_value: unit
