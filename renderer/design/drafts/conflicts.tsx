import { type ReactElement, type ReactNode, useState } from "react";
import type { KeptDraft } from "../../../shared/model/design.ts";
import { Button } from "../../ui/button.tsx";
import { Code } from "../../ui/code.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { Notice } from "../../ui/problem-view.tsx";
import { adoptDraft, compare, discardDraft, reload, saveOver } from "./drafts.ts";
import { isOutdated, isUnsaved, type OpenFile, useDesign } from "./store.ts";

type Props = { file: string; open: OpenFile };
type Version = { title: string; text: string };

const linesOf = (text: string): string[] => text.split(/\r?\n/);

/** The numbers of the lines that `other` has none, or fewer, of. */
function linesNotIn(text: string, other: string): number[] {
  const theirs = Map.groupBy(linesOf(other), (line) => line);
  return linesOf(text).flatMap((line, index) => (theirs.get(line)?.pop() === undefined ? index + 1 : []));
}

function Comparison(props: {
  file: string;
  why: string;
  versions: [Version, Version];
  choices: ReactNode;
  onClose(): void;
}): ReactElement {
  const { file, why, versions, choices, onClose } = props;
  return (
    <Dialog
      size="large"
      title={`Two versions of ${file}`}
      description={`${why} Lines that only one side has are marked.`}
      onClose={onClose}
      footer={
        <>
          <Button onClick={onClose}>Decide later</Button>
          {choices}
        </>
      }
    >
      <div className="design-compare">
        {versions.map(({ title, text }, side) => (
          <section key={title} aria-label={title}>
            <h3>{title}</h3>
            <Code
              text={text}
              language="yaml"
              markedLines={linesNotIn(text, versions[1 - side]?.text ?? "")}
            />
          </section>
        ))}
      </div>
    </Dialog>
  );
}

function DiskComparison({ file, open }: Props): ReactElement {
  // What is replaced is what was compared, even if the file changes again meanwhile.
  const [disk] = useState(open.disk);
  return (
    <Comparison
      file={file}
      why="It was changed outside this window, so yours has not been saved."
      versions={[
        { title: disk ? "On disk" : "On disk: deleted", text: disk?.text ?? "" },
        { title: "Yours, unsaved", text: open.text },
      ]}
      choices={
        <>
          <Button onClick={() => reload(file)}>{open.disk ? "Use the one on disk" : "Discard mine"}</Button>
          <Button variant="danger" onClick={() => saveOver(file, disk)}>
            Replace it with mine
          </Button>
        </>
      }
      onClose={() => compare(file, false)}
    />
  );
}

function OutsideEdit({ file, open }: Props): ReactElement {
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
    <>
      <Notice tone="warning" action={actions}>
        {file} has been {open.disk ? "changed" : "deleted"} outside this window. Your changes cannot be saved
        until you choose which version to keep.
      </Notice>
      {open.comparing && <DiskComparison file={file} open={open} />}
    </>
  );
}

function OtherDraft({ file, open, other }: Props & { other: KeptDraft }): ReactElement {
  // The other window may go on typing, and the choice is about the text that is shown.
  const [shown, setShown] = useState<KeptDraft | null>(null);
  function choose(action: (draft: KeptDraft) => unknown): void {
    if (shown) action(shown);
    setShown(null);
  }
  const action = (
    <Button size="small" onClick={() => setShown(other)}>
      Review them…
    </Button>
  );
  return (
    <>
      <Notice tone="info" action={action}>
        Another window has, or left, unsaved changes to {file}.
      </Notice>
      {shown && (
        <Comparison
          file={file}
          why="Another window's changes were never saved."
          versions={[
            { title: "The other window's", text: shown.text },
            { title: isUnsaved(open) ? "This window's, unsaved" : "Saved", text: open.text },
          ]}
          choices={
            <>
              <Button variant="danger" onClick={() => choose(discardDraft)}>
                Discard the other
              </Button>
              <Button
                variant="primary"
                hint="Undo brings this window's back"
                onClick={() => choose(adoptDraft)}
              >
                Continue with the other
              </Button>
            </>
          }
          onClose={() => setShown(null)}
        />
      )}
    </>
  );
}

/** Asks about every other version of a file: the one on disk, and other windows' drafts. */
export function Conflicts({ file, open }: Props): ReactElement {
  const other = useDesign(({ otherDrafts }) =>
    otherDrafts.findLast(
      (draft) => draft.file === file && draft.text !== open.text && draft.text !== open.disk?.text,
    ),
  );
  return (
    <div className="banners">
      {isOutdated(open) && <OutsideEdit file={file} open={open} />}
      {other && <OtherDraft file={file} open={open} other={other} />}
    </div>
  );
}
