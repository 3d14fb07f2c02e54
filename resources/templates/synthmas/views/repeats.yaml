id: repeats
description: The few encounters that charge one code more than once at one instant, as a renewed prescription does.
from: charges
where: turn > 1
columns:
  encounter: encounter
