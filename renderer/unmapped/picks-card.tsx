import { lazy, type ReactElement, type ReactNode, Suspense, useState } from "react";
import type { ConceptPick } from "../../shared/model/unmapped.ts";
import { call } from "../client/client.ts";
import { useQuery } from "../client/use-query.ts";
import { useRevision } from "../lineage/published.tsx";
import { reporting } from "../store/actions.ts";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/layout.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { toast } from "../ui/toast.tsx";

const ConceptSearch = lazy(async () => ({
  default: (await import("../design/concepts/concept-search.tsx")).ConceptSearch,
}));

const PAGE_SIZE = 10;

/** The concept picker for a code. It begins with the description, less a SNOMED tag such as "(finding)". */
export function CodePicker(props: {
  entry: Pick<ConceptPick, "code" | "description" | "domains">;
  onPick(concept: { id: number; name: string }): void;
  onClose(): void;
}): ReactElement {
  const { code, description, domains } = props.entry;
  const text = (description ?? code).slice(0, 200).replace(/\s*\([^()]*\)$/, "");
  return (
    <Suspense>
      <ConceptSearch text={text} domains={domains} onPick={props.onPick} onClose={props.onClose} />
    </Suspense>
  );
}

async function change(
  { file, code }: ConceptPick,
  concept: { id: number; name: string } | null,
): Promise<void> {
  const saving = call("changePick", { file, code, conceptId: concept?.id ?? null });
  if ((await reporting("The pick was not changed", saving)).ok)
    toast(concept ? `${code} now maps to ${concept.name}, in ${file}` : `${code} is unmapped again.`);
}

/** The concepts that were picked on this screen, to change or undo. */
export function PicksCard({ search }: { search: string }): ReactNode {
  const all = useQuery("listPicks", {}, useRevision()).value ?? [];
  const [changing, setChanging] = useState<ConceptPick | null>(null);
  const [asked, setOffset] = useState(0);
  const picks = all.filter(({ code, description, conceptName }) =>
    [code, description, conceptName].join(" ").toLowerCase().includes(search.trim().toLowerCase()),
  );
  if (picks.length === 0) return null;
  const offset = asked < picks.length ? asked : 0;
  const columns: Column<ConceptPick>[] = [
    { header: "Code", cell: ({ code }) => <code>{code}</code> },
    { header: "Description", wrap: true, cell: ({ description }) => description },
    {
      header: "Concept",
      wrap: true,
      cell: ({ conceptId, conceptName }) => (conceptId === 0 ? "None" : `${conceptId} ${conceptName ?? ""}`),
    },
    { header: "Code map", cell: ({ file }) => file },
    {
      header: "Pick",
      cell: (pick) => (
        <span className="row">
          <Button
            size="small"
            aria-label={`Change the concept of ${pick.code}`}
            onClick={() => setChanging(pick)}
          >
            Change…
          </Button>
          <Button
            size="small"
            variant="ghost"
            aria-label={`Undo the pick for ${pick.code}`}
            onClick={() => change(pick, null)}
          >
            Undo
          </Button>
        </span>
      ),
    },
  ];
  return (
    <Card title="Picked here" description="The concepts chosen on this screen, newest first.">
      <Table
        label="Picked concepts"
        columns={columns}
        rows={picks.slice(offset, offset + PAGE_SIZE)}
        rowKey={({ file, code }) => JSON.stringify([file, code])}
        paging={
          picks.length > PAGE_SIZE
            ? { offset, pageSize: PAGE_SIZE, total: picks.length, onOffset: setOffset }
            : undefined
        }
      />
      {changing && (
        <CodePicker
          entry={changing}
          onPick={(concept) => change(changing, concept)}
          onClose={() => setChanging(null)}
        />
      )}
    </Card>
  );
}
