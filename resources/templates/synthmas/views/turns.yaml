id: turns
description: For each transaction of a repeated charge, which of the repeats it belongs to.
from: claims_transactions.csv
optional: true
with:
  repeat:
    from: charges
    on: { patient: patientid, encounter: appointmentid, code: procedurecode, start: "fromdate::timestamp" }
    where: repeat.turn > 1 # a renewed prescription, for one
    keep: first
    missing: skip
    expect_misses: true
    exact_keys: true
columns:
  patient: patientid
  line: _row
  # A CHARGE comes before its payments, and repeated charges come in the order of their clinical file.
  turn: >-
    count(*) filter (where upper(type) = 'CHARGE')
    over (partition by patientid, repeat.encounter, repeat.code, repeat.start order by _row)
