id: turns
description: For each transaction of a repeated charge, which of the repeats it belongs to.
from: claims_transactions.csv
optional: true
with:
  repeat:
    from: repeats
    on: { encounter: appointmentid, code: procedurecode, start: "fromdate::timestamp" }
    keep: first
    missing: skip
columns:
  line: _row
  # A CHARGE comes before its payments, and repeated charges come in the order of their clinical file.
  turn: >-
    count(*) filter (where upper(type) = 'CHARGE')
    over (partition by repeat.encounter, repeat.code, repeat.start order by _row)
