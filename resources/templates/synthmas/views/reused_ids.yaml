id: reused_ids
description: The rare encounters whose id another patient's encounter had first.
from: encounters
where: id_is_reused
columns:
  id: id
  patient: patient
  visit_key: visit_key
