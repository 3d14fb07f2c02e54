id: stays
description: For each inpatient encounter, the end of the unbroken stay that it is part of.
from: admissions
pass_through: true
columns:
  discharge: >-
    min(if(next_start <= reach, null, reach))
    over (partition by patient order by start rows between current row and unbounded following)
