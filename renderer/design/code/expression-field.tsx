import type { CompletionContext } from "@codemirror/autocomplete";
import { PostgreSQL } from "@codemirror/lang-sql";
import { keymap, placeholder, tooltips } from "@codemirror/view";
import { type ReactElement, useId, useRef } from "react";
import type { Problem } from "../../../shared/model/problem.ts";
import { useMapEditor } from "../mapping/context.ts";
import { CodeEditor, faultRange } from "./code-editor.tsx";
import { complete } from "./completions.ts";

type Props = {
  label: string;
  hint?: string;
  placeholder?: string;
  value: string;
  /** The key of the faults that are marked here. */
  faultKey?: string;
  onChange(value: string): void;
};

export function FaultText({ problem }: { problem: Problem }): ReactElement {
  const remedy = problem.remedy === "Correct the file." ? "" : problem.remedy;
  return (
    <span className="design-fault" data-tone={problem.warning ? "warning" : "danger"}>
      {problem.message} {remedy}
    </span>
  );
}

/** A SQL expression over the map's source, with completion, and its fault underlined and spelt out. */
export function ExpressionField(props: Props): ReactElement {
  const id = useId();
  const editor = useMapEditor();
  const latest = useRef(editor);
  latest.current = editor;
  const problem = props.faultKey
    ? editor.faults.find(({ key }) => key === props.faultKey)?.problem
    : undefined;
  return (
    <div className="field">
      <span id={id} className="design-label">
        {props.label}
      </span>
      <CodeEditor
        className="design-expression"
        value={props.value}
        onChange={props.onChange}
        attributes={{ "aria-labelledby": id, "aria-describedby": `${id}-note` }}
        extensions={() => [
          PostgreSQL.language,
          PostgreSQL.language.data.of({
            autocomplete: (context: CompletionContext) => complete(context, latest.current),
          }),
          // Enter takes a completion. Shift+Enter begins a new line.
          keymap.of([{ key: "Enter", run: () => true }]),
          props.placeholder ? placeholder(props.placeholder) : [],
          tooltips({ position: "fixed" }),
        ]}
        faultsKey={problem}
        diagnose={(text) => {
          if (!problem || problem.code === "no_index") return [];
          const [from, to] = faultRange(text.toString(), problem.message);
          return [{ from, to, severity: problem.warning ? "warning" : "error", message: problem.message }];
        }}
      />
      <span id={`${id}-note`} className="field-hint" aria-live="polite">
        {problem ? <FaultText problem={problem} /> : props.hint}
      </span>
    </div>
  );
}
