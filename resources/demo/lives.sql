-- Ten years in the lives of the demo's patients. Nothing is random: every choice is a hash of the seed
-- and of what is being chosen, so neither threads nor the number of patients change anyone's story.
CREATE MACRO draw(key, what) AS hash(xor(key, hash(what)));
CREATE MACRO roll(key, what) AS (draw(key, what) % 1000000)::INTEGER / 1000000;
CREATE MACRO upto(key, what, n) AS (draw(key, what) % n::UBIGINT)::INTEGER;
CREATE MACRO pick(key, what, choices) AS choices[1 + upto(key, what, len(choices))];
-- Close to a standard normal.
CREATE MACRO bell(key) AS 2 * (roll(key, 1) + roll(key, 2) + roll(key, 3)) - 3;
CREATE MACRO years_between(born, day) AS (day::DATE - born) / 365.25;
CREATE MACRO first_day() AS DATE '2016-01-01';
CREATE MACRO last_day() AS DATE '2025-12-31';

CREATE TABLE towns AS
FROM (VALUES
  (0, 'Burrowfield', 'Clover County', '01101', 42.11, -72.58), (1, 'Thistledown', 'Clover County', '01202', 42.45, -73.25),
  (2, 'Harebridge', 'Bramble County', '01603', 42.26, -71.81), (3, 'Sorrel Falls', 'Bramble County', '01804', 42.63, -71.32),
  (4, 'Coney Harbor', 'Saltmarsh County', '02105', 42.35, -71.08), (5, 'Yarrow', 'Saltmarsh County', '02706', 41.70, -71.05)
) AS _(town, city, county, zip, lat, lon);

-- Each town has a hospital (site 0) and two practices, each with three clinicians.
CREATE MACRO site_key(town, site) AS draw(draw(seed(), 'site'), town * 3 + site);
CREATE MACRO clinician_key(town, site, seat) AS draw(site_key(town, site), seat);

