// What a Synthea export should become, worked out from its files alone.

const SYSTEMS = {
  "SNOMED-CT": "SNOMED",
  "http://snomed.info/sct": "SNOMED",
  ICD10: "ICD10CM",
  RxNorm: "RxNorm",
};

/** Each clinical file's usual vocabulary, and the domain of its unmapped codes. */
const CLINICAL_FILES = {
  conditions: ["SNOMED", "Condition"],
  observations: ["LOINC", "Observation"],
  procedures: ["SNOMED", "Procedure"],
  medications: ["RxNorm", "Drug"],
  immunizations: ["CVX", "Drug"],
  devices: ["SNOMED", "Device"],
  supplies: ["SNOMED", "Device"],
  allergies: ["SNOMED", "Observation"],
};

export const EVENT_TABLES = {
  Condition: {
    table: "condition_occurrence",
    prefix: "condition",
    start: "condition_start",
    end: "condition_end",
  },
  Procedure: { table: "procedure_occurrence", prefix: "procedure", start: "procedure", end: "procedure_end" },
  Drug: { table: "drug_exposure", prefix: "drug", start: "drug_exposure_start", end: "drug_exposure_end" },
  Device: {
    table: "device_exposure",
    prefix: "device",
    start: "device_exposure_start",
    end: "device_exposure_end",
  },
  Measurement: { table: "measurement", prefix: "measurement", start: "measurement" },
  Observation: { table: "observation", prefix: "observation", start: "observation" },
};

/** A time as it is written, without its offset. */
export const moment = (text) => (text ? `${text.slice(0, 10)} ${text.slice(11, 19) || "00:00:00"}` : "");
export const latest = (...moments) => moments.sort().at(-1);
export const number = (text) => (text === "" || text === undefined ? "" : Number(text));
export const cents = (amount) => (amount === "" || amount === undefined ? "" : Math.round(amount * 100));

/** One entry for each CDM row that the clinical files should give. `first` marks a source row's first. */
export function expectedEvents(source, vocabulary) {
  const encounters = new Set(source.encounters?.map((row) => `${row.PATIENT} ${row.Id}`));
  return Object.entries(CLINICAL_FILES).flatMap(([file, [usual, home]]) =>
    (source[file] ?? []).flatMap((row) => {
      const { own, targets, value } = vocabulary.resolve(SYSTEMS[row.SYSTEM] ?? usual, row.CODE);
      const start = moment(row.START ?? row.DATE);
      const unit = row.UNITS ? (vocabulary.resolve("UCUM", row.UNITS).targets[0]?.concept_id ?? "0") : "";
      return (targets.length > 0 ? targets : [{ concept_id: "0", domain_id: home }]).map((target, at) => {
        const domain =
          file !== "allergies" && target.domain_id in EVENT_TABLES ? target.domain_id : "Observation";
        const stop = moment(row.STOP) || (domain === "Drug" ? start : "");
        const facts = {
          domain,
          patient: row.PATIENT,
          encounter: encounters.has(`${row.PATIENT} ${row.ENCOUNTER}`) ? row.ENCOUNTER : "",
          code: row.CODE,
          concept: target.concept_id,
          sourceConcept: own,
          start,
          ...(EVENT_TABLES[domain].end
            ? { end: stop && latest(start, stop), quantity: number(row.QUANTITY) }
            : {
                number: row.TYPE === "numeric" ? number(row.VALUE) : "",
                text: (row.VALUE ?? "").slice(0, 50).trimEnd(),
                valueConcept: value,
                unit: row.UNITS ?? "",
                unitConcept: unit,
              }),
        };
        return { facts, row, first: at === 0 };
      });
    }),
  );
}

