id: turns
description: For the transactions of those items, which of the like charges each one belongs to.
from: claims_transactions.csv
optional: true
with:
  repeat:
    from: repeats
    on: { item: "hash(appointmentid, procedurecode, fromdate::timestamp)" }
    keep: first
    missing: skip
columns:
  line: _row
  # A CHARGE comes before its payments, and like charges come in the order of their clinical file.
  turn: count(*) filter (where upper(type) = 'CHARGE') over (partition by repeat.item order by _row)
