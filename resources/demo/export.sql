-- The lives as Synthea 3.3 would export them: each view in the schema `source` becomes a CSV file.
CREATE SCHEMA source;

CREATE MACRO id_of(key) AS ((key::UHUGEINT << 64) + draw(key, 'id'))::UUID;
CREATE MACRO instant(moment) AS strftime(moment, '%Y-%m-%dT%H:%M:%SZ');
CREATE MACRO system_of(vocabulary) AS
  CASE vocabulary WHEN 'SNOMED' THEN 'SNOMED-CT' WHEN 'ICD10CM' THEN 'ICD10' ELSE vocabulary END;
CREATE MACRO street(key) AS (1 + upto(key, 'house', 400)) || ' '
  || pick(key, 'street', ['Alder', 'Birch', 'Fern', 'Heather', 'Mill', 'Orchard', 'Pond', 'Willow']) || ' '
  || pick(key, 'kind', ['Lane', 'Road', 'Street', 'Way']);
-- The digits, as in Synthea, show that nobody is meant.
CREATE MACRO given_name(key, sex) AS pick(key, 'given', if(sex = 'F',
  ['Ada', 'Chloé', 'Ines', 'June', 'Mei', 'Nora', 'Priya', 'Zoe'],
  ['Amir', 'Ben', 'Emil', 'José', 'Kofi', 'Leo', 'Owen', 'Wei'])) || (100 + upto(key, 'given digits', 900));
CREATE MACRO family_name(key) AS
  pick(key, 'family', ['Ash', 'Brook', 'Dale', 'Field', 'Glen', 'Heath', 'Marsh', 'O''Hill', 'Reed', 'Vale'])
  || (100 + upto(key, 'family digits', 900));
-- Empty for what is still going on when the patient's record ends.
CREATE MACRO ending(start, days, until) AS if(start::DATE + days::INTEGER <= until, start + to_days(days::INTEGER), NULL);

CREATE VIEW source.patients AS
SELECT id_of(person_key) AS Id, born AS BIRTHDATE, died AS DEATHDATE,
  given_name(person_key, sex) AS "FIRST", family_name(person_key) AS "LAST",
  CASE
    WHEN roll(person_key, 'race') < 0.68 THEN 'white' WHEN roll(person_key, 'race') < 0.82 THEN 'black'
    WHEN roll(person_key, 'race') < 0.93 THEN 'asian' ELSE pick(person_key, 'rare', ['native', 'hawaiian', 'other'])
  END AS RACE,
  if(roll(person_key, 'ethnicity') < 0.14, 'hispanic', 'nonhispanic') AS ETHNICITY, sex AS GENDER,
  street(person_key) AS ADDRESS, city AS CITY, 'Massachusetts' AS STATE, county AS COUNTY,
  if(roll(person_key, 'zip') < 0.85, zip, NULL) AS ZIP,
  (lat + roll(person_key, 'lat') / 20)::DECIMAL(9, 5) AS LAT, (lon + roll(person_key, 'lon') / 20)::DECIMAL(9, 5) AS LON
FROM people JOIN towns USING (town) ORDER BY person;

CREATE VIEW source.organizations AS
SELECT id_of(site_key(town, site)) AS Id, city || [' Hospital', ' Family Practice', ' Health Center'][site + 1] AS NAME,
  street(site_key(town, site)) AS ADDRESS, city AS CITY, 'MA' AS STATE, zip || '-100' || site AS ZIP, lat AS LAT, lon AS LON
FROM towns, (SELECT range::INTEGER AS site FROM range(3)) ORDER BY town, site;

CREATE VIEW source.providers AS
SELECT id_of(key) AS Id, id_of(site_key(town, site)) AS ORGANIZATION,
  given_name(key, sex) || ' ' || family_name(key) AS NAME, sex AS GENDER,
  if(site = 0 AND seat = 0, 'INTERNAL MEDICINE', 'GENERAL PRACTICE') AS SPECIALITY
