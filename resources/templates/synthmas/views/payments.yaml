id: payments
description: What was paid for each line of a claim, and by whom.
from: claims_transactions.csv
optional: true
# Transfers only pass the debt on, from one insurer to the next or to the patient.
where: type in ('CHARGE', 'PAYMENT')
group_by: [appointmentid, procedurecode, fromdate, claimid]
columns:
  encounter: appointmentid
  code: procedurecode
  start: fromdate::timestamp
  # A renewal can put a drug on two claims at one instant. They come in the order of medications.csv.
  turn: row_number() over (partition by appointmentid, procedurecode, fromdate)
  # Insurers, primary and secondary, pay by ECHECK. Patients pay a COPAY, and the rest by CASH, CHECK or CC.
  by_payer: sum(if(method = 'ECHECK', payments::decimal(18, 2), 0))
  by_patient: sum(if(method <> 'ECHECK', payments::decimal(18, 2), 0))
  copay: sum(if(method = 'COPAY', payments::decimal(18, 2), 0))
