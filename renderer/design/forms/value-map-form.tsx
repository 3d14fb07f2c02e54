import { Plus, Search, X } from "lucide-react";
import { type ReactElement, useState } from "react";
import {
  domainsOf,
  type FieldGuide,
  holdsConcept,
  isSourceConceptField,
} from "../../../shared/model/design.ts";
import { asMap, asText, valueAt } from "../../../shared/yaml/data.ts";
import { useDebouncedQuery } from "../../client/use-debounced-query.ts";
import { IconButton } from "../../ui/button.tsx";
import { formatCount } from "../../ui/format.ts";
import { ExpressionField } from "../code/expression-field.tsx";
import { useConceptNames } from "../concepts/concept-names.ts";
import { ConceptSearch } from "../concepts/concept-search.tsx";
import { useFilesRevision, useMapEditor, useViewDrafts } from "../mapping/context.ts";
import { rowKeys } from "../mapping/mapping.ts";
import { type DirectiveProps, withOptional } from "./directive-forms.tsx";
import { LiveField } from "./live-field.tsx";

/** The listed values, and those of the sample that are not listed yet. A value reaches the file only once it is given a result. */
export function ValueMapForm({
  keys,
  faultKey,
  onChange,
  field,
}: DirectiveProps & { field: FieldGuide }): ReactElement {
  const { file, shown } = useMapEditor();
  const expression = asText(keys.map);
  const probe = { keys: rowKeys(shown), drafts: useViewDrafts(file), expression };
  const seen =
    useDebouncedQuery("countValues", expression ? probe : null, useFilesRevision(), 250).value ?? [];
  const values = asMap(keys.values);
  /** Rows stay while their result is cleared to be typed again. */
  const [touched, setTouched] = useState<string[]>(Object.keys(values));
  const [adding, setAdding] = useState("");
  const [searching, setSearching] = useState<string | null>(null);
  const concepts = holdsConcept(field);
  const nameOf = useConceptNames(concepts ? [...Object.values(values), keys.default].map(asText) : []);
  const counts = new Map(seen.map(({ value, count }) => [value, count]));
  const rows = [...new Set([...counts.keys(), ...touched, ...Object.keys(values)])];

  function setResult(value: string, result: string): void {
    if (!touched.includes(value)) setTouched([...touched, value]);
    onChange({ ...keys, values: withOptional(values, value, result) });
  }

  function add(): void {
    if (adding.trim()) setTouched([...touched, adding.trim()]);
    setAdding("");
  }

  return (
    <>
      <ExpressionField
        label="Value"
        faultKey={faultKey}
        value={expression}
        onChange={(map) => onChange({ ...keys, map })}
      />
      <div className="design-values">
        {rows.map((value) => {
          const result = valueAt(values, [value]);
          return (
            <div key={value} className="design-value-row">
              <span className="mono truncate" title={value}>
                {value}
              </span>
              <span className="muted numeric">
                {counts.has(value) && formatCount(counts.get(value) ?? 0)}
              </span>
              <input
                className="input mono"
                aria-label={`Result for ${value}`}
                placeholder={result === undefined ? "not listed" : "empty"}
                value={asText(result)}
                onChange={(event) => setResult(value, event.target.value)}
              />
              <span className="row">
                {concepts && (
                  <IconButton
                    icon={Search}
                    size="small"
                    label={`Find a concept for ${value}`}
                    onClick={() => setSearching(value)}
                  />
                )}
                {result !== undefined && (
                  <IconButton
                    icon={X}
                    size="small"
                    label={`Unlist ${value}`}
                    onClick={() => setResult(value, "")}
                  />
                )}
              </span>
              {nameOf(asText(result)) && (
                <span className="design-value-name truncate">{nameOf(asText(result))}</span>
              )}
            </div>
          );
        })}
        <div className="row">
          <input
            className="input grow"
            aria-label="Another value"
            placeholder="Another value"
            value={adding}
            onChange={(event) => setAdding(event.target.value)}
            onKeyDown={(event) => event.key === "Enter" && add()}
          />
          <IconButton icon={Plus} size="small" label="Add the value" onClick={add} />
        </div>
      </div>
      <LiveField
        label="Any other value becomes"
        hint={
          nameOf(asText(keys.default)) ?? "With nothing here, a value that is not listed is a problem row."
        }
        value={asText(keys.default)}
        onChange={(result) => onChange(withOptional(keys, "default", result))}
      />
      {searching !== null && (
        <ConceptSearch
          text={searching}
          domains={domainsOf(field)}
          anyStanding={isSourceConceptField(field)}
          onPick={({ id }) => setResult(searching, String(id))}
          onClose={() => setSearching(null)}
        />
      )}
    </>
  );
}
