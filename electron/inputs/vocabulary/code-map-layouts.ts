/** The (lower-case) columns that hold each fact, in one kind of code map. */
export type Layout = {
  name: string;
  code: string;
  target: string;
  status?: string;
  type?: string;
  valueCode?: string;
  sourceConcept?: string;
  sourceVocabulary?: string;
  invalidReason?: string;
  validStart?: string;
  validEnd?: string;
  description?: string;
};

const USAGI = {
  code: "sourcecode",
  status: "mappingstatus",
  type: "mappingtype",
  valueCode: "sourcevaluecode",
  sourceConcept: "add_info:sourceconceptid",
  description: "sourcename",
};

export const USAGI_SAVE = "Usagi save";

/** The layout of OHDSI's own maps of local codes, where a row holds both a local concept and one of its links. */
export const CUSTOM_MAPPING = "custom mapping";

const LAYOUTS: Layout[] = [
  { name: "Usagi review export", ...USAGI, target: "targetconceptid" },
  { name: USAGI_SAVE, ...USAGI, target: "conceptid" },
  {
    name: "source_to_concept_map",
    code: "source_code",
    target: "target_concept_id",
    status: USAGI.status,
    sourceConcept: "source_concept_id",
    sourceVocabulary: "source_vocabulary_id",
    invalidReason: "invalid_reason",
    validStart: "valid_start_date",
    validEnd: "valid_end_date",
    description: "source_code_description",
  },
  {
    name: CUSTOM_MAPPING,
    code: "concept_code",
    target: "target_concept_id",
    type: "relationship_id",
    sourceConcept: "source_concept_id",
    sourceVocabulary: "source_vocabulary_id",
    invalidReason: "invalid_reason_cr",
    validStart: "valid_start_date",
    validEnd: "valid_end_date",
    description: "concept_name",
  },
];

export function columnsOf({ name: _name, ...columns }: Layout): string[] {
  return Object.values(columns);
}

export const KNOWN_COLUMNS = [...new Set(LAYOUTS.flatMap(columnsOf))];

/** The layout that a header has, less the columns that it lacks. */
export function layoutOf(header: string[]): Layout | null {
  const layout = LAYOUTS.find(({ code, target }) => header.includes(code) && header.includes(target));
  if (!layout) return null;
  const present = Object.entries(layout).filter(
    ([fact, column]) => fact === "name" || header.includes(column),
  );
  return Object.fromEntries(present) as Layout;
}
