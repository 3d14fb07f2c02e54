import type { ReactElement } from "react";
import { SMALLEST_CELL } from "../../shared/model/report.ts";
import { useAction } from "../client/use-action.ts";
import { plural } from "../ui/format.ts";
import { toast } from "../ui/toast.tsx";
import { SaveDialog } from "./save-dialog.tsx";

const DOCUMENTS = {
  writeSpecification: {
    title: "Save the ETL specification",
    description:
      "Every table and field with its source, rule and note, from the saved files. It reads no patient data. End the name in .md for Markdown.",
    name: "etl-specification.html",
  },
  writeScan: {
    title: "Scan the sources",
    description: `A profile of every source and column, without identifiers, dates, or values that fewer than ${SMALLEST_CELL} people have. End the name in .md for Markdown.`,
    name: "source-scan.html",
  },
  writeDqdResults: {
    title: "Save the results for DataQualityDashboard",
    description: "The file that its viewer and network studies read. It holds exact counts, and no rows.",
    name: "dqd-results.json",
  },
};

export type DocumentKind = keyof typeof DOCUMENTS;

export function DocumentDialog({ kind, onClose }: { kind: DocumentKind; onClose(): void }): ReactElement {
  const action = useAction(kind);
  async function save(path: string) {
    const saved = await action.run({ path });
    const warnings = saved.ok ? saved.value.warnings : [];
    if (warnings.length > 0)
      toast(`It is incomplete, because of ${plural(warnings.length, "problem")}. ${warnings[0]?.message}`);
    return saved;
  }
  return <SaveDialog {...DOCUMENTS[kind]} action={action} save={save} onClose={onClose} />;
}
