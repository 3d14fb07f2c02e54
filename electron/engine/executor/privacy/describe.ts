import { columnsByField, tablesOf } from "../../../../shared/model/by-domain.ts";
import type { CdmDefinition } from "../../../../shared/model/cdm.ts";
import { cdmTable } from "../../../../shared/model/cdm-definition.ts";
import { type Treatment, treatmentOf } from "../../../../shared/model/privacy.ts";
import type { PrivacyPolicy, TableMap } from "../../../../shared/model/project.ts";

const VERBS: Partial<Record<Treatment, string>> = {
  removed: "removes",
  pseudonym: "pseudonymizes",
  shifted: "shifts",
  birth: "shifts",
  month: "gives only the month of",
  "dates masked": "masks any date in",
  "time of day": "masks any date in",
};

/** What a policy does to a map's rows, in sentences. There are none without a policy. */
export function describePolicy(policy: PrivacyPolicy | null, cdm: CdmDefinition, map: TableMap): string[] {
  if (!policy) return [];
  const treated = tablesOf(map).flatMap((name) => {
    const table = cdmTable(cdm, name);
    const columns = columnsByField(map.columns, table);
    return table.fields.flatMap((field) => {
      const [column, verb] = [columns.get(field.name), VERBS[treatmentOf(policy, table, field)]];
      return column && verb ? [{ name: column.name, verb }] : [];
    });
  });
  return [...Map.groupBy(treated, ({ verb }) => verb)].map(
    ([verb, columns]) =>
      `The privacy policy ${verb} ${[...new Set(columns.map(({ name }) => name))].join(", ")}.`,
  );
}
