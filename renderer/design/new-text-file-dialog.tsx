import { type ReactElement, useState } from "react";
import { BY_DOMAIN } from "../../shared/model/by-domain.ts";
import type { Outline } from "../../shared/model/design.ts";
import { asText, asTexts } from "../../shared/yaml/data.ts";
import { flowText } from "../../shared/yaml/render.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { TextField } from "../ui/field.tsx";
import { createFile } from "./drafts/drafts.ts";
import type { Mapping } from "./mapping/mapping.ts";
import { useNameError } from "./new-dialogs.tsx";

const DESCRIPTIONS = {
  macro: "A macro file holds expressions and blocks that several steps share.",
  test: "A test gives a few source rows, and says what the CDM must then hold.",
};

const MACROS = `expressions:
  # clean: { params: code, expr: upper(trim(code)) }
blocks:
  # of_person: { params: patient, columns: { person_id: { lookup: person, key: patient } } }
`;

function testText(name: string, { sources }: Outline, example: Mapping | undefined): string {
  const { from, to, unmapped } = example?.keys ?? {};
  const names = sources.map((source) => source.name);
  const source = asTexts(from).find((one) => one.includes(".")) ?? names[0] ?? "patients.csv";
  return `name: ${flowText(name)}
given: # rows such as { id: A, born: "1950-01-01" }; other sources and columns are empty
  ${flowText(source)}: [{}]
expect: # each row must match a written one on the fields listed; [] means no rows
  ${asText(to === BY_DOMAIN ? unmapped : to) || "person"}: [{}]
`;
}

type Props = { kind: "macro" | "test"; outline: Outline; example?: Mapping; onClose(): void };

/** Starts a file that is edited only as YAML. */
export function NewTextFileDialog({ kind, outline, example, onClose }: Props): ReactElement {
  const [name, setName] = useState(kind === "macro" ? "common" : "example");
  const file = `${kind}s/${name}.yaml`;
  const invalidReason = useNameError(outline, kind, name);
  function create(): void {
    if (invalidReason) return;
    createFile(file, kind === "macro" ? MACROS : testText(name, outline, example));
    onClose();
  }
  return (
    <FormDialog
      title={`New ${kind} file`}
      description={DESCRIPTIONS[kind]}
      confirmLabel="Create file"
      disabledReason={invalidReason}
      onConfirm={create}
      onClose={onClose}
    >
      <TextField
        label="Name"
        hint={invalidReason ?? `It will be saved as ${file}.`}
        value={name}
        onChange={setName}
      />
    </FormDialog>
  );
}
