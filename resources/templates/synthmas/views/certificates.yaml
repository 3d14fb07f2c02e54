id: certificates
description: Causes of death, from the encounters at which a death was certified.
from: encounters
where: code = '308646001' and reason is not null
columns:
  patient: patient
  cause: reason
