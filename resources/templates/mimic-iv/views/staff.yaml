id: staff
description: The providers and ICU caregivers that each file names. A provider's id starts with P, and a caregiver's is a number.
union:
  - from: hosp/admissions.csv.gz
    columns: { id: admit_provider_id }
  - from: hosp/labevents.csv.gz
    group_by: [order_provider_id]
    columns: { id: order_provider_id }
  - from: hosp/microbiologyevents.csv.gz
    group_by: [order_provider_id]
    columns: { id: order_provider_id }
  - from: hosp/prescriptions.csv.gz
    group_by: [order_provider_id]
    columns: { id: order_provider_id }
  - from: icu/inputevents.csv.gz
    optional: true
    group_by: [caregiver_id]
    columns: { id: caregiver_id }
  - from: icu/outputevents.csv.gz
    optional: true
    group_by: [caregiver_id]
    columns: { id: caregiver_id }
  - from: icu/procedureevents.csv.gz
    optional: true
    group_by: [caregiver_id]
    columns: { id: caregiver_id }
