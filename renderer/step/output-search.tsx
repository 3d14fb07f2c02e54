import { type ReactElement, useState } from "react";
import { BY_SOURCE_PERSON, type OutputFilter, type OutputPage } from "../../shared/contract/step.ts";
import { Button } from "../ui/button.tsx";

type Props = Pick<OutputPage, "fields" | "idField"> & {
  filter: OutputFilter | undefined;
  onFilter(filter: OutputFilter | undefined): void;
  onGoTo(id: string): void;
};

/** Both forms wait for Enter, since each search reads a table that may have millions of rows. */
export function OutputSearch({ fields, idField, filter, onFilter, onGoTo }: Props): ReactElement {
  const [field, setField] = useState("");
  const [value, setValue] = useState("");
  const [id, setId] = useState("");
  const hasPerson = fields.some(({ name }) => name === "person_id");
  function apply(byField: string, text: string): void {
    onFilter(text.trim() ? { field: byField || null, value: text.trim() } : undefined);
  }
  function changeValue(text: string): void {
    setValue(text);
    if (!text && filter) onFilter(undefined);
  }
  return (
    <div className="row output-search">
      <form
        className="row grow"
        onSubmit={(event) => {
          event.preventDefault();
          apply(field, value);
        }}
      >
        <select
          className="input"
          aria-label="Filter by"
          value={field}
          onChange={({ target }) => {
            setField(target.value);
            if (filter) apply(target.value, value);
          }}
        >
          <option value="">Any field</option>
          {hasPerson && <option value={BY_SOURCE_PERSON}>Person, by id in the source</option>}
          {fields.map(({ name, filled }) => filled && <option key={name}>{name}</option>)}
        </select>
        <input
          className="input grow"
          type="search"
          aria-label="Filter value"
          placeholder="Text, a number, a date or a concept's name"
          maxLength={500}
          spellCheck={false}
          value={value}
          onChange={({ target }) => changeValue(target.value)}
        />
        <Button type="submit">Filter</Button>
      </form>
      {idField && (
        <form
          className="row"
          onSubmit={(event) => {
            event.preventDefault();
            setValue("");
            onGoTo(id.trim());
          }}
        >
          <input
            className="input"
            aria-label="Go to id"
            placeholder="Go to id…"
            title={`A whole number: the row's ${idField}`}
            inputMode="numeric"
            pattern="\s*-?\d{1,19}\s*"
            required
            value={id}
            onChange={({ target }) => setId(target.value)}
          />
          <Button type="submit">Go</Button>
        </form>
      )}
    </div>
  );
}
