id: mimic-prescriptions
description: Drugs that were ordered, by their NDC or else by their name and strength.
maps:
  - from: hosp/prescriptions.csv.gz
    to: by_domain
    unmapped: drug_exposure
    use: { event: { code: "coalesce(nullif(ndc, '0'), drug)" } }
    with:
      target:
        first_of:
          - { concept: "nullif(ndc, '0')", vocabulary: NDC, description: drug }
          - { concept: "concat_ws(' ', drug, prod_strength)", vocabulary: mimiciv_drug_ndc }
    where: starttime is not null
    stable_id: ["'prescription'", pharmacy_id, drug_type, drug]
    columns:
      start: starttime
      end: { expr: stoptime, not_before: starttime, note: Some orders were stopped before they began. }
      type: 32838 # EHR prescription
      provider: { lookup: provider, key: order_provider_id }
      route_concept_id: { concept: route, vocabulary: mimiciv_drug_route }
      route_source_value: route
      sig: { expr: "dose_val_rx || coalesce(' ' || dose_unit_rx, '')", note: One dose. No total is known. }
