import type { TableMap } from "../../../shared/model/project.ts";
import type { MapLedger } from "../../../shared/model/run.ts";
import type { NewEntries } from "../../state/ids/register.ts";
import type { StepOutput } from "../../state/store/output.ts";
import type { MapPolicy } from "./privacy/map-policy.ts";
import type { OpenRegister } from "./stable-ids.ts";

export type MapJob = {
  map: TableMap;
  /** The outputs of the steps before it, and what its own step has written so far. */
  earlier: StepOutput[];
  register: OpenRegister;
  /** Where its files go in the store, without their endings. */
  stem: string;
  onProgress(share: number): void;
};

export type JobWithPolicy = MapJob & { policy: MapPolicy | null };

export type MapResult = Pick<StepOutput, "parts" | "indexes" | "rejects" | "sequences" | "policyFiles"> & {
  newEntries: NewEntries[];
  ledger: MapLedger;
};
