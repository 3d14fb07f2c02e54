import { eventsProject, observations } from "./project.js";
import { conceptFile, relationshipFile } from "./vocabulary.js";

const standard = (id, domain = "Observation") => [id, `Concept ${id}`, domain, "S", "S", `s${id}`];
const CODES = ["same", "changes", "moves", "gains", "loses"].map((code, n) => [
  10 + n,
  code,
  "Observation",
  "A",
  "",
  code,
]);

const release = (folder, concepts, links) => ({
  [`${folder}/CONCEPT.csv`]: conceptFile([
    ...CODES,
    standard(1),
    standard(2),
    standard(3, "Condition"),
    ...concepts,
  ]),
  [`${folder}/CONCEPT_RELATIONSHIP.csv`]: relationshipFile(links),
});

export const CODE_MAP = `sourceCode;sourceName;mappingStatus;conceptId;conceptName\r
ours;"Ours; local";APPROVED;4;Concept 4\r
gone;Gone;APPROVED;5;Concept 5\r
fine;Fine;APPROVED;1;Concept 1\r
`;

/** A project that routes codes by domain through a view, with one change of each kind between old/ and new/. */
export function twoReleases() {
  const target = { concept: "code", vocabulary: "A", code_map: "map.csv" };
  const view = {
    id: "coded",
    from: "events.csv",
    with: { target },
    columns: { id: "target.concept_id", domain: "coalesce(target.domain, 'Observation')" },
  };
  const maps = [
    observations({ observation_concept_id: "id" }, { from: "coded", where: "domain = 'Observation'" }),
    {
      from: "coded",
      to: "condition_occurrence",
      where: "domain = 'Condition'",
      columns: { person_id: 1, condition_concept_id: "id", condition_start_date: "2020-01-01" },
    },
  ];
  const files = {
    ...release(
      "old",
      [standard(4), standard(5)],
      [
        [10, 1],
        [11, 1],
        [12, 1],
        [14, 1],
      ],
    ),
    ...release(
      "new",
      [[4, "Concept 4", "Observation", "S", "", "s4", "U"], standard(6)],
      [
        [10, 1],
        [11, 2],
        [12, 3],
        [13, 2],
        [4, 6],
        [4, 2],
      ],
    ),
    "views/coded.yaml": view,
    "map.csv": CODE_MAP,
  };
  const codes = "same changes changes moves moves moves gains loses ours ours fine".split(" ");
  return eventsProject(`code\n${codes.join("\n")}\n`, maps, files, { environment: { vocabulary: "old" } });
}
