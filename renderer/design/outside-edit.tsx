import { type ReactElement, useState } from "react";
import { Button } from "../ui/button.tsx";
import { Code } from "../ui/code.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Notice } from "../ui/problem-view.tsx";
import { compare, reload, saveOver } from "./drafts.ts";
import type { OpenFile } from "./store.ts";

const linesOf = (text: string): string[] => text.split(/\r?\n/);

/** The numbers of the lines that `other` has none, or fewer, of. */
function linesNotIn(text: string, other: string): number[] {
  const theirs = Map.groupBy(linesOf(other), (line) => line);
  return linesOf(text).flatMap((line, index) => (theirs.get(line)?.pop() === undefined ? index + 1 : []));
}

function Comparison({
  file,
  open,
  onClose,
}: {
  file: string;
  open: OpenFile;
  onClose(): void;
}): ReactElement {
  // What is replaced is what was compared, even if the file changes again meanwhile.
  const [disk] = useState(open.disk);
  const sides = [
    { title: disk ? "On disk" : "On disk: deleted", text: disk?.text ?? "", other: open.text },
    { title: "Yours, unsaved", text: open.text, other: disk?.text ?? "" },
  ];
  return (
    <Dialog
      size="large"
      title={`Two versions of ${file}`}
      description="It was changed outside this window, so yours has not been saved. Lines that only one side has are marked."
      onClose={onClose}
      footer={
        <>
          <Button onClick={onClose}>Decide later</Button>
          <Button onClick={() => reload(file)}>Use the one on disk</Button>
          <Button variant="danger" onClick={() => saveOver(file, disk)}>
            Replace it with mine
          </Button>
        </>
      }
    >
      <div className="design-compare">
        {sides.map(({ title, text, other }) => (
          <section key={title} aria-label={title}>
            <h3>{title}</h3>
            <Code text={text} language="yaml" markedLines={linesNotIn(text, other)} />
          </section>
        ))}
      </div>
    </Dialog>
  );
}

export function OutsideEdit({ file, open }: { file: string; open: OpenFile }): ReactElement {
  const actions = (
    <>
      <Button size="small" onClick={() => compare(file, true)}>
        Compare…
      </Button>
      {open.disk && (
        <Button size="small" hint="Undo brings your changes back" onClick={() => reload(file)}>
          Reload from disk
        </Button>
      )}
    </>
  );
  return (
    <div className="banners">
      <Notice tone="warning" action={actions}>
        {file} has been {open.disk ? "changed" : "deleted"} outside this window. Your changes cannot be saved
        until you choose which version to keep.
      </Notice>
      {open.comparing && <Comparison file={file} open={open} onClose={() => compare(file, false)} />}
    </div>
  );
}
