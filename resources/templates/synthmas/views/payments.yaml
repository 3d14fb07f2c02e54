id: payments
description: What was paid for each charge, and by whom.
from: claims_transactions.csv
optional: true
with:
  repeat: { from: turns, on: { patient: patientid, line: _row }, exact_keys: true, expect_misses: true }
# Transfers only pass the debt on, from one insurer to the next or to the patient.
where: method is not null or upper(type) = 'CHARGE'
group_by: [patientid, appointmentid, procedurecode, "fromdate::timestamp", repeat.turn]
columns:
  patient: patientid
  encounter: appointmentid
  code: procedurecode
  start: fromdate::timestamp
  turn: coalesce(repeat.turn, 1)
  # Insurers, primary and secondary, pay by ECHECK. Patients pay a COPAY, and the rest by CASH, CHECK or CC.
  by_payer: sum(if(upper(method) = 'ECHECK', payments::decimal(18, 2), 0))::decimal(18, 2)
  by_patient: sum(if(upper(method) <> 'ECHECK', payments::decimal(18, 2), 0))::decimal(18, 2)
  copay: sum(if(upper(method) = 'COPAY', payments::decimal(18, 2), 0))::decimal(18, 2)
