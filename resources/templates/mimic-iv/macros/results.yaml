expressions:
  # The concept of the operator that a result such as '<0.01' starts with. Microbiology writes '>=' as '=>'.
  comparison:
    params: text
    expr: >-
      case
        when text like '<=%' then 4171754
        when text like '>=%' or text like '=>%' then 4171755
        when text like '<%' then 4171756
        when text like '>%' then 4172704
        when text like '=%' then 4172703
      end
  # The number in such a result.
  bound: { params: text, expr: "if(comparison(text) is null, null, try_cast(ltrim(text, '<=> ') as double))" }
blocks:
  of_specimen:
    columns:
      start: coalesce(charttime, chartdate)
      type: 32856 # Lab
      provider: { lookup: provider, key: order_provider_id }
      measurement_event_id: { lookup: specimen, key: micro_specimen_id, note: The specimen that was tested. }
