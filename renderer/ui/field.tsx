import { type ComponentProps, type ReactElement, type ReactNode, useId } from "react";
import type { PickRequest } from "../../shared/contract/session.ts";
import { call } from "../client/client.ts";
import { useApp } from "../store/store.ts";
import { Button } from "./button.tsx";

type Labelled<Value> = { label: string; hint?: ReactNode; value: Value; onChange(value: Value): void };
type Wiring = { id: string; "aria-describedby": string | undefined };

/** A label and a hint around any control, which takes the ids that tie them together. */
export function Field(props: {
  label: string;
  hint?: ReactNode;
  children(wiring: Wiring): ReactNode;
}): ReactElement {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{props.label}</label>
      {props.children({ id, "aria-describedby": props.hint ? `${id}-hint` : undefined })}
      {props.hint && (
        <span id={`${id}-hint`} className="field-hint">
          {props.hint}
        </span>
      )}
    </div>
  );
}

type TextProps = Labelled<string> &
  Omit<ComponentProps<"input">, "value" | "onChange"> & { after?: ReactNode };

export function TextField({ label, hint, onChange, after, ...input }: TextProps): ReactElement {
  return (
    <Field label={label} hint={hint}>
      {(wiring) => (
        <div className="row">
          <input
            className="input grow"
            spellCheck={false}
            autoComplete="off"
            onChange={(event) => onChange(event.target.value)}
            {...wiring}
            {...input}
          />
          {after}
        </div>
      )}
    </Field>
  );
}

export function SelectField<Value extends string>(
  props: Labelled<Value> & { options: { value: Value; label: string }[] },
): ReactElement {
  return (
    <Field label={props.label} hint={props.hint}>
      {(wiring) => (
        <select
          className="input"
          value={props.value}
          onChange={(event) => props.onChange(event.target.value as Value)}
          {...wiring}
        >
          {props.options.map(({ value, label }) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

/** A typed path, with a button for each of the system's pickers where the host has them. Handlers read it with `typedPath`. */
export function PathField({
  pick,
  ...text
}: TextProps & { pick: PickRequest | PickRequest[] }): ReactElement {
  const canPick = useApp((state) => state.session?.host.canPick);
  const requests = [pick].flat();
  async function browse(request: PickRequest): Promise<void> {
    const picked = await call("pickPath", { defaultPath: text.value || undefined, ...request });
    if (picked.ok && picked.value) text.onChange(picked.value);
  }
  const buttons = requests.map((request) => (
    <Button key={request.kind} hint={request.title} onClick={() => browse(request)}>
      {requests.length === 1 ? "Browse…" : request.kind === "file" ? "File…" : "Folder…"}
    </Button>
  ));
  return <TextField {...text} after={canPick && buttons} />;
}
