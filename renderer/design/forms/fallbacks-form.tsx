import { Plus, Trash2 } from "lucide-react";
import type { ReactElement } from "react";
import type { YamlMap } from "../../../shared/yaml/data.ts";
import { Button } from "../../ui/button.tsx";
import { alternativesIn } from "../mapping/mapping.ts";
import { ConceptForm, type DirectiveProps } from "./directive-forms.tsx";

/** A `concept`, or the alternatives of a `first_of`. Adding or removing a fallback turns one into the other. */
export function FallbacksForm({ keys, faultKey, onChange }: DirectiveProps): ReactElement {
  const { note, ...directive } = keys;
  const alternatives = alternativesIn(directive);
  const { first_of: listed, ...others } = directive;
  const write = (next: YamlMap[]): void =>
    onChange({
      ...(listed && others),
      ...(next.length > 1 ? { first_of: next } : next[0]),
      ...(note && { note }),
    });
  const formOf = (alternative: YamlMap, position: number): ReactElement => (
    <ConceptForm
      keys={alternative}
      faultKey={faultKey}
      onChange={(changed) => write(alternatives.with(position, changed))}
    />
  );
  return (
    <>
      {alternatives.length === 1
        ? formOf(alternatives[0] as YamlMap, 0)
        : alternatives.map((alternative, position) => (
            <fieldset key={position} className="design-group">
              <legend>{position === 0 ? "First try" : "Failing that"}</legend>
              {formOf(alternative, position)}
              <div className="row">
                <Button size="small" icon={Trash2} onClick={() => write(alternatives.toSpliced(position, 1))}>
                  Remove try {position + 1}
                </Button>
              </div>
            </fieldset>
          ))}
      <div className="row">
        <Button
          size="small"
          icon={Plus}
          hint="Another code or code map, for the rows that get no concept from the above."
          onClick={() =>
            write([...alternatives, { concept: alternatives[0]?.concept ?? "", vocabulary: "" }])
          }
        >
          Add a fallback
        </Button>
      </div>
    </>
  );
}
