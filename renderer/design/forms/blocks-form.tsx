import { Trash2 } from "lucide-react";
import type { ReactElement, ReactNode } from "react";
import { asText } from "../../../shared/yaml/data.ts";
import { Button, LinkButton } from "../../ui/button.tsx";
import { SelectField } from "../../ui/field.tsx";
import { ExpressionField } from "../code/expression-field.tsx";
import { showScreen } from "../drafts/store.ts";
import { setKey, useMapEditor } from "../mapping/context.ts";
import { ownKey } from "../mapping/mapping.ts";
import { type Use, usesOf, writeUses } from "../mapping/supplied.ts";
import { optionsOf } from "../new-dialogs.tsx";
import { withOptional } from "./directive-forms.tsx";

export function MacroLink({ file }: { file: string }): ReactElement {
  return <LinkButton onClick={() => showScreen({ kind: "file", file })}>{file}</LinkButton>;
}

/** The blocks under `use`, each with its parameters. */
export function BlocksForm(): ReactNode {
  const editor = useMapEditor();
  const { blocks } = editor.outline.macros;
  const uses = usesOf(editor.mapping);
  const write = (changed: Use[]): void => setKey(editor, "use", writeUses(changed));
  const unused = blocks.filter(({ name }) => !uses.some((use) => use.name.toLowerCase() === name));
  return (
    <>
      {uses.map(({ name, args }, position) => {
        const block = blocks.find((candidate) => candidate.name === name.toLowerCase());
        const params = new Set([
          ...(block?.params ?? []),
          ...Object.keys(args).map((param) => param.toLowerCase()),
        ]);
        return (
          <fieldset key={position} className="design-group">
            <legend>
              Block <span className="mono">{name}</span>
            </legend>
            <p className="field-hint">
              {block ? (
                <>
                  From <MacroLink file={block.file} />.
                </>
              ) : (
                "No file in macros/ has this block."
              )}
            </p>
            {[...params].map((param) => (
              <ExpressionField
                key={param}
                label={param}
                placeholder={`The column ${param}`}
                value={asText(args[ownKey(args, param)])}
                onChange={(text) =>
                  write(uses.with(position, { name, args: withOptional(args, ownKey(args, param), text) }))
                }
              />
            ))}
            <div className="row">
              <Button size="small" icon={Trash2} onClick={() => write(uses.toSpliced(position, 1))}>
                Stop using {name}
              </Button>
            </div>
          </fieldset>
        );
      })}
      {unused.length > 0 && (
        <SelectField
          label="Use a block"
          value=""
          options={[{ value: "", label: "Choose…" }, ...optionsOf(unused.map(({ name }) => name))]}
          onChange={(name) => write([...uses, { name, args: {} }])}
        />
      )}
    </>
  );
}
