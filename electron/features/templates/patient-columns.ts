// The `sources:` of each template's warren.yaml, which say where its files name their patient.

const sourcesOf = (columns: [file: string, column: string][]): string =>
  `sources:\n${columns.map(([file, column]) => `  ${file}: { patient: ${column} }\n`).join("")}`;

const inEach = (names: string, ending: string, column: string): [string, string][] =>
  names.split(" ").map((name) => [`${name}${ending}`, column]);

export const SYNTHMAS_SOURCES = sourcesOf([
  ["patients.csv", "id"],
  ["claims_transactions.csv", "patientid"],
  ...inEach("allergies conditions devices encounters immunizations", ".csv", "patient"),
  ...inEach("medications observations payer_transitions procedures supplies", ".csv", "patient"),
]);

export const MIMIC_SOURCES = sourcesOf([
  ...inEach(
    "hosp/patients hosp/admissions hosp/transfers hosp/diagnoses_icd hosp/drgcodes",
    ".csv.gz",
    "subject_id",
  ),
  ...inEach(
    "hosp/labevents hosp/microbiologyevents hosp/omr hosp/prescriptions hosp/procedures_icd",
    ".csv.gz",
    "subject_id",
  ),
  ...inEach("icu/inputevents icu/outputevents icu/procedureevents", ".csv.gz", "subject_id"),
]);
