id: repeats
description: The few charges that repeat an encounter, code and start, as a renewed prescription is.
from: charges
where: turn > 1
columns:
  encounter: encounter
  code: code
  start: start
