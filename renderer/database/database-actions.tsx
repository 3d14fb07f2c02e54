import { Database, Download, Fingerprint, PlugZap } from "lucide-react";
import { type ReactElement, useState } from "react";
import { whyNoCdm } from "../store/availability.ts";
import { useApp, useProject } from "../store/store.ts";
import { Button } from "../ui/button.tsx";
import { ConnectionDialog } from "./connection-dialog.tsx";
import { ExportDialog } from "./export-dialog.tsx";
import { IdsDialog } from "./ids-dialog.tsx";
import { SourceDatabasesDialog } from "./source-databases-dialog.tsx";

export function DatabaseActions(): ReactElement {
  const project = useProject();
  const blocked = useApp((state) => whyNoCdm(state.status));
  const [open, setOpen] = useState<"sources" | "connection" | "export" | "ids" | null>(null);
  const environment = project?.environments.find(({ name }) => name === project.environment);
  const close = (): void => setOpen(null);
  return (
    <>
      {environment?.hasSourceDatabases && (
        <Button
          variant="ghost"
          icon={Database}
          hint="Test the connections to the source databases"
          onClick={() => setOpen("sources")}
        >
          Source databases
        </Button>
      )}
      {environment?.backend === "postgres" && (
        <Button
          variant="ghost"
          icon={PlugZap}
          hint="Set up and test the connection to PostgreSQL"
          onClick={() => setOpen("connection")}
        >
          Connection
        </Button>
      )}
      <Button
        variant="ghost"
        icon={Download}
        hint="Write the CDM as a DuckDB file or as Parquet"
        disabledReason={blocked}
        onClick={() => setOpen("export")}
      >
        Export…
      </Button>
      <Button
        variant="ghost"
        icon={Fingerprint}
        hint="Back up or import the register of stable ids"
        onClick={() => setOpen("ids")}
      >
        Ids…
      </Button>
      {open === "ids" && <IdsDialog onClose={close} />}
      {open === "sources" && <SourceDatabasesDialog onClose={close} />}
      {open === "connection" && <ConnectionDialog onClose={close} />}
      {open === "export" && <ExportDialog onClose={close} />}
    </>
  );
}
