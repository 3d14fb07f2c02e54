import type { ReactElement } from "react";
import { BY_DOMAIN, DOMAIN_TABLES } from "../../../shared/model/by-domain.ts";
import { asText, asTexts } from "../../../shared/yaml/data.ts";
import { SelectField } from "../../ui/field.tsx";
import { edit } from "../drafts/form-edit.ts";
import { keyEdit, setKey, useMapEditor } from "../mapping/context.ts";
import { optionsOf } from "../new-dialogs.tsx";

const ALL = Object.values(DOMAIN_TABLES);

function Routes(): ReactElement {
  const editor = useMapEditor();
  const { keys } = editor.mapping;
  const unmapped = asText(keys.unmapped).toLowerCase();
  const listed = keys.tables ? asTexts(keys.tables).map((name) => name.toLowerCase()) : ALL;
  const written = ALL.filter((name) => name === unmapped || listed.includes(name));
  function write(table: string, writes: boolean): void {
    const chosen = ALL.filter((name) => (name === table ? writes : written.includes(name)));
    setKey(editor, "tables", chosen.length < ALL.length ? chosen : undefined);
  }
  return (
    <>
      <SelectField
        label="Rows with no concept go to"
        value={unmapped}
        options={[
          ...(ALL.includes(unmapped) ? [] : [{ value: unmapped, label: "Choose…" }]),
          ...optionsOf(ALL),
        ]}
        onChange={(name) => setKey(editor, "unmapped", name)}
      />
      <fieldset className="design-group design-statuses">
        <legend>Tables that it may write</legend>
        {ALL.map((name) => (
          <label key={name} className="row">
            <input
              type="checkbox"
              checked={written.includes(name)}
              disabled={name === unmapped}
              onChange={(event) => write(name, event.target.checked)}
            />
            {name}
          </label>
        ))}
        <p className="field-hint">A row whose concept belongs in another table is a problem row.</p>
      </fieldset>
    </>
  );
}

/** A map's `to`, and for `by_domain` its `unmapped` and `tables`. */
export function RoutingFields(): ReactElement {
  const editor = useMapEditor();
  const { mapping, table, tables } = editor;
  const to = table?.name ?? asText(mapping.keys.to);
  function change(next: string): void {
    // These two keys are an error on a map to one table, and `unmapped` is needed on any other.
    const routes =
      next === BY_DOMAIN
        ? [keyEdit(editor, ["unmapped"], mapping.keys.unmapped ?? (ALL.includes(to) ? to : "observation"))]
        : ["unmapped", "tables"]
            .filter((key) => key in mapping.keys)
            .map((key) => keyEdit(editor, [key], undefined));
    edit(editor.file, [keyEdit(editor, ["to"], next), ...routes]);
  }
  return (
    <>
      <SelectField
        label="CDM table"
        value={to}
        options={optionsOf([...(table ? [] : [to]), ...tables.map(({ name }) => name)])}
        onChange={change}
      />
      {to === BY_DOMAIN && <Routes />}
    </>
  );
}
