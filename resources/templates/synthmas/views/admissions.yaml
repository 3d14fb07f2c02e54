id: admissions
description: Each patient's inpatient encounters, with what it takes to find the gaps between them.
from: encounters
where: class = 'inpatient'
pass_through: true
columns:
  # The latest end so far: a long encounter may outlast those that begin after it.
  reach: max(greatest(start, stop)) over (partition by patient order by start rows unbounded preceding)
  next_start: lead(start) over (partition by patient order by start)
