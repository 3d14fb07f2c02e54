// Derives resources/quality/ from DataQualityDashboard's inst/csv: which fields each check applies to, and
// its limits and thresholds. Usage: node derive-quality.js FOLDER, then format the result.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { cdmDefinition } from "../../shared/model/cdm-definition.ts";

const connection = await (await DuckDBInstance.create()).connect();

async function readList(version, level) {
  const list = join(process.argv[2], `OMOP_CDMv${version}_${level}_Level.csv`);
  const sql = "FROM read_csv($list, all_varchar = true, header = true, encoding = 'latin-1')";
  return (await connection.runAndReadAll(sql, { list })).getRowObjectsJson();
}

function write(name, value) {
  writeFileSync(join(import.meta.dirname, `../../resources/quality/${name}.json`), JSON.stringify(value));
}

function limit(text) {
  if (text.startsWith("DATEADD")) return "tomorrow";
  if (text.startsWith("YEAR")) return "next year";
  return text.replace(/^'(\d{4})(\d\d)(\d\d)'$/, "$1-$2-$3");
}

// What each check compares a field with; undefined where the check does not apply or the CDM says the same.
const yes = (row, check) => (row[check] === "Yes" ? null : undefined);
const AGAINST = {
  isForeignKey: (row, _, field) =>
    row.isForeignKey === "Yes" && !field.references && row.fkTableName !== "COHORT"
      ? row.fkTableName.toLowerCase()
      : undefined,
  fkDomain: (row, _, field) => (row.fkDomain && !field.domain ? row.fkDomain : undefined),
  isStandardValidConcept: yes,
  standardConceptRecordCompleteness: yes,
  sourceConceptRecordCompleteness: yes,
  sourceValueCompleteness: (row, check) =>
    row[check] === "Yes" ? row.standardConceptFieldName.toLowerCase() : undefined,
  plausibleValueLow: (row, check) => (row[check] ? limit(row[check]) : undefined),
  plausibleValueHigh: (row, check) => (row[check] ? limit(row[check]) : undefined),
  plausibleStartBeforeEnd: (row, check, field) => {
    if (row[check] !== "Yes") return undefined;
    // The list compares this field with itself; the documentation names the other.
    if (field.name === "source_release_date") return "cdm_release_date";
    return row.plausibleStartBeforeEndFieldName.toLowerCase();
  },
  plausibleAfterBirth: yes,
  plausibleBeforeDeath: yes,
  withinVisitDates: yes,
};

for (const version of ["5.3", "5.4"]) {
  const fields = cdmDefinition(version).tables.flatMap((table) => table.fields);
  const rules = { measurePersonCompleteness: {} };
  for (const row of await readList(version, "Table")) {
    if (row.measurePersonCompleteness !== "Yes") continue;
    rules.measurePersonCompleteness[row.cdmTableName.toLowerCase()] = [
      Number(row.measurePersonCompletenessThreshold),
    ];
  }
  for (const row of await readList(version, "Field")) {
    const place = `${row.cdmTableName}.${row.cdmFieldName}`.toLowerCase();
    const field = fields.find(({ table, name }) => `${table}.${name}` === place);
    for (const [check, against] of field ? Object.entries(AGAINST) : []) {
      const other = against(row, check, field);
      if (other === undefined) continue;
      rules[check] ??= {};
      rules[check][place] = [Number(row[`${check}Threshold`]), ...(other === null ? [] : [other])];
    }
  }
  write(version, rules);
}

// The same in both versions.
const units = (await readList("5.4", "Concept")).filter((row) => row.plausibleUnitConceptIdsThreshold);
write(
  "units",
  Object.fromEntries(
    units.map((row) => [
      row.conceptId,
      {
        name: row.conceptName,
        units: row.plausibleUnitConceptIds
          .split(",")
          .map(Number)
          .filter((id) => id > 0),
      },
    ]),
  ),
);
