import type { ReactElement } from "react";
import { PathField } from "./field.tsx";

type Props = { value: string; onChange(text: string): void; required?: boolean };

export function ProjectFolderField(props: Props & { hint: string }): ReactElement {
  return (
    <PathField
      label="Project folder"
      pick={{ kind: "new-folder", title: "Choose a folder for the project" }}
      required
      {...props}
    />
  );
}

export function SourceFolderField(props: Props & { hint: string }): ReactElement {
  return (
    <PathField
      label="Source folder"
      pick={{ kind: "folder", title: "Choose the source folder" }}
      {...props}
    />
  );
}

export function VocabularyField(props: Props): ReactElement {
  return (
    <PathField
      label="Vocabulary"
      hint={`${props.required ? "" : "Optional. "}An Athena download as it came, zip or folder.`}
      pick={[
        { kind: "file", title: "Choose an Athena zip", filters: [{ name: "Zip", extensions: ["zip"] }] },
        { kind: "folder", title: "Choose an Athena folder" },
      ]}
      {...props}
    />
  );
}
