import { GitCompareArrows } from "lucide-react";
import type { ReactElement } from "react";
import { useQuery } from "../client/use-query.ts";
import { OfPublished, useRevision } from "../lineage/published.tsx";
import { Page } from "../ui/layout.tsx";
import { Changes, describeSides, RestoreButton } from "./changes.tsx";

export function ChangesView(): ReactElement {
  const query = useQuery("getDiff", {}, useRevision());
  return (
    <OfPublished query={query} icon={GitCompareArrows} label="Comparing…">
      {(diff) => (
        <Page title="What changed" description={describeSides(diff)} actions={<RestoreButton />}>
          <Changes {...diff} />
        </Page>
      )}
    </OfPublished>
  );
}
