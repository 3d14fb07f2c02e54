id: mimic-icu
description: Fluids and drugs given, fluids put out, and procedures done in intensive care.
maps:
  - from: icu/inputevents.csv.gz
    optional: true
    to: by_domain
    unmapped: drug_exposure
    note: OHDSI has no map of these items. The project's own gives the ingredient of some common drugs, and is yours to extend.
    use: { event: { code: itemid }, in_icu: { time: starttime } }
    with:
      target: { concept: itemid, description: item.label, code_map: code-maps/icu-inputs.csv }
    where: statusdescription is distinct from 'Rewritten'
    stable_id: ["'input'", orderid, itemid]
    columns:
      end: { expr: endtime, not_before: starttime }
      quantity: if(amount::double > 0, amount::double, null)
      dose_unit_source_value: amountuom
      sig: item.label

  - from: icu/outputevents.csv.gz
    optional: true
    to: measurement
    use: { event: { code: itemid }, in_icu: { time: charttime } }
    with:
      target: { concept: itemid, description: item.label, vocabulary: mimiciv_outputevents }
    stable_id: ["'output'", stay_id, charttime, itemid]
    columns:
      value: value
      value_source_value: value
      unit: { concept: valueuom, vocabulary: [mimiciv_meas_unit, UCUM] }
      unit_source_value: valueuom

  - from: icu/procedureevents.csv.gz
    optional: true
    to: by_domain
    unmapped: procedure_occurrence
    use: { event: { code: itemid }, in_icu: { time: starttime } }
    with:
      target: { concept: itemid, description: item.label, vocabulary: mimiciv_proc_itemid }
    stable_id: ["'icu procedure'", orderid]
    columns:
      end: { expr: endtime, not_before: starttime }
