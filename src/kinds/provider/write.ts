import { SECOND } from "../../model/clock.ts";
import type { JsonObject } from "../../model/json.ts";
import type { Step } from "../../model/step.ts";
import type { Instance } from "../../tfplugin/client.ts";
import type { Journal } from "./private-state.ts";

/** What `send` needs for one step. With a journal, a create finishes the one that is recorded there. */
export type Write =
  | { readonly type: "create"; readonly config: JsonObject; readonly ownerTag?: string; readonly journal?: Journal }
  | { readonly type: "update"; readonly prior: Instance; readonly config: JsonObject }
  /** An update that keeps the live value of all but these arguments. */
  | { readonly type: "patch"; readonly prior: Instance; readonly arguments: JsonObject }
  | { readonly type: "delete"; readonly prior: Instance };

/** The provider itself waits for most writes to show. */
const SHOWS_WITHIN = 5 * SECOND;

/** Each step is one apply of the provider, which may make several calls. */
export function stepOf(
  request: Write,
  details: Pick<Step, "summary" | "changes"> & Partial<Omit<Step, "request">>,
): Step<Write> {
  const type = request.type === "patch" ? "update" : request.type;
  return { id: type, effect: type, call: type, showsWithin: SHOWS_WITHIN, ...details, request };
}
