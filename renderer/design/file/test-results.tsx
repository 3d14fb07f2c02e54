import "./test-results.css";
import { CircleCheck, CircleX, FlaskConical, LoaderCircle, Plus, RotateCw } from "lucide-react";
import { type ReactElement, useState } from "react";
import type { Outline } from "../../../shared/model/design.ts";
import type { TestResult } from "../../../shared/model/mapping-test.ts";
import { useDebouncedQuery } from "../../client/use-debounced-query.ts";
import { Button, LinkButton } from "../../ui/button.tsx";
import { plural } from "../../ui/format.ts";
import { EmptyState, Loaded } from "../../ui/states.tsx";
import { showScreen } from "../drafts/store.ts";
import { useDrafts, useFilesRevision } from "../mapping/context.ts";
import type { Mapping } from "../mapping/mapping.ts";
import { NewTextFileDialog } from "../new-text-file-dialog.tsx";

function Result({ result, shownIn }: { result: TestResult; shownIn: string }): ReactElement {
  const { name, status, file, failures } = result;
  const Icon = status === "passed" ? CircleCheck : CircleX;
  return (
    <li data-tone={status === "passed" ? "success" : "danger"}>
      <p className="row">
        <Icon role="img" aria-label={status} />
        <span className="grow">{name}</span>
        {file !== shownIn && (
          <LinkButton onClick={() => showScreen({ kind: "file", file })}>{file}</LinkButton>
        )}
      </p>
      {failures.map(({ at, message, details }, position) => (
        <div key={position} className="design-test-failure">
          <p>
            {at && `Line ${at.line}: `}
            {message}
          </p>
          {details.length > 0 && <pre>{details.join("\n")}</pre>}
        </div>
      ))}
    </li>
  );
}

/** `example` is a map of the step, for a new test to start from. */
type Props = { file: string; outline: Outline; example?: Mapping };

/** Runs the tests of a step, or those in a test file, on the unsaved text. They run again after each change. */
export function TestResults({ file, outline, example }: Props): ReactElement {
  const [adding, setAdding] = useState(false);
  const query = useDebouncedQuery("runTests", { file, drafts: useDrafts() }, useFilesRevision(), 400);
  const failed = query.value?.filter(({ status }) => status === "failed").length ?? 0;
  return (
    <section className="design-tests" aria-label="Test results" aria-busy={query.loading}>
      <div className="row">
        <p className="grow" role="status">
          {query.value?.length
            ? `${plural(query.value.length, "test")}: ${query.value.length - failed} passed, ${failed} failed.`
            : ""}
        </p>
        {query.loading && <LoaderCircle className="spin design-busy" />}
        {example && (
          <Button size="small" icon={Plus} onClick={() => setAdding(true)}>
            Add a test
          </Button>
        )}
        <Button size="small" icon={RotateCw} onClick={query.reload}>
          Run again
        </Button>
      </div>
      <Loaded query={query} label="Running the tests…">
        {(results) =>
          results.length > 0 ? (
            <ul>
              {results
                .toSorted((a, b) => a.status.localeCompare(b.status))
                .map((result) => (
                  <Result
                    key={`${result.file} ${result.line} ${result.name}`}
                    result={result}
                    shownIn={file}
                  />
                ))}
            </ul>
          ) : (
            <EmptyState icon={FlaskConical} title="No test runs this step">
              A test gives a few source rows, and says what the CDM must then hold.
            </EmptyState>
          )
        }
      </Loaded>
      {adding && (
        <NewTextFileDialog kind="test" outline={outline} example={example} onClose={() => setAdding(false)} />
      )}
    </section>
  );
}
