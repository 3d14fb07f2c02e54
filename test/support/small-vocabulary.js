const tabbed = (rows) => `${rows.map((row) => row.join("\t")).join("\n")}\n`;
const always = ["19700101", "20991231", ""];

/**
 * Made-up concepts in Athena's layout, as files under vocabulary/. In system S: `one` maps to 10, `two` to 10
 * and 11, `valued` to 11 with the value 12, and `none` to nothing. In RxNorm: `pill` holds ingredients 20 and 21, `drop` only 20.
 */
export const SMALL_VOCABULARY = {
  "vocabulary/CONCEPT.csv": tabbed([
    "concept_id concept_name domain_id vocabulary_id concept_class_id standard_concept concept_code valid_start_date valid_end_date invalid_reason".split(
      " ",
    ),
    ...["one", "two", "valued", "none"].map((code, n) => [
      n + 1,
      code,
      "Condition",
      "S",
      "Finding",
      "",
      code,
      ...always,
    ]),
    [10, "NA", "Condition", "S", "Finding", "S", "ten", ...always],
    [11, "Eleven", "Observation", "S", "Finding", "S", "eleven", ...always],
    [12, "Twelve", "Meas Value", "S", "Answer", "S", "twelve", ...always],
    [20, "First", "Drug", "RxNorm", "Ingredient", "S", "first", ...always],
    [21, "Second", "Drug", "RxNorm", "Ingredient", "S", "second", ...always],
    [22, "Pill", "Drug", "RxNorm", "Clinical Drug", "S", "pill", ...always],
    [23, "Drop", "Drug", "RxNorm", "Clinical Drug", "S", "drop", ...always],
  ]),
  "vocabulary/CONCEPT_RELATIONSHIP.csv": tabbed([
    "concept_id_1 concept_id_2 relationship_id valid_start_date valid_end_date invalid_reason".split(" "),
    ...[
      [1, 10],
      [2, 11],
      [2, 10],
      [3, 11],
    ].map((pair) => [...pair, "Maps to", ...always]),
    [3, 12, "Maps to value", ...always],
  ]),
  "vocabulary/CONCEPT_ANCESTOR.csv": tabbed([
    "ancestor_concept_id descendant_concept_id min_levels_of_separation max_levels_of_separation".split(" "),
    ...[
      [20, 22],
      [21, 22],
      [20, 23],
    ].map((pair) => [...pair, 1, 1]),
  ]),
};

export const WITH_VOCABULARY = { environment: { vocabulary: "vocabulary" } };
