import type { designContract } from "../../shared/contract/design.ts";
import type { Handlers } from "./context.ts";

export const designHandlers: Handlers<typeof designContract> = {};
