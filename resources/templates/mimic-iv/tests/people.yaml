given:
  hosp/patients.csv.gz: [{ subject_id: 1, gender: F, anchor_age: 52, anchor_year: 2180, dod: 2181-03-05 }]
tests:
  - name: The year of birth is the anchor year less the age, and the race is the first answer given
    given:
      hosp/admissions.csv.gz:
        - { subject_id: 1, admittime: "2180-09-01 08:00:00", race: WHITE }
        - { subject_id: 1, admittime: "2180-01-01 08:00:00", race: UNKNOWN }
        - { subject_id: 1, admittime: "2180-05-01 08:00:00", race: BLACK/CAPE VERDEAN }
    expect:
      person:
        - { person_source_value: "1", year_of_birth: 2128, gender_concept_id: 8532, race_concept_id: 8516 }

  - name: Hispanic is an ethnicity, and no race
    given:
      hosp/admissions.csv.gz: [{ subject_id: 1, admittime: "2180-01-01 08:00:00", race: HISPANIC OR LATINO }]
    expect:
      person: [{ race_concept_id: 0, ethnicity_concept_id: 38003563 }]

  - name: A death in the hospital has its time
    given:
      hosp/admissions.csv.gz: [{ subject_id: 1, deathtime: "2181-03-05 22:20:00" }]
    expect:
      death: [{ death_date: 2181-03-05, death_datetime: "2181-03-05 22:20:00", death_type_concept_id: 32817 }]

  - name: Any other death comes from the state's records
    expect:
      death: [{ death_date: 2181-03-05, death_datetime: null, death_type_concept_id: 32815 }]
