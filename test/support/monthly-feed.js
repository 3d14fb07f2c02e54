import { stringify } from "yaml";

const person = { lookup: "person", key: "patient" };

/** The steps of a small site with stable ids. They read patients.csv, visits.csv and labs.csv. */
export const FEED_STEPS = {
  person: {
    from: "patients.csv",
    to: "person",
    stable_id: "id",
    store_index_map: "id",
    columns: { year_of_birth: "born", person_source_value: "id" },
  },
  visits: {
    from: "visits.csv",
    to: "visit_occurrence",
    stable_id: "id",
    store_index_map: "id",
    columns: {
      person_id: person,
      visit_concept_id: 9202,
      visit_start_date: "day",
      visit_end_date: "day",
      visit_source_value: "id",
    },
  },
  labs: {
    from: "labs.csv",
    to: "measurement",
    stable_id: ["'lab'", "id"],
    columns: {
      person_id: person,
      visit_occurrence_id: { lookup: "visit_occurrence", key: "visit" },
      measurement_date: "day",
      value_as_number: "result",
      measurement_source_value: "id",
    },
  },
};

/** The files of some steps, each of which has one map. */
export const stepFiles = (steps) =>
  Object.fromEntries(
    Object.entries(steps).map(([id, map]) => [`steps/${id}.yaml`, stringify({ id, maps: [map] })]),
  );
