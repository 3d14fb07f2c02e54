import { type ReactElement, useId, useState } from "react";
import type { Yaml } from "../../../shared/yaml/data.ts";
import { TextField } from "../../ui/field.tsx";
import { useMapEditor } from "../mapping/context.ts";
import { inputsOf } from "../new-dialogs.tsx";

type Props = {
  label: string;
  hint?: string;
  placeholder?: string;
  value: string;
  suggestions?: string[];
  onChange(value: string): void;
};

/** Edits the file at each keystroke. While it has the focus, it shows the text as typed and not as stored. */
export function LiveField({ suggestions, value, onChange, ...field }: Props): ReactElement {
  const list = useId();
  const [typed, setTyped] = useState<string | null>(null);
  return (
    <>
      <TextField
        {...field}
        list={suggestions && list}
        value={typed ?? value}
        onBlur={() => setTyped(null)}
        onChange={(text) => {
          setTyped(text);
          onChange(text.trim());
        }}
      />
      {suggestions && (
        <datalist id={list}>
          {suggestions.map((suggestion) => (
            <option key={suggestion} value={suggestion} />
          ))}
        </datalist>
      )}
    </>
  );
}

/** Names typed with commas between them, as one value or a list. */
export function listed(text: string): Yaml {
  const names = text
    .split(/,(?![^{]*\})/)
    .map((name) => name.trim())
    .filter(Boolean);
  return names.length > 1 ? names : (names[0] ?? "");
}

/** The box for a `from`. Clearing it changes nothing, since a map must read something. */
export function SourceField(props: {
  label: string;
  value: string;
  onChange(from: Yaml): void;
}): ReactElement {
  const inputs = inputsOf(useMapEditor().outline);
  return (
    <LiveField
      {...props}
      hint="A file, a pattern such as labs_*.csv, several with commas between, a view, or cdm: and a table."
      suggestions={inputs}
      onChange={(text) => text && props.onChange(inputs.includes(text) ? text : listed(text))}
    />
  );
}
