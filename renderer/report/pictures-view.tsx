import { ChartColumn } from "lucide-react";
import type { ReactElement } from "react";
import { agesChart, conceptsChart, coverageChart, yearsChart } from "../../shared/charts/pictures.ts";
import type { Pictures } from "../../shared/model/report.ts";
import { useQuery } from "../client/use-query.ts";
import { countText, OfPublished } from "../lineage/published.tsx";
import { showQuality } from "../store/actions.ts";
import { usePublishedRunId } from "../store/store.ts";
import { LinkButton } from "../ui/button.tsx";
import { plural } from "../ui/format.ts";
import { Card, Page } from "../ui/layout.tsx";
import "./report.css";

function Charts({ people, ages, years, concepts, coverage }: Pictures): ReactElement {
  const domains = [...Map.groupBy(concepts, ({ domain }) => domain)];
  const unmapped = <LinkButton onClick={() => showQuality("unmapped")}>Unmapped codes</LinkButton>;
  const none = <p className="muted">The CDM has no rows for this.</p>;
  return (
    <Page title="Pictures" description={`The published CDM, with ${plural(people, "person", "people")}.`}>
      <div className="chart-grid">
        <Card title="People by age and sex" description="Age at the end of observation.">
          {people > 0 ? agesChart(ages, countText) : none}
        </Card>
        <Card title="Mapping coverage" description="Rows that have a concept." actions={unmapped}>
          {coverage.length > 0 ? coverageChart(coverage, countText) : none}
        </Card>
      </div>
      <Card
        title="Records over time"
        description="Rows by the year they start in. Each domain has its own scale."
      >
        {years.length > 0 ? yearsChart(years, countText) : none}
      </Card>
      <div className="chart-grid">
        {domains.map(([domain, top]) => (
          <Card key={domain} title={`Top concepts: ${domain}`}>
            {conceptsChart(top, countText)}
          </Card>
        ))}
      </div>
    </Page>
  );
}

export function PicturesView(): ReactElement {
  const query = useQuery("getPictures", {}, usePublishedRunId());
  return (
    <OfPublished query={query} icon={ChartColumn} label="Counting…">
      {(pictures) => <Charts {...pictures} />}
    </OfPublished>
  );
}
