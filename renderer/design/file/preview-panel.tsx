import "./preview.css";
import { ChevronsDownUp, ChevronsUpDown, Info, LoaderCircle } from "lucide-react";
import { type ReactElement, type ReactNode, useContext, useEffect, useRef, useState } from "react";
import type { Fault, Preview, PreviewRows, ProblemRow } from "../../../shared/model/design.ts";
import type { Query } from "../../client/use-query.ts";
import { Badge } from "../../ui/badge.tsx";
import { IconButton, LinkButton } from "../../ui/button.tsx";
import { formatCount, plural } from "../../ui/format.ts";
import { Loaded } from "../../ui/states.tsx";
import { type Column, Table } from "../../ui/table.tsx";
import { Tabs } from "../../ui/tabs.tsx";
import { FaultText } from "../code/expression-field.tsx";
import { useConceptNames } from "../concepts/concept-names.ts";
import { focusOn, useDesign } from "../drafts/store.ts";
import { MapEditorContext } from "../mapping/context.ts";

export const SAMPLE_SIZES = [1000, 20_000, 500_000] as const;

const PROBLEM_COLUMNS: Column<ProblemRow>[] = [
  { header: "File", cell: ({ file }) => file },
  { header: "Line", cell: ({ line }) => line, numeric: true },
  { header: "Column", cell: ({ column }) => column },
  { header: "Value", cell: ({ value }) => value ?? <span className="muted">empty</span> },
  { header: "Reason", cell: ({ reason }) => reason, wrap: true },
];

function OutputRows({ output: { fields, rows, counts, complete } }: { output: PreviewRows }): ReactElement {
  const nameOf = useConceptNames(
    rows.flatMap(({ cells }) => cells.filter((_, index) => fields[index]?.concept)),
  );
  const cellOf = (index: number, value: string | null | undefined): ReactNode => {
    if (value && fields[index]?.pending) return <span className="muted">after a run</span>;
    const name = fields[index]?.concept && nameOf(value);
    return name ? (
      <span title={name}>
        {value} <span className="muted">{name}</span>
      </span>
    ) : (
      value
    );
  };
  const columns: Column<PreviewRows["rows"][number]>[] = [
    { header: "Source row", cell: ({ row }) => <span className="muted numeric">{row}</span> },
    ...fields.map(({ name }, index) => ({
      header: name,
      cell: ({ cells }: { cells: (string | null)[] }) => cellOf(index, cells[index]),
    })),
  ];
  const why =
    counts.rejected > 0
      ? " See the problem rows."
      : complete
        ? ""
        : " Later rows may be: try a larger sample.";
  return (
    <Table
      label="Preview rows"
      columns={columns}
      rows={rows}
      empty={`None of the rows read would be written.${why}`}
    />
  );
}

function Faults({ faults }: { faults: Fault[] }): ReactNode {
  // A SQL view is previewed with no board.
  const fields = useContext(MapEditorContext)?.fields ?? [];
  return faults.map(({ key, problem }) => (
    <p key={`${key} ${problem.message}`} className="design-remark">
      {key && (
        <LinkButton
          onClick={() =>
            focusOn(
              fields.some(({ name }) => name === key)
                ? { kind: "field", name: key }
                : { kind: key.startsWith("with.") ? "joins" : "map" },
            )
          }
        >
          {key}
        </LinkButton>
      )}
      <FaultText problem={key ? { ...problem, remedy: "" } : problem} />
    </p>
  ));
}

/** Several notes are folded into one line, since they would push the rows out of a small window. */
function Caveats({ caveats }: { caveats: string[] }): ReactNode {
  const notes = caveats.map((caveat) => (
    <p key={caveat} className="design-remark muted">
      <Info /> {caveat}
    </p>
  ));
  if (notes.length < 2) return notes;
  return (
    <details>
      <summary className="muted">
        {plural(notes.length, "note")} on this preview, and how a run may differ
      </summary>
      {notes}
    </details>
  );
}

type Props = { preview: Query<Preview>; sampleRows: number; onSampleRows(rows: number): void };

export function PreviewPanel({ preview, sampleRows, onSampleRows }: Props): ReactElement {
  const [tab, setTab] = useState("rows");
  const [tall, setTall] = useState(false);
  const output = preview.value?.output;
  const counts = output?.counts;
  const summary =
    counts &&
    `${output.complete ? "All" : "The first"} ${plural(counts.read, "row")}: ${formatCount(counts.written)} written, ` +
      `${formatCount(counts.filtered)} filtered, ${formatCount(counts.rejected)} rejected` +
      (counts.excluded ? `, ${formatCount(counts.excluded)} excluded` : "");
  const frame = useRef<HTMLElement>(null);
  const chosen = useDesign(({ focus }) => (focus.kind === "field" ? focus.name : null));
  const shown = output?.fields.findIndex(({ name }) => name === chosen) ?? -1;
  useEffect(() => {
    if (tab === "rows" && shown >= 0)
      frame.current
        ?.querySelectorAll("th")
        [shown + 1]?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [tab, shown]);

  const content = (table: (output: PreviewRows) => ReactNode): ReactElement => (
    <Loaded
      query={preview}
      label="Reading the first rows. A vocabulary is indexed on first use, which may take a minute."
    >
      {({ faults, output }) => (
        <>
          <div className="design-remarks">
            <Faults faults={faults} />
            <Caveats caveats={output?.caveats ?? []} />
          </div>
          {output ? (
            table(output)
          ) : (
            <p className="table-empty">There are no rows to show until this is corrected.</p>
          )}
        </>
      )}
    </Loaded>
  );
  const problemsLabel = (
    <>
      Problem rows{" "}
      {counts && counts.rejected > 0 && <Badge tone="danger">{formatCount(counts.rejected)}</Badge>}
    </>
  );

  return (
    <section
      ref={frame}
      className="design-preview"
      aria-label="Preview"
      aria-busy={preview.loading}
      data-tall={tall}
    >
      <Tabs
        label="Preview"
        value={tab}
        onChange={setTab}
        tabs={[
          { id: "rows", label: "Preview", content: content((output) => <OutputRows output={output} />) },
          {
            id: "problems",
            label: problemsLabel,
            content: content(({ problemRows }) => (
              <Table
                label="Problem rows"
                columns={PROBLEM_COLUMNS}
                rows={problemRows}
                empty="None of the rows read has a problem."
              />
            )),
          },
        ]}
        actions={
          <div className="row">
            {preview.loading && <LoaderCircle className="spin design-busy" />}
            {counts && <span className="muted numeric design-counts">{summary}</span>}
            <select
              className="input"
              aria-label="Sample size"
              title="How many rows of each source the preview reads"
              value={sampleRows}
              onChange={(event) => onSampleRows(Number(event.target.value))}
            >
              {SAMPLE_SIZES.map((size) => (
                <option key={size} value={size}>
                  {plural(size, "row")}
                </option>
              ))}
            </select>
            <IconButton
              size="small"
              icon={tall ? ChevronsDownUp : ChevronsUpDown}
              label={tall ? "Shrink the preview" : "Enlarge the preview"}
              onClick={() => setTall(!tall)}
            />
          </div>
        }
      />
    </section>
  );
}
