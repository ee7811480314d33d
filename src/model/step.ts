import type { Json, JsonObject } from "./json.ts";
import type { Need } from "./links.ts";

/** One field's difference. Null stands for "not set". */
export interface Change {
  readonly path: string;
  readonly from: Json;
  readonly to: Json;
}

/** Why something is not as declared, and what a person can do about it. */
export interface Problem {
  readonly cause: string;
  readonly remedy?: string;
  /** For a lack of consent, the value of `evenkeel.dev/approve` that gives it. */
  readonly approvalDigest?: string;
}

/** One write. */
export interface Step<Request = unknown> {
  /** Names the concern, and is the same in every plan of one resource: `capacity`, `index:by-email:create`. */
  readonly id: string;
  /** What the write does to the resource as a whole. */
  readonly effect: "create" | "update" | "delete";
  /** The API action. */
  readonly call: string;
  /** For people: `create index by-email`. */
  readonly summary: string;
  /** Handed back to the kind's `send`. It is never stored or shown, so it may hold secrets. */
  readonly request: Request;
  readonly changes: readonly Change[];
  /** True if its changes cannot be listed until the values from other resources are known. */
  readonly provisional?: boolean;
  /** A hash of all that it writes, where `changes` hides or shortens values. It is never stored or shown. */
  readonly contentHash?: string;
  /** The commit of the code that computes what it writes, where the manifest does not fix that. */
  readonly commit?: string;
  /** The fields that evenkeel manages after this write. */
  readonly claims?: readonly string[];
  /** What is lost, if anything. Such a step needs consent. */
  readonly loses?: string;
  /** Identifies this loss for an approval, where `changes` does not, or would differ from plan to plan. */
  readonly lossKey?: Json;
  /** The values that `lossKey` leaves out, once they are known. A digest that is printed from then on covers them. */
  readonly lossValues?: unknown;
  /** Whether it sets something that the create call could not carry. The Create policy covers such a step. */
  readonly completesCreation?: boolean;
  /** The steps that must be done first. One that is held up stops only those that name it. */
  readonly after?: readonly string[];
  /** What other resources must do first. */
  readonly needs?: readonly Need[];
  /** A quota that the live state shows to be spent. */
  readonly notBefore?: { readonly at: number; readonly reason: string };
  /** How long after it is accepted a read may still show no sign of it. */
  readonly showsWithin: number;
  /** True if being accepted is not yet success. An earlier failure is then kept until the effect shows. */
  readonly asynchronous?: boolean;
  /** The paths of its changes that are known to have survived a write that succeeded. They alone are not sent again. */
  readonly survivedWrite?: { readonly paths: readonly string[]; readonly remedy: string };
  /** The kind's private state. It is stored before the write is sent, and rolled back if the write is refused. */
  readonly privateState?: Json;
  /** What the server makes by itself because of it, in a form that the kind defines. It is stored before the write is sent. */
  readonly sideEffect?: JsonObject;
  /** The parts of an observation that it can change, in a form that the kind defines. */
  readonly touches?: readonly string[];
  /** Steps with the same key never overlap, whichever resource sends them. */
  readonly exclusive?: string;
}

export interface EventSource {
  /** The link key of the resource that is read. */
  readonly key: string;
  /** The field that names it. */
  readonly path: string;
}

/** Everything between the live state and the declared one. */
export interface Plan<Request = unknown> {
  /** In an order that the API accepts. */
  readonly steps: readonly Step<Request>[];
  /** The managed fields, updated from this observation. Absent means unchanged. */
  readonly owned?: readonly string[];
  /** Differences that only a new resource can fix. */
  readonly replace?: readonly Change[];
  /** Salted hashes of the values that `replace` conceals, so that an approval covers those very values. */
  readonly replaceHashes?: Json;
  /** In the plan of a deletion: the replacement can exist beside it, and is therefore created first. */
  readonly allowsSuccessor?: boolean;
  /** In the plan of a deletion: it holds no data, and only reads this. Following its switchover needs no consent. */
  readonly eventSource?: EventSource;
  /** The paths in `atProvider` that the steps will change, so that no plan builds on their present values. */
  readonly changing?: readonly string[];
  /** Work in progress on the resource. Nothing is sent until it ends. */
  readonly waitingFor?: string;
  /** Differences that no step can fix. The steps still go ahead. */
  readonly problems?: readonly Problem[];
  /** The differences behind those problems. */
  readonly unplanned?: readonly Change[];
  /** What was left alone, or could not be checked. */
  readonly notes?: readonly string[];
}

/** A step or a write in one line. A call that is only the summary's verb is not said twice. */
export function describeCall({ call, summary }: Pick<Step, "call" | "summary">): string {
  return summary.startsWith(`${call} `) ? summary : `${call}: ${summary}`;
}
