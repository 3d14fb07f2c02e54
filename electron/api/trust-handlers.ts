import type { trustContract } from "../../shared/contract/trust.ts";
import type { Handlers } from "./context.ts";

export const trustHandlers: Handlers<typeof trustContract> = {};