FROM (
  SELECT *, clinician_key(town, site, seat) AS key, pick(key, 'sex', ['F', 'M']) AS sex
  FROM towns, (SELECT range::INTEGER AS site FROM range(3)), (SELECT range::INTEGER AS seat FROM range(3)))
ORDER BY town, site, seat;

CREATE VIEW source.payers AS SELECT id_of(plan_key(plan)) AS Id, name AS NAME FROM plans ORDER BY plan;

CREATE VIEW source.payer_transitions AS
SELECT id_of(person_key) AS PATIENT, instant(greatest(since, make_date(min(year), 1, 1))) AS START_DATE,
  instant(least(until, make_date(max(year), 12, 31))) AS END_DATE, id_of(plan_key(plan)) AS PAYER
FROM (SELECT *, plan_of(person_key, born, year) AS plan FROM person_years)
GROUP BY person, person_key, since, until, plan, year // 4 ORDER BY person, min(year);

CREATE MACRO encounter_code(reason, class) AS if(reason = 'certificate', '308646001', 'VISIT-' || upper(class));

CREATE VIEW source.encounters AS
SELECT id_of(key) AS Id, instant(start) AS START, instant(stop) AS STOP, id_of(person_key) AS PATIENT,
  id_of(site_key(town, site)) AS ORGANIZATION, id_of(clinician_key(town, site, upto(key, 'seat', 3))) AS PROVIDER,
  id_of(plan_key(plan)) AS PAYER, class AS ENCOUNTERCLASS, encounter_code(reason, class) AS CODE,
  if(reason = 'certificate', 'Death certified', 'Encounter (' || class || ')') AS DESCRIPTION, price AS BASE_ENCOUNTER_COST,
  CASE
    WHEN reason = 'certificate' THEN pick(key, 'cause', ['DX-HEART', 'DX-HEART', 'DX-PNEUMONIA', 'DX-KIDNEY'])
    WHEN reason NOT IN ('checkup', 'transfer') THEN reason
  END AS REASONCODE
FROM main.encounters;

CREATE VIEW source.conditions AS
SELECT day AS START, ending(day, days, until)::DATE AS STOP, id_of(person_key) AS PATIENT, id_of(key) AS ENCOUNTER,
  system_of(vocabulary) AS SYSTEM, code AS CODE, name AS DESCRIPTION
FROM episodes JOIN people USING (person) JOIN codes USING (code) ORDER BY person, day, key;

CREATE VIEW source.allergies AS
SELECT start::DATE AS START, NULL AS STOP, id_of(person_key) AS PATIENT, id_of(key) AS ENCOUNTER, code AS CODE,
  system_of(vocabulary) AS SYSTEM, name AS DESCRIPTION, 'allergy' AS TYPE, category AS CATEGORY
FROM (
    SELECT person, person_key, min(start) AS start, arg_min(key, (start, key)) AS key
    FROM main.encounters WHERE reason <> 'certificate' GROUP BY ALL),
  (VALUES ('AL-POLLEN', 'environment', 0.12), ('AL-MITES', 'environment', 0.06), ('AL-PEANUT', 'food', 0.03),
    ('IN-ASPIRIN', 'medication', 0.02)) AS allergen(code, category, share)
  JOIN codes USING (code)
WHERE roll(person_key, code) < share OR (person = 1 AND code = 'AL-POLLEN') ORDER BY person, code;

CREATE MACRO events_of(kind) AS TABLE
SELECT events.*, id_of(person_key) AS patient, id_of(encounter_key) AS encounter,
  code, name, vocabulary, days, typical, unit, answers
FROM events JOIN care ON item = care.position JOIN codes USING (code) WHERE file = kind
ORDER BY person, start, encounter_key, item;

CREATE VIEW source.observations AS
SELECT instant(start) AS DATE, patient AS PATIENT, encounter AS ENCOUNTER, code AS CODE, name AS DESCRIPTION,
  coalesce(number::DECIMAL(9, 1)::VARCHAR, pick(person_key, code, string_split(coalesce(answers, ''), '|'))) AS VALUE,
  unit AS UNITS, if(answers IS NULL, 'numeric', 'text') AS TYPE
