import { createElement as h, type ReactElement } from "react";
import manifest from "../../../package.json" with { type: "json" };
import type { CheckResult } from "../../../shared/model/check.ts";
import { ProblemError } from "../../../shared/model/problem.ts";
import { expressionsIn } from "../../inputs/project/meaning.ts";
import { partsOf, rowCount } from "../../state/store/output.ts";
import { traceFlow } from "../lineage/flow.ts";
import type { ManifestReader } from "../lineage/manifest-reader.ts";
import { drawPictures } from "../lineage/pictures.ts";
import type { SourceReads } from "../lineage/source-reads.ts";
import { listUnmapped, pageUnmapped } from "../unmapped/unmapped.ts";
import { card, facts, note, warning } from "./html.ts";
import { MappingWording } from "./mapping-wording.ts";
import { page, toHtml } from "./page.ts";
import { NO_REDACTION, type Redactor, redactorFor, sourcesOfPeople } from "./redaction.ts";
import {
  checksSection,
  ledgerSection,
  mappingsSection,
  picturesSection,
  unmappedSection,
  versionsSection,
} from "./sections.ts";
import { SmallCells } from "./small-cells.ts";

export type ReportRequest = {
  runId: number;
  publishedAt: string | null;
  checks: CheckResult[];
  altered: string[];
  /** Null for no masking. */
  smallestCell: number | null;
};

const CODES_LISTED = 50;

/** The release of the vocabulary that was published with, where that is still known. */
async function vocabularyRelease({ engine, outputs }: ManifestReader): Promise<string> {
  const vocabulary = await engine.vocabulary().catch(() => null);
  if (!engine.environment.vocabulary) return "None";
  const used = outputs.flatMap(({ madeFrom }) => madeFrom.vocabulary ?? []);
  if (used.some((digest) => digest !== vocabulary?.digest)) return "Changed since the publish";
  return vocabulary?.version ?? "Its release is not stated";
}

/** The report, as one HTML file that needs nothing else. */
export async function renderReport(
  reader: ManifestReader,
  readings: SourceReads,
  request: ReportRequest,
): Promise<string> {
  const { engine, outputs, cdm } = reader;
  const { project, environment } = engine;
  const { smallestCell, altered, checks } = request;
  const smallCells = new SmallCells(smallestCell);
  const [flow, pictures, release, unmapped] = await Promise.all([
    traceFlow(reader, readings),
    drawPictures(reader),
    vocabularyRelease(reader),
    listUnmapped(reader, readings).then(
      (list) => pageUnmapped(reader, list, { limit: CODES_LISTED, smallestCell: smallestCell ?? 0 }),
      (error: unknown) => (error instanceof ProblemError ? null : Promise.reject(error)),
    ),
  ]);
  await engine.parser.prepare(expressionsIn([project.steps, project.views]));
  const ofPeople = sourcesOfPeople(readings);
  const described =
    smallestCell === null || (ofPeople.length > 0 && ofPeople.every(({ current }) => current));
  const order = (id: string): number => outputs.findIndex(({ shape }) => shape.id === id) >>> 0;
  const steps = project.steps.toSorted((a, b) => order(a.id) - order(b.id));
  const sizes = cdm.tables.map(({ name }) => ({ name, rows: rowCount(partsOf(outputs, name)) }));

  const render = (redactor: Redactor): ReactElement => {
    const masking = { smallCells, redactor, described };
    const stale = redactor.prose(readings.outdated.map(({ stepId }) => stepId).join(", "));
    const lead = [
      smallestCell === null ? warning(smallCells.rule) : note(smallCells.rule),
      stale &&
        warning(
          `Changed since the publish: ${stale}. The mappings and unmapped codes below are today's, and the rest is the published CDM's.`,
        ),
      altered.length > 0 &&
        warning(
          `Not as Warren published them: ${altered.join(", ")}. The checks read them as they are; the rest shows what Warren wrote.`,
        ),
      card(
        "This CDM",
        facts([
          ["People", smallCells.show(pictures.people)],
          ["CDM version", cdm.version],
          ["Vocabulary", release],
          ["Environment", redactor.prose(environment.name)],
          [
            "Published by",
            `Run ${request.runId}${request.publishedAt ? `, on ${request.publishedAt.slice(0, 10)}` : ""}`,
          ],
          ["Report made with", `Warren ${manifest.version}`],
        ]),
      ),
      card(
        "Rows in each table",
        h(
          "div",
          { className: "sizes" },
          facts(sizes.map(({ name, rows }) => [name, rows > 0 && smallCells.show(rows)])),
        ),
      ),
    ];
    return page(`${redactor.prose(project.name)}: OMOP CDM report`, lead, [
      ["pictures", "Pictures", picturesSection(pictures, masking)],
      ["checks", "Checks", checksSection(checks, masking)],
      ["ledger", "Ledger: where rows went", ledgerSection(flow, outputs, masking)],
      ["unmapped", "Unmapped codes", unmappedSection(unmapped, masking)],
      [
        "mappings",
        "Mappings",
        mappingsSection(
          { steps, views: project.views },
          engine.cdm,
          new MappingWording(engine.parser, redactor, described),
        ),
      ],
      ["versions", "Versions", versionsSection(outputs, masking)],
    ]);
  };
  const redactor =
    smallestCell === null ? NO_REDACTION : await redactorFor(reader, readings, smallestCell, render);
  return toHtml(render(redactor));
}
