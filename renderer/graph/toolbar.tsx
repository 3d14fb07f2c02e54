import { RefreshCw, SlidersHorizontal, Square, Undo2 } from "lucide-react";
import type { ReactElement } from "react";
import { Ribbon } from "../runs/ribbon.tsx";
import { abortRun, ask, askRerun, askRestore, runPipeline } from "../store/actions.ts";
import { whyNoAbort, whyNoRestore, whyNoRun, whyNoStaleRerun } from "../store/availability.ts";
import { needsRerun } from "../store/selectors.ts";
import { useApp } from "../store/store.ts";
import { Badge } from "../ui/badge.tsx";
import { Button, IconButton } from "../ui/button.tsx";

export function Toolbar(): ReactElement {
  const status = useApp((state) => state.status);
  const starting = useApp((state) => state.starting);
  const stale = status?.steps.filter(needsRerun).length ?? 0;
  return (
    <div className="toolbar">
      <Button
        variant="primary"
        hint="Rebuild the whole CDM"
        disabledReason={starting ? "The project is being validated." : whyNoRun(status)}
        onClick={runPipeline}
      >
        ▶ Run pipeline
      </Button>
      <IconButton
        icon={SlidersHorizontal}
        label="Run with options"
        hint="Run some steps, or with another source folder or params"
        disabledReason={whyNoRun(status)}
        onClick={() => ask({ kind: "run-options" })}
      />
      <Button
        icon={RefreshCw}
        hint="Run only what makes the CDM current"
        disabledReason={whyNoStaleRerun(status)}
        onClick={() => askRerun(null)}
      >
        Re-run stale
        {stale > 0 && (
          <span className="row" aria-hidden>
            <Badge tone="warning">{stale}</Badge>
          </span>
        )}
      </Button>
      <Button
        icon={Square}
        hint="Stop the run, and keep the published CDM"
        disabledReason={whyNoAbort(status)}
        onClick={abortRun}
      >
        Abort
      </Button>
      <Button
        icon={Undo2}
        hint="Put back the CDM that the last publish replaced"
        disabledReason={whyNoRestore(status)}
        onClick={askRestore}
      >
        Restore
      </Button>
      <Ribbon />
    </div>
  );
}
