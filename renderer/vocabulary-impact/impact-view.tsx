import { type ReactElement, useState } from "react";
import { plural } from "../../shared/format.ts";
import {
  CHANGE_KINDS,
  type ChangeKind,
  type CodeChange,
  describeConcept,
  describeSide,
  type RetiredTarget,
  type VocabularyImpact,
} from "../../shared/model/vocabulary-impact.ts";
import { useAction } from "../client/use-action.ts";
import { Button } from "../ui/button.tsx";
import { formatCount } from "../ui/format.ts";
import { Card, Page, Stats } from "../ui/layout.tsx";
import { ProblemView } from "../ui/problem-view.tsx";
import { VocabularyField } from "../ui/project-fields.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { toast } from "../ui/toast.tsx";
import "./impact.css";

const PAGE_SIZE = 10;
const KINDS = Object.keys(CHANGE_KINDS) as ChangeKind[];

const CHANGE_COLUMNS: Column<CodeChange>[] = [
  { header: "Rows", numeric: true, cell: ({ rows }) => formatCount(rows) },
  { header: "System", cell: ({ system }) => system },
  { header: "Code", cell: ({ code }) => <code>{code}</code> },
  { header: "Description", wrap: true, cell: ({ description }) => description },
  { header: "Now", wrap: true, cell: (change) => describeSide(change, "before") },
  { header: "With the new release", wrap: true, cell: (change) => describeSide(change, "after") },
];

const RETIRED_COLUMNS: Column<RetiredTarget>[] = [
  { header: "Rows", numeric: true, cell: ({ rows }) => formatCount(rows) },
  { header: "Code map", wrap: true, cell: ({ file }) => file },
  { header: "Code", cell: ({ code }) => <code>{code}</code> },
  { header: "Target", wrap: true, cell: ({ target, status }) => `${describeConcept(target)} (${status})` },
  {
    header: "Replacement",
    wrap: true,
    cell: ({ replacements }) =>
      replacements.map(describeConcept).join("; ") || "None. Choose one in the code map.",
  },
];

function PagedTable<Row>({
  rows,
  ...props
}: {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
}): ReactElement {
  const [asked, onOffset] = useState(0);
  const offset = asked < rows.length ? asked : 0;
  const paging = { offset, pageSize: PAGE_SIZE, total: rows.length, onOffset };
  return <Table {...props} rows={rows.slice(offset, offset + PAGE_SIZE)} paging={paging} />;
}

type Compared = { path: string; impact: VocabularyImpact };

function RetiredCard({ path, impact, onEdited }: Compared & { onEdited(): void }): ReactElement {
  const action = useAction("acceptReplacements");
  async function accept(only?: RetiredTarget): Promise<void> {
    const saved = await action.run({
      path,
      only: only && { file: only.file, code: only.code, targetId: only.target.id },
    });
    if (!saved.ok) return;
    toast(`Saved ${saved.value.join(" and ")}`);
    onEdited();
  }
  const button: Column<RetiredTarget> = {
    header: "Accept",
    cell: (one) =>
      one.replacements.length > 0 && (
        <Button
          size="small"
          aria-label={`Accept the replacement for ${one.code}`}
          onClick={() => accept(one)}
        >
          Accept
        </Button>
      ),
  };
  const replaceable = impact.retired.some(({ replacements }) => replacements.length > 0);
  return (
    <Card
      title="Retired code-map targets"
      description="Accepting edits the code map. A replacement may exist only in the new release, so switch to it before the next run."
      actions={
        <Button
          busy={action.busy}
          disabledReason={replaceable ? null : "None has a replacement."}
          onClick={() => accept()}
        >
          Accept all
        </Button>
      }
    >
      {action.problem && <ProblemView problem={action.problem} />}
      <PagedTable label="Retired targets" columns={[...RETIRED_COLUMNS, button]} rows={impact.retired} />
    </Card>
  );
}

function Results({ path, impact, onEdited }: Compared & { onEdited(): void }): ReactElement {
  const { totals, changes, retired } = impact;
  return (
    <>
      <p>
        From {impact.before ?? "the present vocabulary"} to {impact.after ?? "the new one"}. To use the
        release, point <code>vocabulary</code> in warren.yaml at it and re-run the stale steps.
      </p>
      <Stats
        stats={KINDS.map((kind) => ({
          label: CHANGE_KINDS[kind],
          value: plural(totals[kind].rows, "row"),
          tone:
            totals[kind].rows > 0 && (kind === "problem" || kind === "newly_unmapped")
              ? "warning"
              : undefined,
        }))}
      />
      {retired.length > 0 && <RetiredCard path={path} impact={impact} onEdited={onEdited} />}
      {KINDS.filter((kind) => totals[kind].codes > 0).map((kind) => {
        const own = changes.filter((change) => change.kind === kind);
        const more =
          totals[kind].codes > own.length ? `; these are the first ${formatCount(own.length)}` : "";
        return (
          <Card
            key={kind}
            title={CHANGE_KINDS[kind]}
            description={`${plural(totals[kind].codes, "code")}${more}.`}
          >
            <PagedTable label={CHANGE_KINDS[kind]} columns={CHANGE_COLUMNS} rows={own} />
          </Card>
        );
      })}
    </>
  );
}

/** Compares the environment's vocabulary with another release, on today's sources and mappings. */
export function ImpactView(): ReactElement {
  const [typed, setTyped] = useState("");
  const [compared, setCompared] = useState<Compared | null>(null);
  const action = useAction("getVocabularyImpact");
  async function compare(path: string): Promise<void> {
    const found = await action.run({ path });
    setCompared(found.ok ? { path, impact: found.value } : null);
  }
  return (
    <Page
      title="New vocabulary"
      description="See what another Athena release would change, before anything runs."
    >
      <form
        className="impact-form"
        onSubmit={(event) => {
          event.preventDefault();
          if (typed.trim() && !action.busy) void compare(typed);
        }}
      >
        <VocabularyField required value={typed} onChange={setTyped} />
        <Button
          type="submit"
          variant="primary"
          busy={action.busy}
          disabledReason={typed.trim() ? null : "Name a download first."}
        >
          Compare
        </Button>
      </form>
      {action.busy && (
        <p role="status">Comparing. A release is indexed on first use, which may take a few minutes.</p>
      )}
      {action.problem && <ProblemView problem={action.problem} />}
      {compared && <Results {...compared} onEdited={() => compare(compared.path)} />}
    </Page>
  );
}
