id: mimic-prescriptions
description: Drugs that were ordered, by their NDC or else by their name and strength.
maps:
  - from: hosp/prescriptions.csv.gz
    to: by_domain
    unmapped: drug_exposure
    use: { in_admission: {}, coded: { code: "coalesce(nullif(ndc, '0'), drug)" } }
    with:
      target:
        first_of:
          - { concept: "nullif(ndc, '0')", vocabulary: NDC, description: drug }
          - { concept: "concat_ws(' ', drug, prod_strength)", vocabulary: mimiciv_drug_ndc }
    where: starttime is not null
    stable_id: ["'prescription'", pharmacy_id, drug_type, drug]
    columns:
      start: starttime
      end:
        {
          expr: stoptime,
          not_before: starttime,
          note: An order that was stopped before it began ends at its start.,
        }
      verbatim_end_date: stoptime
      type: 32838 # EHR prescription
      provider: { lookup: provider, key: order_provider_id }
      route_concept_id: { concept: route, vocabulary: mimiciv_drug_route }
      route_source_value: route
      sig:
        {
          expr: "nullif(concat_ws(' ', dose_val_rx, dose_unit_rx), '')",
          note: "One dose, which may be a range. The total is not known.",
        }
      dose_unit_source_value: dose_unit_rx
