blocks:
  # The ward stay and caregiver of a row of an ICU file, and its item's label.
  in_icu:
    params: time
    with:
      item: { from: icu/d_items.csv.gz, optional: true, on: { itemid: itemid } }
      ward:
        from: hosp/transfers.csv.gz
        on: { subject_id: subject_id, hadm_id: hadm_id }
        where: time::timestamp between ward.intime and ward.outtime
        keep: last
        order_by: intime
    columns:
      visit_detail: { lookup: visit_detail, key: ward.transfer_id, note: The ward stay that covers the time. }
      provider: { lookup: provider, key: caregiver_id }
      start: time
      type: 32817 # EHR
