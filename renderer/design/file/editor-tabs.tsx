import { type ReactElement, useState } from "react";
import { fileKind } from "../../../shared/model/design.ts";
import { parseYaml } from "../../../shared/yaml/data.ts";
import { useDebouncedQuery } from "../../client/use-debounced-query.ts";
import { usePublishedRunId } from "../../store/store.ts";
import type { Tab } from "../../ui/tabs.tsx";
import type { EditorTab } from "../drafts/store.ts";
import { type Catalogue, useDrafts, useFilesRevision } from "../mapping/context.ts";
import { mappingsOf } from "../mapping/mapping.ts";
import { MappingTab } from "./mapping-tab.tsx";
import { PreviewPanel, SAMPLE_SIZES } from "./preview-panel.tsx";
import { TestResults } from "./test-results.tsx";
import { YamlTab } from "./yaml-tab.tsx";

function SqlPreview({ file }: { file: string }): ReactElement {
  const [sampleRows, setSampleRows] = useState<number>(SAMPLE_SIZES[0]);
  const request = { file, position: 0, drafts: useDrafts(), sampleRows };
  const preview = useDebouncedQuery("previewDraft", request, [useFilesRevision(), usePublishedRunId()], 300);
  // The YAML tab lists the faults already.
  const value = preview.value && {
    ...preview.value,
    faults: preview.value.faults.filter(({ problem }) => problem.code !== "invalid_sql"),
  };
  return (
    <PreviewPanel preview={{ ...preview, value }} sampleRows={sampleRows} onSampleRows={setSampleRows} />
  );
}

type Props = { file: string; text: string; catalogue: Catalogue };

function StepTests({ file, text, catalogue }: Props): ReactElement {
  const [example] = mappingsOf(file, parseYaml(text)?.data ?? "");
  return <TestResults file={file} outline={catalogue.outline} example={example} />;
}

/** Macros, tests and SQL views have no arrows to draw, so they are edited as YAML alone. */
export function editorTabs(props: Props): Tab<EditorTab>[] {
  const { file, text, catalogue } = props;
  const kind = fileKind(file);
  // The text is not parsed, so that the tabs stay as they are while it is half typed.
  const isSql = kind === "view" && /^(sql|inputs) *:|^ *\{.*"?\bsql"? *:/m.test(text);
  const yaml = (
    <>
      <YamlTab file={file} text={text} />
      {isSql && <SqlPreview file={file} />}
      {kind === "test" && <TestResults file={file} outline={catalogue.outline} />}
    </>
  );
  const tabs: (Tab<EditorTab> | false)[] = [
    (kind === "step" || (kind === "view" && !isSql)) && {
      id: "mapping",
      label: "Mapping",
      content: <MappingTab {...props} />,
    },
    { id: "yaml", label: "YAML", content: yaml },
    kind === "step" && { id: "tests", label: "Tests", content: <StepTests {...props} /> },
  ];
  return tabs.filter((tab) => tab !== false);
}
