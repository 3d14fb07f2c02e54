// A restarted `warren serve` has a new address and token, so unsaved work has to be carried to it.
import { type ReactElement, useState } from "react";
import { Button } from "../../ui/button.tsx";
import { FormDialog } from "../../ui/dialog.tsx";
import { TextField } from "../../ui/field.tsx";
import { unsentAsFragment } from "./backup.ts";

const SERVE_ADDRESS = /^http:\/\/(127\.0\.0\.1|localhost):\d+\/\?token=\w+$/;

export function HandOverButton(): ReactElement {
  const [typed, setTyped] = useState<string | null>(null);
  const address = typed?.trim() ?? "";
  function handOver(): void {
    // A new tab, so that a wrong address loses nothing.
    window.open(address + unsentAsFragment(), "_blank", "noopener");
    setTyped(null);
  }
  return (
    <>
      <Button size="small" onClick={() => setTyped("")}>
        Reconnect…
      </Button>
      {typed !== null && (
        <FormDialog
          title="Reconnect to Warren"
          description="Your changes go to a new tab. Close this one once you see them there."
          confirmLabel="Open with my changes"
          disabledReason={SERVE_ADDRESS.test(address) ? null : "Paste the whole address, with its token."}
          onConfirm={handOver}
          onClose={() => setTyped(null)}
        >
          <TextField
            label="New address"
            hint="Start warren serve again, and paste the address that it prints."
            value={typed}
            onChange={setTyped}
          />
        </FormDialog>
      )}
    </>
  );
}
