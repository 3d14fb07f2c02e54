id: twins
description: The rare encounters whose id another patient's encounter had first.
from: encounters
where: is_twin
columns:
  id: id
  patient: patient
  visit_key: visit_key
