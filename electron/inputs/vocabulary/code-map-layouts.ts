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
};

const USAGI = {
  code: "sourcecode",
  status: "mappingstatus",
  type: "mappingtype",
  valueCode: "sourcevaluecode",
  sourceConcept: "add_info:sourceconceptid",
};

export const USAGI_SAVE = "Usagi save";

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
