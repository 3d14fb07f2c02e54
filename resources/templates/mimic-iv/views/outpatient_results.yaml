id: outpatient_results
description: The online medical record, with each blood pressure split into its two numbers.
from: hosp/omr.csv.gz
pass_through: true
columns:
  systolic: if(result_name like 'Blood Pressure%', split_part(result_value, '/', 1), null)
  diastolic: if(result_name like 'Blood Pressure%', nullif(split_part(result_value, '/', 2), ''), null)
  other: if(result_name like 'Blood Pressure%', null, result_value)
