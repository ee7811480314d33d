import type { Address } from "./address.ts";
import type { FailureClass } from "./failure.ts";
import type { Problem } from "./step.ts";

/** How one pass over one resource ended. */
export type Outcome =
  /** `lookAgainAt` is the kind's own time for the next poll. `note` is what must be said, since its record has gone. */
  | { readonly type: "settled"; readonly lookAgainAt?: number; readonly note?: string }
  /** Not an error, and holds no worker. It lasts until a time, or until a change in the resources that it is `on`. */
  | { readonly type: "waiting"; readonly reason: string; readonly until?: number; readonly on?: readonly Address[] }
  | {
      readonly type: "retry";
      readonly at: number;
      /** The class of the failure that is due first, and when it began. */
      readonly class: FailureClass;
      readonly since: number;
      /** Whether the time was set by the user, with `retry-after`. */
      readonly byUser?: boolean;
      readonly problems: readonly Problem[];
    }
  | { readonly type: "blocked"; readonly problems: readonly Problem[] };

export function describeProblems(problems: readonly Problem[]): string {
  const sentence = (text: string): string => (/[.?!]$/.test(text) ? text : `${text}.`);
  return problems.map(({ cause, remedy }) => (remedy ? `${sentence(cause)} ${remedy}` : sentence(cause))).join(" ");
}
