id: repeats
description: The few items that are charged more than once, as a renewed prescription is.
from: charges
where: turn > 1
columns:
  item: item
