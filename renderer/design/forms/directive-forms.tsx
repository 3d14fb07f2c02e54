import type { ReactElement } from "react";
import { USAGI_STATUSES } from "../../../shared/model/design.ts";
import { asMap, asText, asTexts, withValue, type Yaml, type YamlMap } from "../../../shared/yaml/data.ts";
import { useQuery } from "../../client/use-query.ts";
import { SelectField } from "../../ui/field.tsx";
import { ExpressionField } from "../code/expression-field.tsx";
import { useHasVocabulary, useMapEditor } from "../mapping/context.ts";
import { frequentValues } from "../mapping/suggest.ts";
import { LiveField, listed } from "./live-field.tsx";

export type DirectiveProps = { keys: YamlMap; faultKey: string; onChange(keys: YamlMap): void };

const MISSING = [
  { value: "reject", label: "It is a problem row" },
  { value: "skip", label: "Leave the row out" },
  { value: "empty", label: "Leave the field empty" },
];

/** Sets a key that may be left out, and leaves it out when it is empty. */
export const withOptional = (keys: YamlMap, key: string, value: Yaml): YamlMap =>
  asMap(withValue(keys, [key], value || undefined));

export function LookupForm({ keys, faultKey, onChange }: DirectiveProps): ReactElement {
  const { tables, outline } = useMapEditor();
  const keyed = tables.filter(({ fields }) => fields.some(({ primaryKey }) => primaryKey));
  return (
    <>
      <SelectField
        label="Id of"
        value={asText(keys.lookup).toLowerCase()}
        options={keyed.map(({ name }) => ({
          value: name,
          label: outline.indexed.includes(name) ? name : `${name} (no key stored)`,
        }))}
        onChange={(lookup) => onChange({ ...keys, lookup })}
      />
      <ExpressionField
        label="Key"
        hint="The same key that the table's own map remembers."
        faultKey={faultKey}
        value={asText(keys.key)}
        onChange={(key) => onChange({ ...keys, key })}
      />
      <SelectField
        label="When the key is unknown"
        value={asText(keys.missing).toLowerCase() || "reject"}
        options={MISSING}
        onChange={(missing) => onChange(withOptional(keys, "missing", missing === "reject" ? "" : missing))}
      />
    </>
  );
}

function Statuses({ keys, onChange }: Omit<DirectiveProps, "faultKey">): ReactElement {
  const counted = asTexts(keys.statuses ?? "APPROVED").map((status) => status.toUpperCase());
  const statuses = [...new Set([...USAGI_STATUSES, ...counted])];
  function count(status: string, counts: boolean): void {
    const chosen = statuses.filter((other) => (other === status ? counts : counted.includes(other)));
    onChange(withOptional(keys, "statuses", chosen.join() === "APPROVED" ? "" : chosen));
  }
  return (
    <fieldset className="design-group design-statuses">
      <legend>Usagi statuses that count</legend>
      {statuses.map((status) => (
        <label key={status} className="row">
          <input
            type="checkbox"
            checked={counted.includes(status)}
            disabled={counted.join() === status}
            onChange={(event) => count(status, event.target.checked)}
          />
          {status}
        </label>
      ))}
    </fieldset>
  );
}

export function ConceptForm({ keys, faultKey, onChange }: DirectiveProps): ReactElement {
  const column = useMapEditor().columns.find(({ sql }) => sql === keys.concept);
  const codes = column ? frequentValues(column) : [];
  const hasVocabulary = useHasVocabulary();
  const systems = useQuery("rankCodeSystems", hasVocabulary ? { codes } : null).value ?? [];
  const holders = systems.filter(({ holds }) => holds > 0).slice(0, 3);
  const found = holders.map(({ system, holds }) => `${system} holds ${holds}`).join(", ");
  const hint = found
    ? `Of the ${codes.length} commonest codes, ${found}.`
    : "One code system, or several with commas between.";
  return (
    <>
      <ExpressionField
        label="Code"
        hint="Each standard concept that it maps to gets a row; none gives 0."
        faultKey={faultKey}
        value={asText(keys.concept)}
        onChange={(concept) => onChange({ ...keys, concept })}
      />
      <LiveField
        label="Code system"
        hint={
          hasVocabulary
            ? hint
            : "This environment has no vocabulary. Set one in warren.yaml, or use a code map."
        }
        suggestions={systems.map(({ system }) => system)}
        value={asTexts(keys.vocabulary).join(", ")}
        onChange={(text) => onChange(withOptional(keys, "vocabulary", listed(text)))}
      />
      <LiveField
        label="Code map"
        hint="Optional. A Usagi or source_to_concept_map file in the project, tried first."
        value={asText(keys.code_map)}
        onChange={(file) =>
          onChange(withOptional(withOptional(keys, "vocabulary", keys.vocabulary ?? ""), "code_map", file))
        }
      />
      {(keys.code_map || keys.statuses) && <Statuses keys={keys} onChange={onChange} />}
      <ExpressionField
        label="Date"
        placeholder="The row's start date"
        hint="Optional. It chooses among the meanings of a code that has had several."
        value={asText(keys.date)}
        onChange={(date) => onChange(withOptional(keys, "date", date))}
      />
    </>
  );
}
