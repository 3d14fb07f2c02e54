import { BookOpenText } from "lucide-react";
import { type ReactElement, useRef, useState } from "react";
import type { Concept } from "../../shared/model/cdm.ts";
import { Badge } from "../ui/badge.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { EmptyState, Loaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { useHasVocabulary } from "./context.ts";
import { useSettled } from "./use-settled.ts";

const COLUMNS: Column<Concept>[] = [
  { header: "Id", cell: ({ id }) => id, numeric: true },
  { header: "Name", cell: ({ name }) => name, wrap: true },
  { header: "Code system", cell: ({ vocabulary }) => vocabulary },
  { header: "Code", cell: ({ code }) => code },
  { header: "Domain", cell: ({ domain }) => domain },
  { header: "Class", cell: ({ conceptClass }) => conceptClass },
  {
    header: "Standing",
    cell: ({ standard, valid }) =>
      !valid ? (
        <Badge tone="danger">retired</Badge>
      ) : (
        <Badge tone={standard ? "success" : "neutral"}>{standard ? "standard" : "not standard"}</Badge>
      ),
  },
];

type Props = { text?: string; domain?: string; onPick?(concept: Concept): void; onClose(): void };

function Check(props: { label: string; checked: boolean; onChange(checked: boolean): void }): ReactElement {
  return (
    <label className="row">
      <input
        type="checkbox"
        checked={props.checked}
        onChange={(event) => props.onChange(event.target.checked)}
      />
      {props.label}
    </label>
  );
}

function Finder({ domain, onPick, onClose, ...props }: Props): ReactElement {
  const [text, setText] = useState(props.text ?? "");
  const [standardOnly, setStandardOnly] = useState(Boolean(onPick));
  // A field that takes several domains names them all in one text.
  const single = domain && !/[,/]/.test(domain) ? domain : undefined;
  const [inDomain, setInDomain] = useState(true);
  const results = useRef<HTMLDivElement>(null);
  const search = text.trim() ? { text, standardOnly, domain: inDomain ? single : undefined } : null;
  const found = useSettled("searchConcepts", search, null, 120);
  const pick = (concept: Concept): void => {
    onPick?.(concept);
    onClose();
  };
  return (
    <>
      <div className="row">
        <input
          className="input grow"
          type="search"
          aria-label="Name, code or id"
          placeholder="Name, code or id"
          maxLength={500}
          value={text}
          onChange={(event) => setText(event.target.value)}
          onKeyDown={(event) => {
            if (event.key !== "ArrowDown" && event.key !== "Enter") return;
            event.preventDefault();
            results.current?.querySelector<HTMLElement>("tbody tr")?.focus();
          }}
        />
        <Check label="Standard only" checked={standardOnly} onChange={setStandardOnly} />
        {single && <Check label={`${single} domain only`} checked={inDomain} onChange={setInDomain} />}
      </div>
      <div ref={results} className="design-results" aria-busy={found.loading}>
        {search ? (
          <Loaded
            query={found}
            label="Searching. The first search indexes the vocabulary, which may take a minute."
          >
            {(concepts) => (
              <Table
                label="Concepts"
                columns={COLUMNS}
                rows={concepts}
                empty="No concept matches."
                onSelect={onPick && pick}
              />
            )}
          </Loaded>
        ) : (
          <EmptyState icon={BookOpenText} title="Type words of a name, or a code" />
        )}
      </div>
    </>
  );
}

export function ConceptSearch(props: Props): ReactElement {
  const hasVocabulary = useHasVocabulary();
  return (
    <Dialog
      title={props.onPick ? "Choose a concept" : "Search the vocabulary"}
      size={hasVocabulary ? "large" : "small"}
      onClose={props.onClose}
    >
      {hasVocabulary ? (
        <Finder {...props} />
      ) : (
        <p>
          This environment has no vocabulary. Set <code>vocabulary</code> in warren.yaml to an Athena
          download. Until then, concept ids can be typed.
        </p>
      )}
    </Dialog>
  );
}