CREATE TABLE plans AS
FROM (VALUES
  (0, 'NO_INSURANCE', 0, 0), (1, 'Meadow Mutual', 25, 100), (2, 'Hedgerow Health', 15, 80),
  (3, 'Acorn Assurance', 0, 100), (4, 'Public Aid', 0, 100), (5, 'Senior Cover', 0, 80)
) AS _(plan, name, copay, percent_covered);
CREATE MACRO plan_key(plan) AS draw(draw(seed(), 'plan'), plan);
CREATE MACRO plan_of(person_key, born, year) AS
  if(year - year(born) > 65, 5, pick(draw(person_key, year // 4), 'plan', [0, 1, 1, 1, 2, 2, 3, 3, 3, 4, 4]));

-- Patient 1 is old and unlucky, so that even the smallest demo has something of everything.
CREATE TABLE people AS
SELECT person, key AS person_key, sex, born, town, greatest(born, first_day()) AS since,
  CASE
    WHEN person = 1 THEN last_day() - 20 - upto(key, 'death', 200)
    WHEN roll(key, 'dies') < 0.004 + 0.6 * share * share * share * share
      THEN last_day() - 10 - upto(key, 'death', greatest(1, (last_day() - since) * 4 // 5 - 10))
  END AS died,
  coalesce(died, last_day()) AS until
FROM (
  SELECT range AS person, draw(seed(), range) AS key, pick(key, 'sex', ['F', 'M']) AS sex, upto(key, 'town', 6) AS town,
    if(person = 1, 0.9, roll(key, 'age') * (0.75 + 0.25 * roll(key, 'older'))) AS share,
    last_day() - 60 - (share * 98 * 365)::INTEGER AS born
  FROM range(1, patients() + 1));

CREATE TABLE person_years AS
SELECT people.*, year::INTEGER AS year, draw(person_key, year) AS year_key, year - year(born) AS age
FROM people, range(year(first_day()), year(last_day()) + 1) AS _(year)
WHERE year BETWEEN year(since) AND year(until);

CREATE TABLE episodes AS
SELECT person, draw(year_key, code) AS key, code, class, days, course,
  make_date(year, 1, 1) + if(course = 'winter', (385 + (40 * bell(key))::INTEGER) % 365, upto(key, 'day', 365)) AS day
FROM person_years JOIN illnesses
  ON age BETWEEN from_age AND to_age AND person_years.sex = coalesce(illnesses.sex, person_years.sex)
WHERE day BETWEEN since AND until AND (
  -- The first year also records the chronic illnesses that people had already.
  100 * roll(key, 'falls ill') < yearly_percent * if(course = 'chronic' AND year = year(first_day()), 5, 1)
  OR (person = 1 AND showcase IS NOT NULL AND year = 2019))
QUALIFY coalesce(course, '') NOT IN ('chronic', 'once') OR row_number() OVER (PARTITION BY person, code ORDER BY day) = 1;

CREATE TABLE appointments AS
SELECT person, draw(year_key, 'checkup') AS key, 'checkup' AS reason, 'wellness' AS class,
  make_date(year, 1, 1) + upto(key, 'day', 365) AS day
FROM person_years WHERE roll(key, 'comes') < if(age < 6 OR age > 60, 0.75, 0.45)
UNION ALL
SELECT person, key, code, class, day FROM episodes
UNION ALL
SELECT person, draw(episodes.key, later), code, class, day + 365 * later::INTEGER + upto(draw(episodes.key, later), 'day', 50)
FROM episodes, range(1, 10) AS _(later) WHERE course = 'chronic'
UNION ALL
-- A move to another ward is an encounter of its own, which begins before the first one has ended.
SELECT person, draw(key, 'transfer'), 'transfer', class, day + 1
FROM episodes WHERE class = 'inpatient' AND (person = 1 OR roll(key, 'moved') < 0.3)
UNION ALL
-- As in Synthea, a death is certified some days after it.
SELECT person, draw(person_key, 'certificate'), 'certificate', 'wellness', died + 1 + upto(person_key, 'certified', 7)
FROM people WHERE died IS NOT NULL AND (person = 1 OR roll(person_key, 'certificate') < 0.85);

CREATE TABLE encounters AS
SELECT person, person_key, sex, born, until, key, reason, class, town,
  if(class IN ('inpatient', 'emergency', 'snf'), 0, 1 + upto(person_key, 'practice', 2)) AS site,
  plan_of(person_key, born, year(day)) AS plan,
  day + to_minutes(8 * 60 + 5 * upto(key, 'time', 120)) AS start,
  least(
    start + to_minutes(CASE class
      WHEN 'inpatient' THEN 48 * 60 + upto(key, 'length', 6 * 24 * 60)
      WHEN 'snf' THEN (14 + upto(key, 'length', 20)) * 24 * 60
      WHEN 'emergency' THEN 60 + upto(key, 'length', 240)
      ELSE 15 + 5 * upto(key, 'length', 7) END),
    greatest(until, day) + INTERVAL 23 HOUR) AS stop,
  ((CASE class WHEN 'inpatient' THEN 4200 WHEN 'snf' THEN 6500 WHEN 'emergency' THEN 900 WHEN 'virtual' THEN 60 ELSE 130 END)
    * (0.8 + 0.4 * roll(key, 'price')))::DECIMAL(9, 2) AS price
FROM appointments JOIN people USING (person)
WHERE day BETWEEN since AND until OR reason = 'certificate'
ORDER BY person, start, key;

CREATE TABLE events AS
SELECT person, person_key, encounters.key AS encounter_key, draw(encounters.key, code) AS key, plan, until,
  care.position AS item, start, years_between(born, start) AS age,
  (care.price * (0.8 + 0.4 * roll(draw(encounters.key, code), 'price')))::DECIMAL(9, 2) AS price,
  -- Most of a value is the person's own, and the rest is the day's.
  (typical + spread * (0.8 * bell(draw(person_key, code)) + if(code = 'LAB-HEIGHT', 0, 0.5) * bell(draw(encounters.key, code))))
    * CASE code
      WHEN 'LAB-HEIGHT' THEN least(1, 0.36 + 0.64 * age / 16) * if(sex = 'F', 0.96, 1.04)
      WHEN 'LAB-WEIGHT' THEN least(1, 0.07 + 0.93 * age / 20) * if(sex = 'F', 0.91, 1.09)
      ELSE 1 END AS number
FROM encounters JOIN care USING (reason)
WHERE 100 * roll(draw(encounters.key, code), 'given') < percent
  AND years_between(born, start) BETWEEN coalesce(from_age, 0) AND coalesce(to_age, 120);