/** Each encounter with the visit that it belongs to: its own, or the stay that it overlaps. */
export function expectedVisits(source) {
  const visits = (source.encounters ?? []).map((row) => {
    const start = moment(row.START);
    const end = latest(start, moment(row.STOP));
    return { row, start, end, visit: { id: row.Id, start, end } };
  });
  const inpatient = visits.filter(({ row }) => row.ENCOUNTERCLASS === "inpatient");
  for (const own of Map.groupBy(inpatient, ({ row }) => row.PATIENT).values()) {
    let stay = null;
    for (const encounter of own.sort((a, b) => a.start.localeCompare(b.start))) {
      if (stay && encounter.start <= stay.end) stay.end = latest(stay.end, encounter.end);
      else stay = encounter.visit;
      encounter.visit = stay;
    }
  }
  return visits;
}

/** Reads the ledger as an accountant would: a payment settles the encounter's latest charge. */
function readLedger(transactions = []) {
  const open = new Map();
  const lines = [];
  for (const row of transactions) {
    if (row.TYPE === "CHARGE") {
      const key = `${row.APPOINTMENTID} ${row.PROCEDURECODE} ${moment(row.FROMDATE)}`;
      lines.push({ key, payer: 0, patient: 0, copay: 0 });
      open.set(row.APPOINTMENTID, lines.at(-1));
    } else if (row.TYPE.toUpperCase() === "PAYMENT") {
      const line = open.get(row.APPOINTMENTID);
      line[row.METHOD.toUpperCase() === "ECHECK" ? "payer" : "patient"] += cents(row.PAYMENTS);
      if (row.METHOD === "COPAY") line.copay += cents(row.PAYMENTS);
    }
  }
  return Map.groupBy(lines, (line) => line.key);
}

export function expectedCosts(source, visits, events) {
  const ledger = readLedger(source.claims_transactions);
  const cost = (event, row, encounter, start) => {
    const charge = cents(row.BASE_ENCOUNTER_COST ?? row.BASE_COST ?? row.COST);
    if (charge === "") return [];
    const paid = ledger.get(`${encounter} ${row.CODE} ${start}`)?.shift();
    return {
      event,
      charge,
      cost: cents(row.TOTALCOST) === "" ? charge : cents(row.TOTALCOST),
      paid: paid ? [paid.payer + paid.patient, paid.payer, paid.patient, paid.copay] : ["", "", "", ""],
    };
  };
  return [
    ...visits.flatMap(({ row, start, visit }) => cost([row.PATIENT, visit.id], row, row.Id, start)),
    ...events.flatMap(({ facts, row, first }) => (first ? cost(facts, row, row.ENCOUNTER, facts.start) : [])),
  ];
}

const DAY = 86_400_000;

/** [person, concept, start, end, count] for each run of spans with no gap of over 30 days. */
function chain(spans) {
  return [...Map.groupBy(spans, ([person, concept]) => `${person} ${concept}`).values()].flatMap((own) => {
    const eras = [];
    for (const [person, concept, start, end] of own.sort((a, b) => a[2] - b[2])) {
      const era = eras.at(-1);
      if (era && start - era[3] <= 30 * DAY) era.splice(3, 2, Math.max(era[3], end), era[4] + 1);
      else eras.push([person, concept, start, end, 1]);
    }
    return eras;
  });
}

export function expectedEras(cdm, vocabulary) {
  const conditions = cdm.condition_occurrence
    .filter((row) => row.condition_concept_id !== "0")
    .map((row) => {
      const start = Date.parse(row.condition_start_date);
      return [
        row.person_id,
        row.condition_concept_id,
        start,
        Date.parse(row.condition_end_date) || start + DAY,
      ];
    });
  const drugs = cdm.drug_exposure.flatMap((row) =>
    vocabulary
      .ingredientsOf(row.drug_concept_id)
      .map((id) => [
        row.person_id,
        id,
        Date.parse(row.drug_exposure_start_date),
        Date.parse(row.drug_exposure_end_date),
      ]),
  );
  return { conditions: chain(conditions), drugs: chain(drugs) };
}
