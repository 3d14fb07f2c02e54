id: certificates
description: Causes of death, from the encounters at which a death was certified.
from: encounters.csv
optional: true
optional_columns: [reasoncode, reasondescription]
with:
  cause: { concept: reasoncode, description: reasondescription, vocabulary: SNOMED }
where: code = '308646001' and reasoncode is not null
columns:
  patient: patient
  code: reasoncode
  concept_id: cause.concept_id
  source_concept_id: cause.source_concept_id
