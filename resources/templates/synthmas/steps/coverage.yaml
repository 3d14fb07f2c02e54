id: synthmas-coverage
description: Who insured each patient, and when.
maps:
  - from: payer_transitions.csv
    optional: true
    # START_DATE and END_DATE came with 3.2. The columns before them hold instants in 3.0, and bare years in 2.x.
    optional_columns: [start_date, end_date, start_year, end_year]
    to: payer_plan_period
    with:
      insurer: { from: payers.csv, optional: true, on: { id: payer }, keep: first }
    columns:
      person_id: { lookup: person, key: patient }
      payer_plan_period_start_date: &start >-
        if(length(start_year) = 4, start_year || '-01-01', coalesce(start_date, start_year))
      payer_plan_period_end_date:
        # Synthea ends a plan that is still running in the year 292278994. OMOP writes 2099-12-31 for that.
        expr: >-
          case
            when coalesce(end_date, end_year) is null or coalesce(end_date, end_year) like '292278994%' then '2099-12-31'
            when length(end_year) = 4 then end_year || '-12-31'
            else coalesce(end_date, end_year)
          end
        not_before: *start
      payer_source_value: payer
      plan_source_value: insurer.name
