import "./dialogs.css";
import { type ReactElement, useState } from "react";
import type { RunDefaults } from "../../shared/contract/run.ts";
import type { Status, StepStatus } from "../../shared/model/run.ts";
import { useQuery } from "../client/use-query.ts";
import { askRerun, dismissPrompt, startFullRun } from "../store/actions.ts";
import { whyNoRun } from "../store/availability.ts";
import { useApp } from "../store/store.ts";
import { Button } from "../ui/button.tsx";
import { Dialog, FormDialog } from "../ui/dialog.tsx";
import { TextField } from "../ui/field.tsx";
import { plural } from "../ui/format.ts";
import { SourceFolderField } from "../ui/project-fields.tsx";
import { Loaded } from "../ui/states.tsx";

const TITLE = "Run with options";

function StepPicker(props: {
  steps: StepStatus[];
  chosen: string[];
  onChange(ids: string[]): void;
}): ReactElement {
  const { steps, chosen, onChange } = props;
  const ready = steps.filter((step) => step.ready).map(({ id }) => id);
  return (
    <fieldset className="run-steps">
      <legend>Steps</legend>
      <div className="row">
        <span className="grow field-hint">The steps that these need are added.</span>
        <Button size="small" onClick={() => onChange(ready)}>
          All that are ready
        </Button>
        <Button size="small" onClick={() => onChange([])}>
          None
        </Button>
      </div>
      <div className="run-step-list">
        {steps.map(({ id, ready }) => (
          <label key={id} className="row">
            <input
              type="checkbox"
              disabled={!ready}
              checked={chosen.includes(id)}
              onChange={(event) =>
                onChange(event.target.checked ? [...chosen, id] : chosen.filter((one) => one !== id))
              }
            />
            <span className="truncate" title={id}>
              {id}
            </span>{" "}
            {!ready && <span className="muted">not ready</span>}
          </label>
        ))}
      </div>
    </fieldset>
  );
}

function Form({ status, defaults }: { status: Status; defaults: RunDefaults }): ReactElement {
  const steps = status.steps.filter(({ kind }) => kind === "etl_map");
  const last = status.overrides;
  const [chosen, setChosen] = useState(steps.filter(({ ready }) => ready).map(({ id }) => id));
  const [source, setSource] = useState(last.source ?? "");
  const [params, setParams] = useState(last.params ?? {});
  const [fresh, setFresh] = useState(false);
  const whole = chosen.length === steps.length;

  function confirm(): void {
    // A partial run keeps the last publish's values unless it is given others, so a cleared field names warren.yaml's.
    const cleared = (had: string | undefined, declared: string | null): string | undefined =>
      !whole && had !== undefined ? (declared ?? undefined) : undefined;
    const given = defaults.params.flatMap(({ name, value }) => {
      const text = params[name] || cleared(last.params?.[name], value);
      return text === undefined ? [] : [[name, text]];
    });
    const overrides = {
      source: source.trim() || cleared(last.source, defaults.source),
      params: Object.fromEntries(given),
    };
    dismissPrompt();
    if (whole) void startFullRun({ ...overrides, fresh });
    else askRerun(null, { ...overrides, only: chosen });
  }

  return (
    <FormDialog
      title={TITLE}
      description="These apply to this run and to the re-runs after it. warren.yaml is not changed."
      size="medium"
      confirmLabel={whole ? "Run pipeline" : `Run ${plural(chosen.length, "step")}…`}
      disabledReason={whyNoRun(status) ?? (chosen.length > 0 ? null : "Choose a step.")}
      onConfirm={confirm}
      onClose={dismissPrompt}
    >
      <SourceFolderField hint={`Leave it empty for ${defaults.source}`} value={source} onChange={setSource} />
      <StepPicker steps={steps} chosen={chosen} onChange={setChosen} />
      {defaults.params.length > 0 && (
        <fieldset className="run-params">
          <legend>Params</legend>
          {defaults.params.map(({ name, value }) => (
            <TextField
              key={name}
              label={name}
              placeholder={value ?? ""}
              value={params[name] ?? ""}
              onChange={(text) => setParams({ ...params, [name]: text })}
            />
          ))}
        </fieldset>
      )}
      {whole && (
        <label className="row">
          <input type="checkbox" checked={fresh} onChange={(event) => setFresh(event.target.checked)} />
          <span>Reuse nothing in this run</span>
          <span className="muted">Reads every source and writes every table again.</span>
        </label>
      )}
    </FormDialog>
  );
}

/** Chooses a run's steps, source folder and params. */
export function RunOptionsDialog(): ReactElement {
  const query = useQuery("getRunDefaults", {});
  const status = useApp((state) => state.status);
  if (query.value && status) return <Form status={status} defaults={query.value} />;
  return (
    <Dialog title={TITLE} size="medium" onClose={dismissPrompt}>
      <Loaded query={query}>{() => null}</Loaded>
    </Dialog>
  );
}