FROM events_of('observations');

CREATE VIEW source.procedures AS
SELECT instant(start) AS START, instant(start + INTERVAL 15 MINUTE) AS STOP, patient AS PATIENT, encounter AS ENCOUNTER,
  system_of(vocabulary) AS SYSTEM, code AS CODE, name AS DESCRIPTION, price AS BASE_COST
FROM events_of('procedures');

CREATE VIEW source.medications AS
SELECT instant(start) AS START, instant(ending(event.start, days, until)) AS STOP, patient AS PATIENT,
  id_of(plan_key(plan)) AS PAYER, encounter AS ENCOUNTER, code AS CODE, name AS DESCRIPTION, price AS BASE_COST,
  greatest(1, days // 30) AS DISPENSES, price * DISPENSES AS TOTALCOST
FROM events_of('medications') AS event;

CREATE VIEW source.immunizations AS
SELECT instant(start) AS DATE, patient AS PATIENT, encounter AS ENCOUNTER, code AS CODE, name AS DESCRIPTION, price AS BASE_COST
FROM events_of('immunizations');

CREATE VIEW source.devices AS
SELECT instant(start) AS START, instant(ending(event.start, days, until)) AS STOP, patient AS PATIENT,
  encounter AS ENCOUNTER, code AS CODE, name AS DESCRIPTION, '(01)' || lpad((key % 100000000000000)::VARCHAR, 14, '0') AS UDI
FROM events_of('devices') AS event;

CREATE VIEW source.supplies AS
SELECT start::DATE AS DATE, patient AS PATIENT, encounter AS ENCOUNTER, code AS CODE, name AS DESCRIPTION,
  typical::INTEGER AS QUANTITY
FROM events_of('supplies');

CREATE TABLE bills AS
SELECT person_key, encounter_key, key, start, code, price, plan,
  if(item = 0, least(copay, price), 0) AS copaid,
  ((price - copaid) * percent_covered * 0.01)::DECIMAL(9, 2) AS covered, price - copaid - covered AS rest
FROM (
  SELECT person, person_key, key AS encounter_key, key, start, 0 AS item, encounter_code(reason, class) AS code, price, plan
  FROM main.encounters
  UNION ALL
  SELECT person, person_key, encounter_key, key, start, item, code, events.price, plan
  FROM events JOIN care ON item = care.position WHERE events.price IS NOT NULL
) JOIN plans USING (plan)
ORDER BY person, start, encounter_key, item;

-- A charge, the copay, the insurer's share, and the rest passed on to the patient.
CREATE VIEW source.claims_transactions AS
SELECT claim AS CLAIMID, patient AS PATIENTID,
  ['CHARGE', 'PAYMENT', 'PAYMENT', 'TRANSFEROUT', 'TRANSFERIN', 'PAYMENT'][line] AS TYPE,
  CASE line WHEN 1 THEN price WHEN 5 THEN rest END AS AMOUNT,
  CASE line WHEN 2 THEN 'COPAY' WHEN 3 THEN 'ECHECK' WHEN 6 THEN method END AS METHOD,
  began AS FROMDATE, code AS PROCEDURECODE,
  CASE line WHEN 2 THEN copaid WHEN 3 THEN covered WHEN 6 THEN rest END AS PAYMENTS,
  encounter AS APPOINTMENTID
FROM (
  SELECT *, unnest([1, 2, 3, 4, 5, 6]) AS line
  FROM (
    SELECT *, id_of(draw(key, 'claim'))::VARCHAR AS claim, id_of(person_key)::VARCHAR AS patient,
      id_of(encounter_key)::VARCHAR AS encounter, instant(start) AS began, pick(key, 'method', ['CASH', 'CC', 'CHECK']) AS method
    FROM bills))
WHERE CASE line WHEN 1 THEN true WHEN 2 THEN copaid > 0 WHEN 3 THEN covered > 0 WHEN 6 THEN rest > 0 ELSE rest > 0 AND plan > 0 END;
