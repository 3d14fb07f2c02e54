import "./concept-search.css";
import { BookOpenText } from "lucide-react";
import { type ReactElement, useEffect, useRef, useState } from "react";
import type { Concept } from "../../../shared/model/cdm.ts";
import { useDebouncedQuery } from "../../client/use-debounced-query.ts";
import { Badge } from "../../ui/badge.tsx";
import { ConfirmDialog, Dialog } from "../../ui/dialog.tsx";
import { EmptyState, Loaded } from "../../ui/states.tsx";
import { type Column, Table } from "../../ui/table.tsx";
import { useHasVocabulary } from "../mapping/context.ts";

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

type Props = {
  text?: string;
  /** The domains that the field takes. They are listed first, and a pick from any other is questioned. */
  domains?: string[];
  /** The field takes any concept, standard or not, as a source concept field does. */
  anyStanding?: boolean;
  onPick?(concept: Concept): void;
  onClose(): void;
};

/** Why a concept is probably the wrong pick, if it is. */
function doubtsAbout(
  { name, domain, standard, valid }: Concept,
  { domains = [], anyStanding }: Props,
): string[] {
  return [
    domains.length > 0 &&
      !domains.includes(domain) &&
      `${name} is in the ${domain} domain, and this field takes the ${domains.join(" or ")} domain.`,
    !anyStanding &&
      !(standard && valid) &&
      `${name} is not a standard concept, so analyses will not find it.`,
  ].filter((doubt) => doubt !== false);
}

function Finder(props: Props): ReactElement {
  const { domains, onPick, onClose } = props;
  const [text, setText] = useState(props.text ?? "");
  const [standardOnly, setStandardOnly] = useState(Boolean(onPick) && !props.anyStanding);
  const [doubted, setDoubted] = useState<Concept | null>(null);
  /** Enter or Down was pressed, and the keyboard moves to the results once they are this search's. */
  const [entering, setEntering] = useState(false);
  const results = useRef<HTMLDivElement>(null);
  const search = text.trim() ? { text, standardOnly, firstDomains: domains } : null;
  const found = useDebouncedQuery("searchConcepts", search, null, 120);
  useEffect(() => {
    if (!entering || found.loading) return;
    results.current?.querySelector<HTMLElement>("tbody tr")?.focus();
    setEntering(false);
  }, [entering, found.loading]);

  function pick(concept: Concept): void {
    onPick?.(concept);
    onClose();
  }
  function choose(concept: Concept): void {
    if (found.loading) return;
    if (doubtsAbout(concept, props).length > 0) setDoubted(concept);
    else pick(concept);
  }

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
          onChange={(event) => {
            setText(event.target.value);
            setEntering(false);
          }}
          onKeyDown={(event) => {
            if (event.key !== "ArrowDown" && event.key !== "Enter") return;
            event.preventDefault();
            setEntering(true);
          }}
        />
        <label className="row">
          <input
            type="checkbox"
            checked={standardOnly}
            onChange={(event) => setStandardOnly(event.target.checked)}
          />
          Standard only
        </label>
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
                rowKey={({ id }) => id}
                empty="No concept matches."
                onSelect={onPick && choose}
              />
            )}
          </Loaded>
        ) : (
          <EmptyState icon={BookOpenText} title="Type words of a name, a code or a concept id" />
        )}
      </div>
      {doubted && (
        <ConfirmDialog
          title={`Use ${doubted.name}?`}
          confirmLabel="Use it anyway"
          onConfirm={() => pick(doubted)}
          onClose={() => setDoubted(null)}
        >
          <p>{doubtsAbout(doubted, props).join(" ")}</p>
        </ConfirmDialog>
      )}
    </>
  );
}

export function ConceptSearch(props: Props): ReactElement {
  const hasVocabulary = useHasVocabulary();
  return (
    <Dialog
      title={props.onPick ? "Choose a concept" : "Search the vocabulary"}
      description={
        props.domains?.length ? `The ${props.domains.join(" or ")} domain is listed first.` : undefined
      }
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
